package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// holdOwners say whose long holds have been in each piece of code: a task, or unknown if several tasks' have.
type holdOwners map[ownCode]int

// ownCode is the outermost and the innermost of the application's functions in a stack. Routes
// that share a middleware differ in the second, and those that share a helper in the first.
type ownCode struct{ entry, site report.Function }

func ownCodeOf(stack *stacks.Frame) ownCode {
	code := ownCode{site: stack.Site()}
	for frame := range stack.Outward() {
		if frame.Own {
			code.entry = frame.Function
		}
	}
	return code
}

// learn takes a sample of a long hold that was followed.
func (o holdOwners) learn(s sample) {
	code := ownCodeOf(s.stack)
	if task, isKnown := o[code]; isKnown && task != s.task {
		o[code] = unknown
	} else if code.entry.Name != "" && len(o) < maxSites {
		o[code] = s.task
	}
}

// of is the task that most of a hold's samples are of, or unknown. A timer's own callback is seldom a request's.
func (o holdOwners) of(samples []sample) int {
	counts := map[int]int{}
	for _, s := range samples {
		task, isKnown := o[ownCodeOf(s.stack)]
		if !isKnown && isInTimer(s.stack) {
			task, isKnown = background, true
		}
		if isKnown {
			counts[task]++
		}
		if 2*counts[task] > len(samples) {
			return task
		}
	}
	return unknown
}

// isInTimer is false of the promises that a timer has settled, which may be anyone's.
func isInTimer(stack *stacks.Frame) bool {
	path := stack.Path()
	has := func(name string) bool {
		return slices.ContainsFunc(path, func(f *stacks.Frame) bool { return f.Name == name })
	}
	return has("listOnTimeout") && !has("runNextTicks")
}

// adoptHolds finds owners for the unowned holds that had ended by then, and gives them their samples.
func (p *process) adoptHolds(by time.Duration, samples []sample) {
	c := &p.culprits
	c.unowned = append(c.unowned, p.peer.timeline.TakeUnowned()...)
	for ; len(c.unowned) > 0 && c.unowned[0].To <= by; c.unowned = c.unowned[1:] {
		if hold := c.unowned[0]; p.counts(hold.From) {
			p.adopt(hold, samples[firstAfter(samples, hold.From):firstAfter(samples, hold.To)])
		}
	}
}

// adopt adds no work to a route, since its requests have been given such holds from their examples.
func (p *process) adopt(hold timeline.UnownedHold, samples []sample) {
	owner := p.service.findings.owners.of(samples)
	switch owner {
	case background:
		p.addBackground(timeline.Work{At: hold.From, Step: infer.Step{Took: hold.Work}, InSpell: true})
	case unknown:
		p.service.whole.tallies.now().addHold(unknown, hold.Work)
	}
	for i := range samples {
		if samples[i].task == unknown {
			samples[i].task, samples[i].isAdopted = owner, true
		}
	}
}
