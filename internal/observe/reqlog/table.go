package reqlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/input"
)

// tableIn plans to read the table that head is the top of. It returns nil if no
// line there has the columns of a request, or all but one of them.
func tableIn(head []byte, o Options) *candidate {
	for _, mayLack := range []int{0, 1} {
		var d *dialect
		t, err := input.NewTable(bytes.NewReader(head), func(h input.Header) bool {
			d = dialectOfHeader(h, o, mayLack)
			return d != nil
		})
		if err != nil {
			continue
		}
		c := &candidate{plan: plan{dialect: d, table: true}}
		c.first = line{text: string(bytes.Split(head, []byte("\n"))[t.Line()-1]), number: t.Line()}
		c.header, c.records = t.Header, firstRows(t)
		c.err = c.choose(surveyOf(c.records), o)
		return c
	}
	return nil
}

func dialectOfHeader(h input.Header, o Options, mayLack int) *dialect {
	if len(h) < 2 || len(h) > maxFields {
		return nil
	}
	r := blankRow(h)
	i := slices.IndexFunc(tableDialects, func(d *dialect) bool { return d.admits(o.Format) && d.matches("", r) })
	if i < 0 {
		return nil
	}
	d, s, lacking := tableDialects[i], surveyOf([]record{r}), 0
	for role, has := range map[Role]bool{
		Time:     s.called(startNames, timeNames, endNames, dateNames) != nil,
		Duration: s.has(d.duration) || s.called(durationNames) != nil,
		URL:      firstOf(d.url, s.has) != "" || s.called(columnNames) != nil,
	} {
		if !has && (o.Fields[role] == "" || s.spelled(o.Fields[role]) == "") {
			lacking++
		}
	}
	if lacking > mayLack {
		return nil
	}
	return d
}

func blankRow(h input.Header) record {
	r := make(record, len(h))
	for i, name := range h {
		r[i].key = name
	}
	return r
}

// firstRows is a sample of a table, with its numbers as a program writes them.
// It has a blank row if the table has none.
func firstRows(t *input.Table) (rows []record) {
	for len(rows) < sampleLines && t.Next() == nil {
		r := blankRow(t.Header)
		for i := range r {
			r[i].value = t.Text(i)
			if strings.Contains(r[i].value, ",") {
				r[i].value = withDecimalPoint(t, i)
			}
		}
		rows = append(rows, r)
	}
	if rows == nil {
		return []record{blankRow(t.Header)}
	}
	return rows
}

func withDecimalPoint(t *input.Table, column int) string {
	if x, err := t.Number(column); err == nil {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.Replace(t.Text(column), ",", ".", 1)
}

// A sheet is a table of requests.
type sheet struct {
	*input.Table
	*plan
	row                                    record // the plan's fields
	columns                                []int  // of each of those
	timeColumn, dateColumn, durationColumn int
	timeUnit                               time.Duration // 0 if the header gives none
	rows                                   int           // that were requests
	slashed                                slashDates
}

func (l *Log) readTable(text io.Reader, c *candidate) error {
	if c.err != nil {
		return l.refuse(c, c.err)
	}
	t, err := input.NewTable(text, func(h input.Header) bool { return slices.Equal(h, c.header) })
	if err != nil {
		return err
	}
	l.line = t.Line()
	s, err := newSheet(t, &c.plan)
	if err != nil {
		return err
	}
	l.adopt(s.plan)

	for read := 0; ; read++ {
		e, err := s.next()
		l.line = t.Line()
		if err == nil {
			err = l.add(&e, s.atEnd)
		}
		switch {
		case errors.Is(err, io.EOF) && l.Len() == 0:
			return l.refuse(c, l.noRequests(s.plan))
		case errors.Is(err, io.EOF):
			l.Skipped = read - l.Len() - l.byProxy
			return nil
		case err != nil:
			return err
		}
	}
}

func newSheet(t *input.Table, p *plan) (*sheet, error) {
	h := t.Header
	for _, name := range []string{p.time, p.duration, p.url} {
		if slices.Contains(h[h.Index(name)+1:], name) {
			return nil, fmt.Errorf("%s: two columns have this name; keep one", name)
		}
	}
	s := &sheet{Table: t, plan: p, timeColumn: h.Index(p.time), dateColumn: h.Index(dateNames...), durationColumn: h.Index(p.duration), timeUnit: unitInName(p.time)}
	if s.dateColumn == s.timeColumn {
		s.dateColumn = -1
	}
	for _, key := range p.keys() {
		s.row, s.columns = append(s.row, field{key: key}), append(s.columns, h.Index(key))
	}
	return s, nil
}

// next reads a row, which may be something else, such as a total. One with a good
// time and a bad duration, or the reverse, was meant as a request, so it is an
// error rather than something to skip.
func (s *sheet) next() (entry, error) {
	if err := s.Next(); err != nil {
		return entry{}, err
	}
	for i, column := range s.columns {
		s.row[i].value = s.Text(column)
	}
	e := s.describe(s.row)
	if e.route == "" || s.Text(s.timeColumn) == "" || s.Text(s.durationColumn) == "" {
		return entry{}, nil
	}
	at, badTime := s.stamp()
	took, badDuration := s.Duration(s.durationColumn, s.unit)
	switch {
	case badTime != nil && badDuration != nil && !strings.ContainsAny(s.Text(s.durationColumn), "0123456789"):
		return entry{}, nil
	case badTime != nil:
		return entry{}, fmt.Errorf("%s: %w", s.time, badTime)
	case badDuration != nil:
		return entry{}, fmt.Errorf("%s: %w", s.duration, badDuration)
	}
	s.rows++
	e.at, e.dated, e.took, e.timed = at, true, took, true
	return e, nil
}

const exampleDate = "2026-01-31 09:30:00.250"

// rounded matches what a spreadsheet leaves of a long number, like 1.79823E+12.
var rounded = regexp.MustCompile(`^\d[.,]\d{1,8}E\+(09|1\d)$`)

// stamp reads a date, a count since 1970, or an offset from any instant.
func (s *sheet) stamp() (stamp, error) {
	text := s.Text(s.timeColumn)
	switch {
	case strings.ContainsAny(text, ":/"):
		return s.dateAndTime(text)
	case strings.Contains(text, "E+") && rounded.MatchString(text):
		return stamp{}, fmt.Errorf("%s has lost its last digits; save the column as a plain number", text)
	case !isDigit(text[len(text)-1]):
		d, err := s.Duration(s.timeColumn, 0)
		return stampAt(d, time.Nanosecond), err
	case s.timeUnit != 0:
		d, err := s.Duration(s.timeColumn, s.timeUnit)
		return stampAt(d, s.timeUnit), err
	}
	count, err := s.Number(s.timeColumn)
	at, ok := sinceEpoch(count)
	name := s.Header[s.timeColumn]
	if err == nil && !ok {
		err = fmt.Errorf("%s has no unit and is not a time since 1970; call the column %s_ms or %s_s, or save dates like %s", input.Quote(text), name, name, exampleDate)
	}
	return at, err
}

// dateAndTime reads a time, with the date column's date unless it has its own.
func (s *sheet) dateAndTime(text string) (stamp, error) {
	dated := text
	if hour, _, _ := strings.Cut(text, ":"); len(hour) <= len("15") {
		dated = strings.TrimSpace(s.Text(s.dateColumn) + " " + text)
	}
	if s.slashed.begun() || s.rows == 0 && s.slashed.begin(dated) {
		return s.slashed.parse(dated)
	}
	if at, ok := parseDate(dated, s.timeLayout); ok {
		return at, nil
	}
	return stamp{}, fmt.Errorf("%s is not allowed; put the year first and give the seconds, like %s", input.Quote(dated), exampleDate)
}
