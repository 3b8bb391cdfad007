package account

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// rememberedAdopters is how many of the latest unowned holds' owners must agree.
const rememberedAdopters = 10

// holdOwners say whose some code is: a task's, or unknown if several tasks'.
type holdOwners struct {
	holding  map[ownCode]int         // has been in a long hold that was followed
	awaiting map[report.Function]int // has led to a call
	frames   map[*timeline.Place]int // how many of each have been learnt from
}

func newHoldOwners() holdOwners {
	return holdOwners{map[ownCode]int{}, map[report.Function]int{}, map[*timeline.Place]int{}}
}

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

func noteOwner[K comparable](owners map[K]int, code K, task int) {
	if owner, isKnown := owners[code]; isKnown && owner != task {
		owners[code] = unknown
	} else if len(owners) < maxSites {
		owners[code] = task
	}
}

// learnHold takes a sample of a long hold that was followed.
func (o holdOwners) learnHold(s sample) {
	if code := ownCodeOf(s.stack); code.entry.Name != "" {
		noteOwner(o.holding, code, s.task)
	}
}

// learnCalls takes a unit that was followed.
func (o holdOwners) learnCalls(unit *timeline.Unit, from *sources) {
	for _, call := range unit.Calls {
		if o.frames[call.Place] == len(call.Place.Frames) || len(o.frames) >= maxSites {
			continue
		}
		o.frames[call.Place] = len(call.Place.Frames)
		for _, frame := range call.Place.Frames {
			noteOwner(o.awaiting, from.functionOf(frame), unit.Task)
		}
	}
}

// of is the task that most of a hold's samples are of, or unknown.
func (o holdOwners) of(samples []sample) int {
	counts := map[int]int{}
	for _, s := range samples {
		task := o.ofStack(s.stack)
		if counts[task]++; 2*counts[task] > len(samples) {
			return task
		}
	}
	return unknown
}

// ofStack takes a timer's own callback for no request's. A function that goes on after an await is that of whoever makes calls from it.
func (o holdOwners) ofStack(stack *stacks.Frame) int {
	code := ownCodeOf(stack)
	if task, isKnown := o.holding[code]; isKnown {
		return task
	}
	if isInTimer(stack) {
		return background
	}
	if task, isKnown := o.awaiting[code.entry]; isKnown && isResumed(stack) {
		return task
	}
	return unknown
}

// isResumed reports whether no library's code has called the application's.
func isResumed(stack *stacks.Frame) bool {
	path := stack.Path()
	first := slices.IndexFunc(path, func(f *stacks.Frame) bool { return f.Own || f.Package() != "" || f.Name == "emit" })
	return first >= 0 && path[first].Own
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

func (p *process) adopt(hold timeline.UnownedHold, samples []sample) {
	s := p.service
	owner := s.findings.owners.of(samples)
	if len(samples) > 0 {
		p.noteAdopter(owner)
	} else { // as with the last before a process is killed
		owner = p.usualAdopter()
	}
	switch owner {
	case background:
		p.addBackground(timeline.Work{At: hold.From, Step: infer.Step{Took: hold.Work}, Cause: s.findings.leavers.causeOf(samples...), InSpell: true})
	case unknown:
		s.whole.tallies.now().addHold(unknown, hold.Work)
	default:
		s.whole.tallies.now().task(owner).adopted.add(hold.Work)
		if s.warm {
			s.requestLog.addHold(adoptedHold{hold, owner, int32(p.index)})
		}
	}
	for i := range samples {
		if samples[i].task == unknown {
			samples[i].task, samples[i].isAdopted = owner, true
		}
	}
}

// noteAdopter has the next holds blamed on a task that has had all the latest. The units that a hold has delayed end before its own samples come.
func (p *process) noteAdopter(task int) {
	c := &p.culprits
	c.adopters = keepLast(append(c.adopters, task), rememberedAdopters)
	p.peer.timeline.Suspect(p.usualAdopter())
}

// usualAdopter is the task that has had all the latest unowned holds, or unknown.
func (p *process) usualAdopter() int {
	adopters := p.culprits.adopters
	if len(adopters) == 0 || slices.Min(adopters) != slices.Max(adopters) {
		return unknown
	}
	return adopters[0]
}
