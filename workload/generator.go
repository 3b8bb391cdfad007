package workload

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	// maxChanges bounds the changes that wait for a backlog of requests to be
	// taken. Past it, a change replaces the one before.
	maxChanges = 1024
	// maxCPU cuts off a distribution's tail before it can overflow the clock.
	maxCPU = 24 * time.Hour
)

// A Generator is an [engine.Source]. It makes each request when it is taken,
// so a backlog costs no memory. It is not safe for concurrent use.
type Generator struct {
	spec    Spec
	changes []change
	until   time.Duration
	pacer   pacer
	trace   *trace // instead of the pacer, if set
	taken   uint64

	tasks, priorities lottery
	costs             *rand.Rand
	luck              *rand.PCG
}

type change struct {
	at   time.Duration
	spec Spec
}

// New returns traffic that lasts until the given instant, which may be
// engine.Never. It keeps spec, whose slice must not change afterwards.
func New(spec Spec, seed uint64, until time.Duration) *Generator {
	stream := func(n uint64) *rand.PCG { return rand.NewPCG(seed, n*0x9e3779b97f4a7c15) }
	g := &Generator{
		until:      until,
		tasks:      lottery{rng: *stream(1)},
		priorities: lottery{rng: *stream(2), otherwise: int(engine.Normal)},
		costs:      rand.New(stream(3)),
		luck:       stream(4),
	}
	g.pacer.start(spec, rand.New(stream(5)))
	g.use(spec)
	return g
}

// Replay is like New, but its requests are the rows that next returns, which
// must be in time order. It reads one row ahead.
func Replay(spec Spec, seed uint64, until time.Duration, next func() (Row, bool)) *Generator {
	g := New(spec, seed, until)
	g.trace = &trace{next: next}
	g.trace.advance()
	return g
}

// Change applies spec to requests due from the given instant on, however far
// behind their taker is. Instants must not go backwards.
func (g *Generator) Change(at time.Duration, spec Spec) {
	g.changes = append(g.changes[:min(len(g.changes), maxChanges-1)], change{at, spec})
}

func (g *Generator) use(spec Spec) {
	g.spec = spec
	g.tasks.clear()
	for i, task := range spec.Tasks {
		g.tasks.enter(i, task.Share)
	}
	g.priorities.clear()
	for i, weight := range spec.Mix {
		g.priorities.enter(i, weight)
	}
}

// Peek implements [engine.Source].
func (g *Generator) Peek() (due time.Duration, more bool) {
	for len(g.changes) > 0 && g.changes[0].at <= g.due() {
		g.pacer.change(g.changes[0].at, g.changes[0].spec)
		g.use(g.changes[0].spec)
		g.changes = g.changes[1:]
	}
	switch due = g.due(); {
	case g.trace != nil && g.trace.ended:
		return g.trace.row.At, false
	case due < g.until, g.trace == nil && g.pacer.awaitsAnswers():
		return due, true
	}
	return g.until, false
}

func (g *Generator) due() time.Duration {
	if g.trace != nil {
		return g.trace.row.At
	}
	return g.pacer.due
}

// Take implements [engine.Source].
func (g *Generator) Take() engine.Request {
	var row Row
	if row.At, _ = g.Peek(); g.trace != nil {
		row = g.trace.row
		g.trace.advance()
	} else {
		row.Task = g.tasks.draw()
		g.pacer.advance()
	}
	return g.Complete(row)
}

// Complete turns a row into a request, drawing whatever it leaves out. Take
// does so for the generator's own traffic; call it for requests that come from
// elsewhere, so that they share one series of IDs.
func (g *Generator) Complete(row Row) engine.Request {
	task := &g.spec.Tasks[row.Task]
	g.taken++
	r := engine.Request{
		ID: g.taken, Task: row.Task, Due: row.At, CPU: row.CPU, Wait: task.Wait,
		Priority: engine.Priority(g.priorities.draw()),
		Luck:     g.luck.Uint64(),
	}
	if !row.HasCPU {
		r.CPU = task.drawCPU(g.costs)
	}
	if row.HasWait {
		r.Wait = row.Wait
	}
	if task.WaitIsCPU {
		r.CPU, r.Wait = r.CPU+r.Wait, 0
	}
	if row.HasPriority {
		r.Priority = row.Priority
	} else if task.Priority != nil {
		r.Priority = *task.Priority
	}
	return r
}

// Answered implements [engine.Source].
func (g *Generator) Answered(at time.Duration) { g.pacer.answered(at) }

func (t *Task) drawCPU(rng *rand.Rand) time.Duration {
	factor := 1.0
	switch t.Distribution {
	case Fixed:
	case Exponential:
		factor = rng.ExpFloat64()
	case Lognormal:
		factor = math.Exp(t.Sigma * (rng.NormFloat64() - t.Sigma/2))
	}
	return time.Duration(min(float64(t.CPU)*factor, float64(maxCPU)))
}

// A trace holds the next recorded request or, once ended, the last.
type trace struct {
	next  func() (Row, bool)
	row   Row
	ended bool
}

func (t *trace) advance() {
	row, ok := t.next()
	if t.ended = !ok; ok {
		t.row = row
	}
}
