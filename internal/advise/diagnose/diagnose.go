// Package diagnose says what a real service's requests wait for, and what would cure it.
//
// Each cause is found in what was measured, and its cure follows from its kind. The model
// only sizes a knob, and predicts the gain.
package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// mostEntries is how many causes are told of.
const mostEntries = 8

// anotherFolder has compare set this code beside a copy with the cure.
const anotherFolder = "dir=.,../cured"

// A finding is one cause.
type finding struct {
	report.Advice
	cost      time.Duration // the waiting of all requests together
	doer      *Task         // whose work on the loop it is about, or nil
	fillsLoop bool          // though it is about calls
	isOfTail  bool          // only some of its task's requests have it
	// The model can try one of these.
	rewrite *rewrite
	turn    *turn
	// vary is an argument for compare, if that is how to try it.
	vary string
}

// An inquiry gives each piece of the evidence to at most one finding.
type inquiry struct {
	*Evidence
	findings []*finding
	claimed  map[*Call]*finding
	// explained is how much of the waiting in each queue is some finding's.
	explained map[engine.Queue]time.Duration
}

// Measured is the advice that takes no model, the costliest cause first.
func Measured(e *Evidence) []report.Advice { return worded(inquire(e, nil)) }

// inquire looks for causes before their effects, since a pool is filled by what is done with it.
// crowded has the pools whose servers were seen to slow down under load.
func inquire(e *Evidence, crowded map[string]bool) []*finding {
	q := &inquiry{Evidence: e, claimed: map[*Call]*finding{}, explained: map[engine.Queue]time.Duration{}}
	q.findDeadlocks()
	q.findLeakedSlots()
	q.findNewConnections()
	q.findBlockedConnections()
	q.findRepeatedCalls()
	q.findLongTransactions()
	q.findSleepingLoops()
	q.findSerialCalls()
	q.findSlowCalls(crowded)
	q.findFullPools()
	q.findStuckLoop()
	q.findBlockers()
	q.findWorkInPieces()
	q.findFullThreads()
	q.findMemoryFaults()
	q.findShortageOfCores()
	q.findFullLoop()
	q.findBacklogs()
	for _, f := range q.findings {
		f.Cost = stats.Millis((f.cost / time.Duration(max(e.Requests(), 1))).Round(time.Microsecond))
		if f.vary != "" {
			f.Prediction = fmt.Sprintf("The model cannot try that, but this does: tuneloop compare --load FILE.http --vary %s -- %s", f.vary, cmp.Or(e.Command, "COMMAND"))
		}
	}
	slices.SortFunc(q.findings, func(a, b *finding) int { return report.CompareAdvice(a.Advice, b.Advice) })
	return q.findings
}

func worded(findings []*finding) []report.Advice {
	all := []report.Advice{}
	for _, f := range findings[:min(len(findings), mostEntries)] {
		all = append(all, f.Worded())
	}
	return all
}

// StillTrue leaves out the advice on some evidence whose cause has gone from the latest part
// of that, though its task has had enough work since to show it.
func StillTrue(advice []report.Advice, all, latest *Evidence) []report.Advice {
	const enough = 10
	had, has := inquire(all, nil), inquire(latest, nil)
	return slices.DeleteFunc(slices.Clone(advice), func(a report.Advice) bool {
		isLike := func(f *finding) bool { return f.IsLike(a) }
		return latest.unitsOf(a) >= enough && slices.ContainsFunc(had, isLike) && !slices.ContainsFunc(has, isLike)
	})
}

// HasGone reports whether there is enough evidence to show the cause of some earlier advice, and none of it.
func HasGone(a report.Advice, e *Evidence) bool {
	const shortest, shortestForLeak = 3 * time.Second, 30 * time.Second
	isEnough := e.Span >= shortest && e.unitsOf(a) >= fewestCalls
	if strings.HasSuffix(a.ID, "-leak") || len(a.Tasks) == 0 {
		isEnough = e.Span >= shortestForLeak && e.Requests() >= fewestRequests && !e.Heap.MayLeak
	}
	return isEnough && !slices.ContainsFunc(inquire(e, nil), func(f *finding) bool { return f.IsLike(a) })
}

// unitsOf is how many the guiltiest task of some advice has had. Background work has none, so it goes by the time.
func (e *Evidence) unitsOf(a report.Advice) int {
	i := slices.IndexFunc(e.Tasks, func(t *Task) bool { return len(a.Tasks) > 0 && t.Name == a.Tasks[0] })
	switch {
	case i < 0:
		return 0
	case e.Tasks[i].Background:
		return int(e.Span / (10 * time.Second))
	}
	return e.Tasks[i].Units
}

func (q *inquiry) add(f *finding) *finding {
	q.findings = append(q.findings, f)
	return f
}

// about is advice on a time that passed a threshold.
func about(id string, value, threshold time.Duration) report.Advice {
	return report.Advice{ID: id, Value: stats.Millis(value.Round(time.Microsecond)).Float(), Threshold: stats.Millis(threshold).Float(), Unit: "ms"}
}

// aboutShare is advice on a share that passed one.
func aboutShare(id string, value, threshold float64) report.Advice {
	return report.Advice{ID: id, Value: math.Round(100*value) / 100, Threshold: threshold, Unit: "share"}
}

// largest is the key with the greatest value, and that value. Ties go to the first in some order.
func largest[K comparable](values map[K]time.Duration, order func(a, b K) int) (key K, value time.Duration) {
	for _, k := range slices.SortedFunc(maps.Keys(values), order) {
		if values[k] > value {
			key, value = k, values[k]
		}
	}
	return key, value
}

// byValue lists the keys with the greatest values first.
func byValue(values map[string]time.Duration) []string {
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
}

// subject names the first of some tasks, as in "GET /a, like 2 other routes,".
func subject(tasks []string) string {
	first := tasks[0]
	if first == UnknownRoute {
		first = "Code whose route is not known"
	}
	if len(tasks) == 1 {
		return first
	}
	return first + ", like " + format.Count(len(tasks)-1, "other route") + ","
}

// nameOf is "" for a function that has none.
func nameOf(f report.Function) string {
	if f.Name == "(anonymous)" {
		return ""
	}
	return f.Name
}

// in is " in function", or "" if that is not known.
func in(f report.Function) string {
	if nameOf(f) == "" {
		return ""
	}
	return " in " + f.Name
}

// at is ", at app.js:3", or "" if that is not known.
func at(f report.Function) string {
	if f.File == "" {
		return ""
	}
	return ", at " + f.ShortPlace()
}

func listed(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
