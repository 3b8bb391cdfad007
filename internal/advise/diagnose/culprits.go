package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/source"
)

// leading is the share of a task's samples that a cause must have.
const leading = 0.25

// A culprit is some code that holds the loop.
type culprit struct {
	remedy *codeRemedy     // or nil
	site   report.Function // nameless if no one function stands out
	task   string          // if it is nameless
}

// A charge is what a culprit does in one task.
type charge struct {
	culprit
	of     *Task
	blocks bool    // the task does
	share  float64 // of its long holds if so, and otherwise of all its time on the loop
	// carriedOn is the part of that share which a library spent in callbacks of its own.
	carriedOn float64
	callee    string // that has most of that, or the remedy's function
}

// took is the culprit's time on the loop.
func (c charge) took() time.Duration {
	if c.blocks {
		return scaled(c.of.Blocking, c.share)
	}
	return scaled(c.of.Loop, c.share)
}

// chargesOf splits a task's time among the remedies, and one function for the rest.
func chargesOf(t *Task, blocks bool) (charges []charge) {
	samples := t.Code
	if blocks && len(t.InHolds) > 0 {
		samples = t.InHolds
	}
	total, rest := samples.Total(), stacks.Times{}
	remedied := map[*codeRemedy]stacks.Times{}
	for stack, d := range samples {
		remedy, frame := remedyFor(stack)
		switch {
		case remedy == nil:
			rest[stack] = d
		case remedied[remedy] == nil:
			remedied[remedy] = stacks.Times{frame: d}
		default:
			remedied[remedy][frame] += d
		}
	}
	for remedy, times := range remedied {
		sites, names := map[report.Function]time.Duration{}, map[string]time.Duration{}
		for frame, d := range times {
			sites[frame.Site()] += d
			names[frame.Name] += d
		}
		if share := ratio(times.Total(), total); share >= leading {
			site, _ := largest(sites, report.Function.Compare)
			site, _ = writtenIn(site, times, callsNode)
			charges = append(charges, charge{culprit: culprit{remedy: remedy, site: site}, of: t, blocks: blocks, share: share, callee: byValue(names)[0]})
		}
	}
	if len(charges) > 0 && 2*rest.Total() < total {
		return charges
	}
	c := charge{of: t, blocks: blocks, share: 1}
	if site, d := hottest(rest, scaled(total, leading)); d > 0 {
		callee, library := calleeOf(site, rest)
		c.callee, c.carriedOn = callee, ratio(carriedOn(library, rest), total)
		c.share = min(1, ratio(d, total)+c.carriedOn)
		c.culprit = inSource(site, c.callee, rest)
	} else {
		c.task, c.callee = t.Name, packagesOf(rest, total)
	}
	return append(charges, c)
}

// hottest is the innermost function that has most of the time, with what it calls. The application's
// own come first. It must have at least so much, and a library's twice that.
func hottest(times stacks.Times, least time.Duration) (best report.Function, took time.Duration) {
	const most, nearlyAll = 0.6, 0.9
	for _, kind := range []struct {
		has   func(*stacks.Frame) bool
		least time.Duration
	}{
		{func(f *stacks.Frame) bool { return f.Own && f.InApplication() }, least},
		{func(f *stacks.Frame) bool { return f.Own }, least},
		{func(f *stacks.Frame) bool { return f.Package() != "" }, 2 * least},
	} {
		totals, depths := map[report.Function]time.Duration{}, map[report.Function]int{}
		for stack, d := range times {
			counted := map[report.Function]bool{}
			for depth, frame := range stack.Path() {
				if kind.has(frame) && !counted[frame.Function] {
					counted[frame.Function] = true
					totals[frame.Function], depths[frame.Function] = totals[frame.Function]+d, max(depths[frame.Function], depth)
				}
			}
		}
		_, longest := largest(totals, report.Function.Compare)
		functions := slices.SortedFunc(maps.Keys(totals), report.Function.Compare)
		for _, f := range functions {
			if totals[f] >= max(kind.least, scaled(longest, most)) && (took == 0 || depths[f] > depths[best]) {
				best, took = f, totals[f]
			}
		}
		// A callback is named after the function around it, which is the better answer if it also works itself.
		for _, f := range functions {
			isAround := f.Name == best.Name && nameOf(f) != "" && f.File == best.File && depths[f] < depths[best]
			if isAround && scaled(totals[f], nearlyAll) > took {
				best, took = f, totals[f]
			}
		}
		if took > 0 {
			break
		}
	}
	return best, took
}

// calleeOf names what a function spends most of its time in, or is "" if that is its own code. It also gives that one's library, or "".
func calleeOf(f report.Function, times stacks.Times) (name, library string) {
	callees, libraries := map[string]time.Duration{}, map[string]string{}
	var total time.Duration
	for stack, d := range times {
		path := stack.Path()
		at := slices.IndexFunc(path, func(frame *stacks.Frame) bool { return frame.Function == f })
		if at < 0 {
			continue
		}
		total += d
		named := func(frame *stacks.Frame) bool {
			isOwnCallback := frame.Name == f.Name && frame.File == f.File
			return !isOwnCallback && (frame.Name == nativeCall || !strings.HasPrefix(frame.Name, "("))
		}
		if i := slices.IndexFunc(path[at:], named); i >= 0 {
			callee := qualified(path[at+i].Function)
			callees[callee] += d
			libraries[callee] = path[at+i].Package()
		}
	}
	if name, d := largest(callees, cmp.Compare); 2*d >= total {
		return name, libraries[name]
	}
	return "", ""
}

// carriedOn is the time in a library with nothing else on the stack. A library that
// works in pieces, as bcryptjs does, has its caller there only for the first.
func carriedOn(library string, times stacks.Times) (total time.Duration) {
	if library == "" {
		return 0
	}
	isIn := func(f *stacks.Frame) bool { return f.Package() == library }
	isElsewhere := func(f *stacks.Frame) bool { return !isIn(f) && (f.Own || f.Package() != "") }
	for stack, d := range times {
		if path := stack.Path(); slices.ContainsFunc(path, isIn) && !slices.ContainsFunc(path, isElsewhere) {
			total += d
		}
	}
	return total
}

// onLine says where a function calls another, if that is not where it begins.
func onLine(f report.Function, callee string) string {
	name := callee[strings.LastIndexAny(callee, " .")+1:]
	before, _, found := strings.Cut(source.Body(f.File, f.Line), name+"(")
	if name == "" || !found || !f.InApplication() || !strings.Contains(before, "\n") {
		return ""
	}
	return fmt.Sprintf(" on line %d", f.Line+strings.Count(before, "\n"))
}

// qualified is a function's name, with its library's if it has one.
func qualified(f report.Function) string {
	if library := f.Package(); library != "" {
		return library + "'s " + f.Name
	}
	return cmp.Or(nameOf(f), "the function at "+f.ShortPlace())
}
