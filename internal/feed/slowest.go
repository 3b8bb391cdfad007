package feed

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// readingTime is how long a waterfall stays, in real time, though a slower request has come.
const readingTime = 4 * time.Second

// slowRequests keeps each task's slowest recent request.
type slowRequests struct {
	tasks []slowestOfTask
	speed float64 // of the run's clock
}

type slowestOfTask struct {
	seconds []engine.Result // the slowest to end in each second of the span, oldest first
	shown   Waterfall
	shownAt time.Duration
}

func newSlowRequests(tasks int) slowRequests { return slowRequests{make([]slowestOfTask, tasks), 1} }

func latency(r *engine.Result) time.Duration { return r.At - r.Due }

func (s *slowRequests) add(r *engine.Result) {
	if r.Trail == nil {
		return
	}
	t := &s.tasks[r.Task]
	n := len(t.seconds)
	switch {
	case n == 0 || r.At/time.Second > t.seconds[n-1].At/time.Second:
		t.seconds = keepLast(append(t.seconds, engine.Result{Trail: new(engine.Trail)}), int(span/time.Second)+1)
	case latency(r) <= latency(&t.seconds[n-1]):
		return
	}
	// Under a growing backlog each request is the slowest yet, so the copy's room is reused.
	kept := &t.seconds[len(t.seconds)-1]
	trail := kept.Trail
	*trail = engine.Trail{Stages: r.Trail.Stages, Calls: append(trail.Calls[:0], r.Trail.Calls...), Steps: append(trail.Steps[:0], r.Trail.Steps...)}
	*kept = *r
	kept.Trail = trail
}

// waterfalls are of the slowest requests since an instant. A task that has had none keeps
// the one that it had. One from before the settings changed makes way at once.
func (s *slowRequests) waterfalls(since, changed time.Duration, now *engine.Snapshot, of *scenario.Scenario) (all []Waterfall) {
	for i := range s.tasks {
		t := &s.tasks[i]
		t.seconds = slices.DeleteFunc(t.seconds, func(r engine.Result) bool { return r.At < since })
		if len(t.seconds) > 0 {
			r := slices.MaxFunc(t.seconds, func(a, b engine.Result) int { return cmp.Compare(latency(&a), latency(&b)) })
			stay := time.Duration(float64(readingTime) * s.speed)
			switch {
			case t.shownAt == 0, t.shown.At < changed && since >= changed:
				stay = 0
			case latency(&r) > t.shown.Took*3/2:
				stay = min(stay, readingTime) / 4 // it is far from being the slowest
			}
			if now.Now-t.shownAt >= stay && (t.shownAt == 0 || r.At != t.shown.At) {
				t.shown, t.shownAt = newWaterfall(&r, of, now.Resources), now.Now
			}
		}
		if t.shownAt > 0 {
			all = append(all, t.shown)
		}
	}
	slices.SortStableFunc(all, func(a, b Waterfall) int { return cmp.Compare(b.Took, a.Took) })
	return all
}
