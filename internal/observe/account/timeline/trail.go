package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	ownCode = "your code"
	// unknown is who a wait was behind if no holder was seen.
	unknown = -1
)

// A trail lays a request's breakdown out in time. Its stages are the request's own
// code and each kind of call.
type trail struct {
	engine.Trail
	stage int // the present one
	wait  int // the first step of the present wait
}

// newTrail counts calls as parallel if none of them was answered before the last was made.
func newTrail(calls []*call) *trail {
	t := new(trail)
	t.enter(ownCode)
	t.Calls = append(t.Calls, engine.Call{Stage: t.stage})
	var firstAnswer time.Duration
	for _, c := range calls {
		if c.first == nil {
			continue // it only took a connection
		}
		parallel := c.from < firstAnswer
		if !parallel || c.to < firstAnswer {
			firstAnswer = c.to
		}
		t.enter(c.Name())
		t.Calls = append(t.Calls, engine.Call{Stage: t.stage, Parallel: parallel})
	}
	t.enter(ownCode)
	return t
}

func (t *trail) enter(stage string) {
	t.stage = slices.IndexFunc(t.Stages, func(s engine.TaskStage) bool { return s.Name == stage })
	if t.stage < 0 {
		t.stage, t.Stages = len(t.Stages), append(t.Stages, engine.TaskStage{Name: stage})
	}
}

// add notes time in a part, somewhere within a period. Time in a queue is behind no one
// until it is blamed.
func (t *trail) add(part engine.Part, q engine.Queue, p period, took time.Duration) {
	t.wait = len(t.Steps)
	if took > 0 {
		t.Steps = append(t.Steps, engine.Step{Doing: engine.Doing{Stage: t.stage, Part: part, Queue: q, Behind: unknown}, From: p.from, To: p.to, Took: took})
	}
}

// blame puts some of the wait that was last added down to a task.
func (t *trail) blame(task int32, d time.Duration) {
	steps := t.Steps[t.wait:]
	if len(steps) == 0 {
		return
	}
	d = min(d, steps[0].Took)
	steps[0].Took -= d
	if i := slices.IndexFunc(steps, func(s engine.Step) bool { return s.Behind == task }); i >= 0 {
		steps[i].Took += d
		return
	}
	step := steps[0]
	step.Behind, step.Took = task, d
	t.Steps = append(t.Steps, step)
}
