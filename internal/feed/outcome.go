package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// fairTrial is how long a real process has to work off its backlog before a change is judged.
	fairTrial = 6 * time.Second
	// outcomeTime is how long a change is told of. After that, figures differ for other reasons.
	outcomeTime = 30 * time.Second
	// harmTime is how long it is if it has made things worse, or was a restart.
	harmTime = 5 * time.Minute
)

// An Outcome is what came of a real process's latest change. Its text is "" if there is nothing to tell.
type Outcome struct {
	Text, Brief string
	Verdict     verdict.Verdict // or "" for none
	IsLetdown   bool            // it did no harm that was not foreseen, but less good than was hoped
	MayUndo     bool
}

// Outcome words the verdict on the latest change, beside what was predicted of it.
func (f *Frame) Outcome() Outcome {
	c := f.LastChange()
	switch {
	case f.Watched == nil:
		return Outcome{}
	case f.Watched.Undone != "":
		return Outcome{Text: "✗ " + f.Watched.Undone, Verdict: verdict.Worse}
	case c == nil || f.Snapshot.Now > c.At+harmTime || c.isOfTraffic():
		return Outcome{}
	case c.Restart:
		return c.outcomeOfRestart()
	}
	age := f.Snapshot.Now - c.At
	isJudged := c.After.Measured && !f.Snapshot.Pending && age >= fairTrial && (!f.isDraining() || age >= outcomeTime)
	if harm := f.harmDone(c); isJudged && !c.wasIdle() && harm != "" {
		return Outcome{Text: "✗ " + c.String() + " made it worse: " + harm + ".", Verdict: verdict.Worse, MayUndo: true}
	}
	switch {
	case age > outcomeTime:
		return Outcome{}
	case c.Predicted != nil:
		return f.besidePrediction(c.asPromised(), isJudged)
	case isJudged && c.result().Verdict == verdict.Better && c.isFair():
		return Outcome{Text: "✓ " + c.String() + ": " + listed(c.result().Leading(verdict.Better)) + ".", Verdict: verdict.Better}
	}
	return Outcome{}
}

func (c *Change) isOfTraffic() bool {
	return slices.ContainsFunc(c.Diff, func(d scenario.Difference) bool {
		return strings.HasPrefix(d.Key, "load.") || strings.HasSuffix(d.Key, ".share")
	})
}

func listed(changes []verdict.Change) string {
	const most = 2
	var clauses []string
	for _, c := range changes[:min(len(changes), most)] {
		clauses = append(clauses, c.String())
	}
	if len(changes) > most {
		clauses = append(clauses, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(clauses, ", ")
}

func (c *Change) outcomeOfRestart() Outcome {
	if c.Verdict == nil {
		return Outcome{Text: "The process restarted at " + format.Clock(c.At) + ". It takes a few seconds of requests to compare it with the last."}
	}
	mark, known := map[verdict.Verdict]string{verdict.Better: "✓ Better", verdict.Worse: "✗ Worse"}[c.Verdict.Verdict]
	if !known {
		return Outcome{Text: "No route has clearly changed since the restart."}
	}
	text := mark + " since the restart: " + listed(c.Verdict.Leading(c.Verdict.Verdict)) + "."
	if gains := c.Verdict.Leading(verdict.Better); c.Verdict.Verdict == verdict.Worse && gains != nil {
		text += " Better: " + listed(gains) + "."
	}
	return Outcome{Text: text, Verdict: c.Verdict.Verdict}
}

// result is the verdict so far. Until there is a measured one, as in an older recording, it is that on the summaries.
func (c *Change) result() verdict.Result {
	if c.Verdict != nil {
		return *c.Verdict
	}
	return c.Before.against(&c.After)
}

// against judges another summary by this one. Their spread is not known, so it asks for about half as much again.
func (s *Summary) against(other *Summary) verdict.Result {
	const many = 10_000
	runOf := func(s *Summary) verdict.Run {
		all := verdict.Reading{Requests: many, Errors: int(many * s.MissRate), P99: s.Latency}
		return verdict.Run{Whole: verdict.Part{Tasks: map[string]verdict.Reading{"overall": all}, Lag: s.Lag}}
	}
	return verdict.Judge(runOf(s), runOf(other), verdict.Options{Boldness: 0.1})
}

// differing lists the figures of a result that have some verdict.
func differing(r verdict.Result, v verdict.Verdict) (figures []verdict.Figure) {
	for _, c := range r.Changes {
		if c.Verdict == v && slices.Contains(summarised, c.Figure) && !slices.Contains(figures, c.Figure) {
			figures = append(figures, c.Figure)
		}
	}
	return figures
}

// summarised are the figures that a Summary has.
var summarised = []verdict.Figure{verdict.Errors, verdict.P99, verdict.Lag}

// harmDone is a clause on how a change has made things worse, or "". A rise that was predicted does not
// count. With no prediction, nor does one that bought a fall in another figure, unless it is in errors.
func (f *Frame) harmDone(c *Change) string {
	result := c.result()
	worse, hasGain := result.Leading(verdict.Worse), slices.ContainsFunc(result.Changes, func(c verdict.Change) bool { return c.Verdict == verdict.Better })
	worse = slices.DeleteFunc(worse, func(harm verdict.Change) bool {
		if c.Predicted != nil {
			return differing(c.Before.against(c.Predicted), verdict.Worse) != nil && differing(c.Predicted.against(&c.After), verdict.Worse) == nil
		}
		return hasGain && harm.Figure != verdict.Errors
	})
	if len(worse) > 0 {
		return listed(worse)
	}
	// Requests that never end are in no figure, and show only in how many are open.
	then := slices.IndexFunc(f.Points, func(p Point) bool { return p.At >= c.At })
	if c.Before.Throughput > 0 && c.After.Throughput == 0 && then >= 0 && f.Latest.Queued > f.Points[then].Queued+1 {
		return fmt.Sprintf("no request is being answered, and %d are open", f.Latest.Queued)
	}
	return ""
}

// besidePrediction tells of the figures that a change was predicted to move.
func (f *Frame) besidePrediction(c *Change, isJudged bool) Outcome {
	predicted := c.Before.against(c.Predicted)
	meant, raised := differing(predicted, verdict.Better), differing(predicted, verdict.Worse)
	short := slices.DeleteFunc(differing(c.Predicted.against(&c.After), verdict.Worse), func(f verdict.Figure) bool { return !slices.Contains(meant, f) })
	isAwaited := c.Promised != "" && c.After.Latency == 0
	var o Outcome
	mark, end := "", "."
	switch result := c.result(); {
	case f.isDraining():
		end = ". A backlog is still draining."
	case f.Snapshot.Pending:
		end = ". The change waits for the loop."
	case isAwaited && f.Snapshot.Now >= c.At+fairTrial:
		end = ". Waiting for a request to " + c.Promised + "."
	case !isJudged || isAwaited:
		end = ". Measuring…"
	case c.wasIdle():
		end = ". Few requests ended before it, so that is no fair test."
	case raised != nil && meant == nil:
		mark, o.IsLetdown, o.MayUndo = "Worse, as predicted. ", true, true
	case raised != nil:
		mark, o.MayUndo = "A trade, as predicted. ", true
	case !c.isFair():
		end = fmt.Sprintf(". Traffic has fallen from %s to %s a second, so that is no fair test.", format.Number(c.Before.traffic()), format.Number(c.After.traffic()))
	case len(short) > 0:
		mark, o.IsLetdown = "Short of the prediction. ", true
	case result.Verdict != verdict.Better && differing(c.Before.against(&c.After), verdict.Better) == nil:
		end = ". That is within chance."
	default:
		mark, o.Verdict = "✓ ", verdict.Better
	}
	var clauses []string
	figures := slices.Concat(meant, raised)
	if figures == nil {
		figures = []verdict.Figure{verdict.P99}
	}
	for _, figure := range figures {
		clauses = append(clauses, c.compared(figure))
	}
	sentence := func(clauses []string) string { return mark + c.String() + ": " + strings.Join(clauses, "; ") + end }
	o.Text, o.Brief = sentence(clauses), sentence(clauses[:1])
	return o
}

// compared is a figure before a change, as it was predicted, and as it is.
func (c *Change) compared(figure verdict.Figure) string {
	var name string
	var of func(*Summary) string
	switch figure {
	case verdict.Lag:
		name, of = "lag p99 was", func(s *Summary) string { return s.Lag.String() }
	case verdict.P99:
		name, of = cmp.Or(c.Promised, "latency")+" p99 was", func(s *Summary) string {
			if s.Latency == 0 { // no request completed
				return format.None
			}
			return s.Latency.String()
		}
	default:
		name, of = "misses were", func(s *Summary) string { return format.Percent(s.MissRate) }
	}
	text := name + " " + of(&c.Before) + ", predicted " + of(c.Predicted)
	if c.After.Measured {
		text += ", measured " + of(&c.After)
	}
	return text
}

// wasIdle reports whether the load began after the change, so that anything it brings would look like harm.
func (c *Change) wasIdle() bool {
	return c.Before.MissRate < 1 && 10*c.Before.traffic() <= c.After.traffic()
}

// isFair reports whether the traffic has kept up.
func (c *Change) isFair() bool {
	return 2*c.After.traffic() > c.Before.traffic() || c.Before.traffic() == 0
}

// traffic is how many requests ended in a second, as far as those that completed show it.
func (s *Summary) traffic() float64 {
	if s.MissRate == 1 {
		return 0
	}
	return s.Throughput / (1 - s.MissRate)
}

// isDraining reports whether many requests were open a little while ago, and clearly fewer are now.
func (f *Frame) isDraining() bool {
	const many, beats = 20, int(fairTrial / Beat)
	if len(f.Points) <= beats {
		return false
	}
	was, now := f.Points[len(f.Points)-1-beats].Queued, f.Latest.Queued
	return was > many && 10*now < 9*was
}

// asPromised is c with its promised task's latency in place of that of all requests, if that is known.
func (c Change) asPromised() *Change {
	if c.Predicted == nil || c.Before.Tasks[c.Promised] == 0 || c.Predicted.Tasks[c.Promised] == 0 {
		c.Promised = ""
		return &c
	}
	c.Predicted = new(*c.Predicted)
	for _, s := range []*Summary{&c.Before, &c.After, c.Predicted} {
		s.Latency = s.Tasks[c.Promised]
	}
	return &c
}
