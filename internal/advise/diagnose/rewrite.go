package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

// A Model replays a service's latest traffic.
type Model struct {
	Scenario *scenario.Scenario
	Rows     []workload.Row
	Stages   [][]Stage // of each of the scenario's tasks
}

// A Stage says what one of a scenario's stands for.
type Stage struct {
	Call    string // that it is, or whose answer it works on
	Variant int
	Role    Role
}

// A Role is a stage's part in its call.
type Role uint8

// The roles.
const (
	Waits  Role = iota // it is the call itself
	Parses             // the driver reads the answer
	Works              // it is the application's own code
)

// A rewrite is a change to the service's code, made on the model.
type rewrite struct {
	phrase string // like "as one call"
	apply  func(*Model)
}

// editing is a rewrite of each request that makes some calls. edit is given a copy of its
// calls, and a test for those that have a role in the ones meant.
func editing(phrase string, calls []*Call, edit func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls) *rewrite {
	return &rewrite{phrase, func(m *Model) {
		for task, stages := range m.Stages {
			meant := make([]bool, len(stages))
			for i, s := range stages {
				meant[i] = slices.ContainsFunc(calls, func(c *Call) bool {
					return c.Task.Name == m.Scenario.Tasks[task].Name && c.Name == s.Call && c.Variant == s.Variant
				})
			}
			if !slices.Contains(meant, true) {
				continue
			}
			is := func(c engine.Call, role Role) bool { return meant[c.Stage] && stages[c.Stage].Role == role }
			for i, row := range m.Rows {
				if row.Task == task && row.Calls != nil {
					m.Rows[i].Calls = new(edit(slices.Clone(*row.Calls), is))
				}
			}
		}
	}}
}

func madeQuick(calls []*Call) *rewrite {
	phrase, quick := "if that call took 1 ms", time.Millisecond
	if calls[0].Class == Backend || calls[0].Class == Libuv {
		phrase, quick = "if that call took 10 ms", 10*time.Millisecond
	}
	return editing(phrase, calls, func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls {
		var spent time.Duration // zlib's come in pieces
		for i, c := range own {
			if is(c, Waits) {
				own[i].CPU = min(c.CPU, quick-spent)
				own[i].Wait = min(c.Wait, quick-spent-own[i].CPU)
				spent += own[i].CPU + own[i].Wait
			}
		}
		return own
	})
}

func asOneCall(calls []*Call) *rewrite {
	return editing("as one call", calls, func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls {
		seen := map[int]bool{}
		return without(own, func(c engine.Call) bool {
			isRepeat := seen[c.Stage] && (is(c, Waits) || is(c, Parses))
			seen[c.Stage] = true
			return isRepeat
		})
	})
}

func withSmallReplies(call *Call) *rewrite {
	return editing("with a reply a tenth as large", []*Call{call}, func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls {
		for i, c := range own {
			if is(c, Parses) {
				own[i].CPU /= 10
			}
		}
		return own
	})
}

// overlapped keeps only the longest wait, which is what the request would see.
func overlapped(calls []*Call) *rewrite {
	return editing("with them side by side", calls, func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls {
		longest := -1
		for i, c := range own {
			switch {
			case !is(c, Waits):
			case longest < 0:
				longest = i
			case c.Wait > own[longest].Wait:
				own[longest].Wait, longest = 0, i
			default:
				own[i].Wait = 0
			}
		}
		return own
	})
}

func outsideTransaction(calls []*Call) *rewrite {
	return editing("with that call made first", calls, func(own engine.Calls, is func(engine.Call, Role) bool) engine.Calls {
		var first engine.Calls
		for i, c := range own {
			if is(c, Waits) {
				first = append(first, engine.Call{Stage: c.Stage, CPU: c.CPU, Wait: c.Wait})
				own[i].CPU, own[i].Wait = 0, 0
			}
		}
		return append(first, own...)
	})
}

// withoutCode takes each charge's share off its task's time on the loop. It is nil if they name no code.
func withoutCode(charges []charge) *rewrite {
	phrase := "without " + cmp.Or(nameOf(charges[0].site), "that")
	if charges[0].remedy != nil {
		phrase = "with that off the loop"
	} else if charges[0].site.Name == "" {
		return nil
	}
	return &rewrite{phrase, func(m *Model) {
		for _, c := range charges {
			for i := range m.Scenario.Tasks {
				if task := &m.Scenario.Tasks[i]; task.Name == c.of.Name || task.Background && c.of.Background {
					task.CPUScale = max(1-ratio(c.took(), c.of.Loop), 0.01)
				}
			}
		}
	}}
}

// without takes calls out, and keeps the order of the rest.
func without(calls engine.Calls, isDropped func(engine.Call) bool) (kept engine.Calls) {
	keptBy := make([]int, len(calls)) // the latest that was kept, at each
	group := 0                        // where the calls that run together begin in kept
	for i, c := range calls {
		if !c.Parallel {
			group = len(kept)
		}
		isGone := isDropped(c) && len(kept) > 0
		if !isGone {
			c.Parallel = len(kept) > group
			if awaited := i - int(c.After); c.After > 0 && keptBy[awaited] >= group {
				c.After = int32(len(kept) - keptBy[awaited])
			} else {
				c.After, c.Inherits = 0, false
			}
			kept = append(kept, c)
		} else if c.Release {
			kept[len(kept)-1].Release = true
		}
		keptBy[i] = len(kept) - 1
		if isGone && c.After > 0 { // what waited for it now waits for the one before it in its own chain
			keptBy[i] = keptBy[i-int(c.After)]
		}
	}
	return kept
}
