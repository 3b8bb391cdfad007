package reqlog

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
)

// envelopes are the fields in which one program wraps another's line: Docker and
// Fluentd, Cloud Logging, journald, Loki, and a logger that morgan writes through.
var envelopes = []string{"log", "textPayload", "MESSAGE", "line", "message", "@message", "msg"}

// A candidate is the lines of a sample that are in one dialect, and what came of
// planning to read them.
type candidate struct {
	plan
	records []record
	lines   []line       // that those came from, unless it is a table
	header  input.Header // if it is a table
	err     error
}

// ambiguityError is an error for a log that has what a request needs, but could be read
// in more than one way.
type ambiguityError struct{ error }

// candidates sorts lines by dialect, and returns the likeliest first.
func candidates(lines []line, o Options) []*candidate {
	var found []*candidate
	for _, l := range lines {
		for _, c := range readingsOf(l.text, o) {
			i := slices.IndexFunc(found, func(f *candidate) bool { return f.dialect == c.dialect && f.envelope == c.envelope })
			if i < 0 {
				c.first, c.lines, found = l, []line{l}, append(found, c)
			} else {
				found[i].records = append(found[i].records, c.records...)
				found[i].lines = append(found[i].lines, l)
			}
		}
	}
	weights := map[*candidate]int{}
	for _, c := range found {
		c.err = c.choose(surveyOf(c.records), o)
		weights[c] = c.weight()
	}
	// A message may repeat what the fields beside it say, and those are the surer.
	found = slices.DeleteFunc(slices.Clone(found), func(c *candidate) bool {
		return c.envelope != "" && slices.ContainsFunc(found, func(f *candidate) bool { return f.envelope == "" && f.err == nil && f.first.text == c.first.text })
	})
	slices.SortStableFunc(found, func(a, b *candidate) int { return cmp.Compare(weights[b], weights[a]) })
	return found
}

// readingsOf lists a line's dialect, and that of any line inside it, where they
// show a request.
func readingsOf(text string, o Options) (readings []*candidate) {
	whole := (&scanner{places: numbered}).scan(text)
	for _, envelope := range append([]string{""}, envelopes...) {
		inner, r := text, whole
		if envelope != "" {
			inner = strings.TrimSpace(whole.get(envelope))
			if inner == "" {
				continue
			}
			r = (&scanner{places: numbered, envelope: envelope}).scan(text)
		}
		i := slices.IndexFunc(lineDialects, func(d *dialect) bool { return d.admits(o.Format) && d.matches(inner, r) })
		if i < 0 {
			continue
		}
		c := &candidate{plan: plan{dialect: lineDialects[i], envelope: envelope}}
		if c.dialect.layout != "" {
			r = (&scanner{places: placesIn(c.dialect.layout), envelope: envelope}).scan(text)
		}
		c.records = []record{r}
		if c.dialect.id != "" || showsURL(r, c.dialect, o) {
			readings = append(readings, c)
		}
	}
	return readings
}

func showsURL(r record, d *dialect, o Options) bool {
	return slices.ContainsFunc(r, func(f field) bool {
		if told := o.Fields[URL]; told != "" && squash(told) == squash(f.key) {
			return true
		}
		return isURL(f.value) && (slices.Contains(strings.Split(d.url, "|"), f.key) || slices.Contains(urlNames, plainName(f.key, loggerObjects, requestObjects)))
	})
}

// weight is how well a candidate accounts for the sample. An application's own
// lines may look like requests and outnumber them, so a dialect that is known by
// its own duration counts for more, and one that lacks a part for less.
func (c *candidate) weight() int {
	n := len(c.records)
	if c.err == nil && c.dialect.id == "" {
		n = 0
		for _, r := range c.records {
			if e := c.entry(r); e.whole() || e.byProxy {
				n++
			}
		}
	}
	weight := 100 * n
	if c.dialect.duration != "" || c.format == nginx || c.format == morgan {
		weight *= 20
	}
	if c.where.key != "" {
		weight *= 20
	}
	if !c.decisive() {
		weight = n
	}
	return weight
}

// typical is the first line that has the fields which most have. A line before it may
// only look like a request, as a banner with a URL does.
func (c *candidate) typical() (line, record) {
	if c.lines == nil {
		return c.first, c.records[0]
	}
	shapes, counts := make([]string, len(c.records)), map[string]int{}
	for i, r := range c.records {
		for _, f := range r {
			shapes[i] += f.key + " "
		}
		counts[shapes[i]]++
	}
	best := 0
	for i, shape := range shapes {
		if counts[shape] > counts[shapes[best]] {
			best = i
		}
	}
	return c.lines[best], c.records[best]
}

// decisive reports whether there is no need to look further down the log.
func (c *candidate) decisive() bool {
	_, isUnclear := errors.AsType[ambiguityError](c.err)
	return c.err == nil || isUnclear
}
