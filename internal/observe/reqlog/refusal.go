package reqlog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// lacking names the parts of a request that the plan has no field for, and says
// what would supply them.
func (p *plan) lacking() error {
	var parts, flags, columns []string
	for _, need := range []struct {
		role        Role
		key, column string
	}{{Time, p.time, "start or end"}, {Duration, p.duration, "duration_ms"}, {URL, p.url, "route or url"}} {
		if need.key == "" {
			parts, columns = append(parts, string(need.role)), append(columns, need.column)
			flags = append(flags, fmt.Sprintf("--field %s=NAME", need.role))
		}
	}
	if parts == nil {
		return nil
	}
	advice := "If it is there, name it with " + strings.Join(flags, " ")
	switch {
	case p.table:
		advice += ", or call the column " + strings.Join(columns, ", and ") + "."
	case p.dialect.setting != "":
		advice += ". " + p.dialect.setting
	default:
		advice += ". Otherwise have each request logged as it ends, with time, url and duration_ms."
	}
	return remedyError{fmt.Errorf("no requests, since there is no %s", format.Or(parts)), advice}
}

// remedyError is an error with sentences on what to do about it.
type remedyError struct {
	error
	advice string
}

func noSuchField(role Role, key string, s *survey) error {
	return fmt.Errorf("--field %s: there is no field %s; did you mean %s?", role, input.Quote(key), input.Quote(scenario.Nearest(key, s.keys)))
}

// A Refusal is an error that shows the line to blame.
type Refusal struct {
	error
	Details string // whole lines, safe for a terminal
}

// refusal adds to err a line of the log, and the fields that were found in it.
func refusal(err error, text string, r record) error {
	const mostShown, widest = 24, 300
	var found []string
	for _, f := range r {
		isObject := strings.HasPrefix(f.value, "{")
		if !isObject && !isBlank(f.value) && !strings.Contains(f.key, "headers.") && !strings.HasPrefix(f.key, outer) {
			found = append(found, ansi.Truncate(format.Text(f.key), 40, "…")+"="+input.Quote(f.value))
		}
	}
	if len(found) > mostShown {
		found = append(found[:mostShown], "…")
	}
	text = strings.Join(strings.Fields(ansi.Strip(text[:min(len(text), 8*widest)])), " ")
	details := "  line:  " + ansi.Truncate(format.Text(text), widest, "…") + "\n"
	if len(found) > 0 {
		details += "  found: " + strings.Join(found, " ") + "\n"
	}
	if a, ok := errors.AsType[remedyError](err); ok {
		details += "  " + a.advice + "\n"
	}
	return Refusal{err, details}
}

// unrecognised is the refusal of a log in which no line shows a request.
func unrecognised(first line, o Options) error {
	if first.text == "" {
		return errors.New("no requests, since there is nothing in it")
	}
	r := (&scanner{places: numbered}).scan(first.text)
	if o.Format != Auto {
		return refusal(remedyError{fmt.Errorf("no requests in the format %s", o.Format), "Leave out --format to have the format worked out."}, first.text, r)
	}
	p, s := &plan{dialect: &dialect{}}, surveyOf([]record{r})
	p.duration, _ = p.findDuration(s, "") // of two, neither counts as found
	p.chooseTime(s, "")
	return refusal(p.lacking(), first.text, r)
}

func quoteAll(keys []string) []string {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i] = input.Quote(key)
	}
	return keys
}
