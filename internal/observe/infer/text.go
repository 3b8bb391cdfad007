package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// mostExplained keeps a service with many routes from filling the terminal with
// evidence. The scenario's comments have it all.
const mostExplained = 8

const checkAdvice = "Check the unit, each route's run, and whether several processes served the requests."

// costTable has what was inferred of each route.
func (m *Model) costTable() string {
	table := [][]string{{"route", "run", "basis", "requests", "cpu", "wait"}}
	for _, t := range m.Tasks {
		table = append(table, []string{shortened(t.Name), t.Run, string(t.Basis), strconv.Itoa(t.Requests), figure(t.CPU), figure(t.Wait)})
	}
	return format.Table(table, 3)
}

// fitTable sets each route's model beside what was seen.
func (m *Model) fitTable() string {
	table := [][]string{{"route", "requests", "seen p50", "model", "seen p99", "model"}}
	for _, t := range m.Tasks {
		table = append(table, append([]string{shortened(t.Name), strconv.Itoa(t.Requests)}, t.Fit.cells()...))
	}
	table = append(table, append([]string{"all", strconv.Itoa(m.Requests)}, m.Fit.cells()...))
	if m.Lag != (Fit{}) {
		table = append(table, append([]string{"lag under traffic", ""}, m.Lag.cells()...))
	}
	return format.Table(table, 1)
}

// shortened keeps a table within 100 columns.
func shortened(route string) string { return ansi.Truncate(route, 50, "…") }

// Check is the fit alone, and whether it is good enough, for a terminal.
func (m *Model) Check() string {
	if m.Caveat != "" {
		return m.fitTable() + "\n" + format.Paragraph("Warning: ", m.Caveat)
	}
	verdict := "Replayed at the same traffic, the scenario agrees with what was measured"
	if m.hasColdStart {
		verdict += " after the cold start, which is in the table but is not saved"
	}
	return m.fitTable() + "\n" + format.Paragraph("", verdict+". "+m.outlook())
}

// Text is the model and its fit, for a terminal.
func (m *Model) Text() string {
	var text strings.Builder
	text.WriteString(format.Paragraph("", m.headline()) + "\n" + m.costTable() + "\n" + m.fitTable() + "\n")
	calls := map[string][]stats.Call{}
	for _, t := range m.Tasks {
		calls[t.Name] = t.Calls
	}
	if table := report.CallsText(calls); table != "" {
		text.WriteString(table + "\n")
	}
	weighty := slices.DeleteFunc(slices.Clone(m.Tasks), func(t Task) bool { return t.Basis == Brief })
	slices.SortStableFunc(weighty, func(a, b Task) int { return cmp.Compare(b.weight(), a.weight()) })
	for _, t := range weighty[:min(len(weighty), mostExplained)] {
		text.WriteString(format.Paragraph("- ", t.Name+": "+t.verdict()))
	}
	for _, note := range m.Notes {
		text.WriteString(format.Paragraph("Note: ", note))
	}
	if m.Caveat != "" {
		text.WriteString(format.Paragraph("Warning: ", m.Caveat+" "+checkAdvice))
	}
	return text.String()
}

func (t *Task) weight() float64 { return float64(t.Requests) * float64(t.CPU+t.Wait) }

func figure(d stats.Millis) string {
	if d == 0 {
		return format.None
	}
	return d.String()
}

func (f Fit) cells() []string {
	if f == (Fit{}) {
		return slices.Repeat([]string{format.None}, 4)
	}
	return []string{f.Observed.P50.String(), f.Model.P50.String(), f.Observed.P99.String(), f.Model.P99.String()}
}

func (m *Model) headline() string {
	text := fmt.Sprintf("%s over %v", format.Count(m.Requests, "request"), m.Span)
	if m.source != "" {
		text += ", from " + m.source
	}
	return text + "."
}

func (t *Task) verdict() string { return t.placement() + t.outline() }

func (t *Task) placement() string {
	does, remedy := "holds the loop", "import with --io"
	if t.holds == never {
		does, remedy = "leaves the loop free", "import with --cpu"
	} else if t.Basis == Inferred && t.holds < throughout {
		does = "waits, and then holds the loop"
	}
	switch {
	case t.timed && t.Wait > t.CPU && t.holds == never:
		does = "mostly waits"
	case t.timed && t.Wait > t.CPU:
		does = "mostly waits, but also holds the loop"
	}
	switch t.Basis {
	case Guessed:
		return fmt.Sprintf("A guess that it %s: %s. If that is wrong, %s.", does, t.Evidence, remedy)
	case Inferred:
		return fmt.Sprintf("It seems that it %s: %s.", does, t.Evidence)
	case Brief:
		return fmt.Sprintf("Modelled as if it %s: %s.", does, t.Evidence)
	default:
		return fmt.Sprintf("It %s: %s.", does, t.Evidence)
	}
}

// durationNotes tell of each way in which the trace differs from the durations in a log.
// cut is how many were too long for one.
func (m *Model) durationNotes(cut int) (notes []string) {
	if m.watched() {
		return nil
	}
	var timedOut []string
	for _, t := range m.Tasks {
		if t.TimedOut > 0 && len(timedOut) < mostExplained {
			timedOut = append(timedOut, fmt.Sprintf("%s timed out %s.", t.Name, format.Count(t.TimedOut, "time")))
		}
	}
	if timedOut != nil {
		notes = append(notes, strings.Join(timedOut, " ")+" The trace has the time until the wait was given up, and the work may have gone on for longer.")
	}
	if cut > 0 {
		notes = append(notes, fmt.Sprintf("Cut %s to %s, which is the longest that a trace allows.", format.Count(cut, "duration"), format.Duration(maxDuration)))
	}
	shortened, most := 0, time.Duration(0)
	for _, r := range m.rows {
		if behind := r.took.duration() - r.cpu.duration() - r.wait.duration(); behind > blur {
			shortened, most = shortened+1, max(most, behind)
		}
	}
	if shortened > 0 {
		notes = append(notes, fmt.Sprintf("Shortened %s by up to %s, for time spent behind others. A run of the scenario puts that time back.", format.Count(shortened, "duration"), format.Duration(most)))
	}
	return notes
}

// limits lists what limits the model. fitted is how many requests the fit covers.
func (m *Model) limits(timing Timing, fitted int) []string {
	var notes []string
	if !m.watched() && slices.ContainsFunc(m.Tasks, func(t Task) bool { return t.Basis != Measured }) {
		notes = append(notes, "A logged duration is not CPU time: unless measured, cpu and wait are estimates. Correct a route with import's --cpu ROUTE or --io ROUTE.")
	}
	if timing != Exact {
		notes = append(notes, "The log has whole seconds, so overlap cannot be judged. Requests are spread through their second, and only the order of the lines is evidence.")
	}
	if last := m.Tasks[len(m.Tasks)-1]; last.Name == routes.Other && len(m.Tasks) > routes.Max {
		notes = append(notes, fmt.Sprintf("Only the %d most frequent routes have a task each; %s has the remaining %s.", routes.Max, routes.Other, format.Count(last.Requests, "request")))
	}
	quick := 0
	for _, t := range m.Tasks {
		quick += t.Quick
	}
	if quick > 0 {
		notes = append(notes, fmt.Sprintf("Errors and redirects that skipped their route's work (%s) are in the trace at their own cost, and do not set the route's.", format.Count(quick, "request")))
	}
	if m.profile == nil {
		for _, r := range m.Resources {
			notes = append(notes, r.note())
		}
	}
	if fitted < m.Requests {
		notes = append(notes, "The latencies compared are those of the trace's first "+format.Count(fitted, "request")+".")
	}
	return notes
}
