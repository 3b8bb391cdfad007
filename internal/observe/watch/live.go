package watch

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// maxLiveKnobs is above the knobs of any process: one for each pool and each task, and a few more.
const maxLiveKnobs = scenario.MaxResources + scenario.MaxTasks + 100

// A live is what a process says of its knobs, and of the queues that they govern. Values
// are numbers or words, and durations among them are in milliseconds.
type live struct {
	Applied int               // the latest change that its loop has dealt with
	Refused map[string]string // the keys of that change which it would not take, and why
	Module  bool              // it has loaded a module from export --live
	Knobs   map[string]any    // that act
	Fixed   map[string]any    // that are known, but cannot be turned

	Resources []struct {
		Name                   string
		Size, Running, Waiting int
		Timeout                float64
	}
	Pool, Chunked *liveQueue // once the module has been used for each
	Shedding      bool
}

type liveQueue struct {
	Running, Limit, Peak int
	Waiting              [engine.Priorities]int
	Oldest               [engine.Priorities]micros
	Workers              []struct {
		ID      int // of its thread
		State   string
		Holding int
	}
}

// check refuses what no probe would send. l may be nil.
func (l *live) check() error {
	if l == nil {
		return nil
	}
	var counts []int
	for _, r := range l.Resources {
		counts = append(counts, r.Size, r.Running, r.Waiting)
	}
	for _, q := range []*liveQueue{l.Pool, l.Chunked} {
		if q != nil {
			counts = append(append(counts, q.Running, q.Limit, q.Peak), q.Waiting[:]...)
		}
	}
	switch {
	case len(l.Resources) > scenario.MaxResources || max(len(l.Knobs), len(l.Fixed), len(l.Refused)) > maxLiveKnobs:
		return errors.New("there are more knobs than a probe follows")
	case slices.ContainsFunc(counts, func(n int) bool { return n < 0 || n > 1<<31 }):
		return errors.New("a queue has a count that is out of range")
	}
	return nil
}

// sameKnobs reports whether other has the same knobs, set the same.
func (l *live) sameKnobs(other *live) bool {
	same := func(a, b any) bool { return valueText(a) == valueText(b) }
	return l.Module == other.Module && maps.EqualFunc(l.Knobs, other.Knobs, same) && maps.EqualFunc(l.Fixed, other.Fixed, same)
}

func valueText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	word, _ := value.(string)
	return word
}

// values are the settings that are in force in the process, as a scenario takes them.
func (l *live) values() scenario.Values {
	values := scenario.Values{}
	for key, value := range l.Fixed {
		// What the module would refuse, or do with a pool, holds only once it is used for that.
		if slices.Contains(chunkKeys, key) || l.Pool != nil && slices.Contains(fixedPoolKeys, key) {
			values[key] = settingText(key, value)
		}
	}
	for key, value := range l.Knobs {
		if whatItTakes(key) != "" {
			values[key] = settingText(key, value)
		}
	}
	for _, r := range l.Resources {
		if isPoolName(r.Name) && r.Timeout > 0 {
			values[scenario.ResourceKey(r.Name, "timeout")] = valueText(r.Timeout) + "ms"
		}
	}
	return values
}

// admitted lists the names under which requests have gone through the module's admit.
func (l *live) admitted() (names []string) {
	for _, key := range slices.Sorted(maps.Keys(l.Knobs)) {
		if name, isCap := nameInKey(key, "task", "concurrency"); isCap && isTaskName(name) {
			names = append(names, name)
		}
	}
	return names
}

func settingText(key string, value any) string {
	if slices.Contains(durationKeys, key) {
		return valueText(value) + "ms"
	}
	return valueText(value)
}

// probeValue is a knob's value as the probe takes it.
func probeValue(k scenario.Knob) any {
	if slices.Contains(durationKeys, k.Key) {
		d, _ := time.ParseDuration(k.String()) // the knob wrote it
		return float64(d) / float64(time.Millisecond)
	}
	return k.Literal()
}

// queueTotals are what a snapshot has of a process's queues, which it only samples.
type queueTotals struct {
	pool, chunked engine.Stage
	resources     []engine.ResourceState
	at            time.Duration
}

func (q *queueTotals) update(l *live, now time.Duration) {
	elapsed := (now - q.at).Seconds()
	q.at = now
	l.Pool.update(&q.pool, elapsed)
	l.Chunked.update(&q.chunked, elapsed)
	for _, told := range l.Resources {
		i := slices.IndexFunc(q.resources, func(r engine.ResourceState) bool { return r.Name == told.Name })
		if i < 0 && (!isPoolName(told.Name) || len(q.resources) == scenario.MaxResources) {
			continue
		} else if i < 0 {
			i, q.resources = len(q.resources), append(q.resources, engine.ResourceState{Name: told.Name})
		}
		r := &q.resources[i]
		r.Size, r.Running, r.Waiting[engine.Normal], r.Peak = told.Size, told.Running, told.Waiting, max(r.Peak, told.Waiting)
		r.Area += elapsed * float64(told.Waiting)
		r.Used += elapsed * float64(min(told.Running, told.Size))
		r.Offered += elapsed * float64(told.Size)
	}
}

// update leaves the stage empty if there is no such queue.
func (q *liveQueue) update(stage *engine.Stage, elapsed float64) {
	if q == nil {
		return
	}
	stage.Running, stage.Limit, stage.Peak, stage.Waiting = q.Running, q.Limit, q.Peak, q.Waiting
	stage.Area += elapsed * float64(stage.Len())
	for p, oldest := range q.Oldest {
		stage.Oldest[p] = oldest.d()
	}
}

// addLive takes in what a message says of the knobs, if it comes from the loop.
func (a *account) addLive(l *live) {
	if l == nil {
		return
	}
	// A process that has just joined has yet to be sent the settings that the others have.
	furthest := withMost(a.cluster, func(a *account) int { return a.live.Applied })
	if !l.sameKnobs(&a.live) && (a == furthest || l.Applied >= furthest.live.Applied) {
		a.requestLog.addTurn(a.now, l.values())
	}
	a.live = *l
	a.queues.update(l, a.now)
}

// showLive puts the real queues in a snapshot, and the states of the pool's workers.
func (a *account) showLive(now *engine.Snapshot) {
	now.Pool, now.Chunked, now.Loop.Shedding = a.queues.pool, a.queues.chunked, a.live.Shedding
	if a.timeline == nil { // which knows them to the microsecond
		now.Resources = slices.Clone(a.queues.resources)
	}
	if a.live.Pool == nil {
		return
	}
	states := map[string]engine.WorkerState{"starting": engine.WorkerStarting, "idle": engine.WorkerIdle, "busy": engine.WorkerBusy}
	for _, told := range a.live.Pool.Workers {
		i := slices.IndexFunc(a.lanes, func(l lane) bool { return l.holds(thread{ID: told.ID}) })
		if state, known := states[told.State]; known && i >= 0 {
			now.Workers[i].State, now.Workers[i].Holding = state, max(0, told.Holding)
		}
	}
}

// nameInKey is the NAME in a key like prefix.NAME.suffix.
func nameInKey(key, prefix, suffix string) (name string, found bool) {
	name, hasPrefix := strings.CutPrefix(key, prefix+".")
	name, hasSuffix := strings.CutSuffix(name, "."+suffix)
	return name, hasPrefix && hasSuffix
}
