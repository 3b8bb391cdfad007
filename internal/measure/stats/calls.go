package stats

import (
	"cmp"
	"math"
	"time"
)

// A Call is one kind of thing that a task of a real service waits for.
type Call struct {
	Name       string  `json:"name"`     // its operation and its target, and never a value
	Resource   string  `json:"resource"` // whose slot it has, or ""
	PerRequest float64 `json:"per_request"`
	Wait       Dist    `json:"wait_ms"`   // for its answer, without the loop's lag
	Queued     Dist    `json:"queued_ms"` // for a slot, a thread, or the calls before it on its connection
	// NewConnections is the share that each opened one.
	NewConnections float64 `json:"new_connections,omitempty"`
	// Behind is the call that it was longest behind, on a connection that they shared.
	Behind string `json:"behind,omitempty"`

	// These are of the application's own code that makes it, if that is known.
	Function  string `json:"function"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Statement string `json:"statement,omitempty"`

	// Alone is the share that had no other call of their request under way.
	Alone   float64 `json:"-"`
	Variant int     `json:"-"` // tells it from others of its name
}

// Time is what it takes of a mean request, though some of that may overlap.
func (c Call) Time() Millis { return Millis(c.PerRequest * float64(c.Wait.Mean+c.Queued.Mean)) }

// CompareCalls puts those with the most time first.
func CompareCalls(a, b Call) int {
	return cmp.Or(cmp.Compare(b.Time(), a.Time()), cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File), a.Line-b.Line)
}

// A CallSample is one call.
type CallSample struct {
	Resource             string
	Queued, Waited       time.Duration
	NewConnection, Alone bool
}

// A CallTally adds up calls of one kind. The zero value is ready to use.
type CallTally struct {
	resource             string
	waits, queued        Sketch
	count, opened, alone int
	behind               map[string]time.Duration
}

// Add counts a call.
func (t *CallTally) Add(s CallSample) {
	t.resource = cmp.Or(s.Resource, t.resource)
	t.waits.Add(s.Waited)
	t.queued.Add(s.Queued)
	t.count++
	if s.NewConnection {
		t.opened++
	}
	if s.Alone {
		t.alone++
	}
}

// NoteBehind says that a call was queued behind another's.
func (t *CallTally) NoteBehind(name string, queued time.Duration) {
	const mostNames = 16
	if t.behind == nil {
		t.behind = map[string]time.Duration{}
	}
	if _, known := t.behind[name]; known || len(t.behind) < mostNames {
		t.behind[name] += queued
	}
}

// Merge adds all of another's.
func (t *CallTally) Merge(other *CallTally) {
	t.resource = max(t.resource, other.resource)
	t.waits.Merge(&other.waits)
	t.queued.Merge(&other.queued)
	t.count, t.opened, t.alone = t.count+other.count, t.opened+other.opened, t.alone+other.alone
	for name, queued := range other.behind {
		t.NoteBehind(name, queued)
	}
}

// Call is their figures, for so many requests.
func (t *CallTally) Call(name string, requests int) Call {
	ratio := func(part, whole int) float64 { return math.Round(1000*float64(part)/float64(max(whole, 1))) / 1000 }
	call := Call{
		Name: name, Resource: t.resource, PerRequest: ratio(t.count, requests), Wait: t.waits.Dist(), Queued: t.queued.Dist(),
		NewConnections: ratio(t.opened, t.count), Alone: ratio(t.alone, t.count),
	}
	for name, queued := range t.behind {
		if longest := t.behind[call.Behind]; queued > longest || queued == longest && name < call.Behind {
			call.Behind = name
		}
	}
	return call
}
