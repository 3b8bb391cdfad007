package account

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// knobs is what a process has said of its knobs.
type knobs probe.Live

// sameKnobs reports whether other has the same knobs, set the same.
func (l *knobs) sameKnobs(other *knobs) bool {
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
func (l *knobs) values() scenario.Values {
	values := scenario.Values{}
	for key, value := range l.Fixed {
		// What the module would refuse, or do with a pool, holds only once it is used for that.
		if kind, _ := scenario.KindOf(key); kind.Way == scenario.ByChunks || l.Pool != nil && kind.Group == scenario.GroupPool {
			values[key] = settingText(key, value)
		}
	}
	for key, value := range l.Knobs {
		if WayOf(key) != "" {
			values[key] = settingText(key, value)
		}
	}
	return values
}

// admitted lists the names under which requests have gone through the module's admit.
func (l *knobs) admitted() (names []string) {
	for _, key := range slices.Sorted(maps.Keys(l.Knobs)) {
		if name, isCap := nameInKey(key, "task", "concurrency"); isCap && isTaskName(name) {
			names = append(names, name)
		}
	}
	return names
}

func settingText(key string, value any) string {
	if kind, _ := scenario.KindOf(key); knob.IsDuration(kind.Value) {
		return valueText(value) + "ms"
	}
	return valueText(value)
}

// ProbeValue is a knob's value as the probe takes it.
func ProbeValue(k scenario.Knob) any {
	if knob.IsDuration(k.Value) {
		d, _ := time.ParseDuration(k.String()) // the knob wrote it
		return float64(d) / float64(time.Millisecond)
	}
	return k.Literal()
}

// queueTotals are what a snapshot has of the module's queues, which it only samples.
type queueTotals struct {
	pool, chunked engine.QueueState
	at            time.Duration
}

func (q *queueTotals) update(l *knobs, now time.Duration) {
	elapsed := (now - q.at).Seconds()
	q.at = now
	updateQueue(&q.pool, l.Pool, elapsed)
	updateQueue(&q.chunked, l.Chunked, elapsed)
}

// updateQueue leaves the stage empty if there is no such queue.
func updateQueue(stage *engine.QueueState, q *probe.LiveQueue, elapsed float64) {
	if q == nil {
		return
	}
	stage.Area += elapsed * float64(stage.Len())
	stage.Running, stage.Limit, stage.Peak, stage.Waiting = q.Running, q.Limit, q.Peak, q.Waiting
	for p, oldest := range q.Oldest {
		stage.Oldest[p] = time.Duration(min(max(oldest, 0), longestStall.Microseconds())) * time.Microsecond
	}
}

// addLive takes in what the process has last said of its knobs.
func (p *process) addLive() {
	latest := knobs(p.peer.live)
	// A process that has just joined has yet to be sent the settings that the others have.
	furthest := withMost(p.service, func(p *process) int { return p.knobs.Applied })
	if !latest.sameKnobs(&p.knobs) && (p == furthest || latest.Applied >= furthest.knobs.Applied) {
		p.service.requestLog.addTurn(p.now, latest.values())
	}
	p.knobs = latest
	p.queues.update(&latest, p.now)
}

// showLive puts the module's queues in a snapshot, and the states of the pool's workers.
func (p *process) showLive(now *engine.Snapshot) {
	now.Pool, now.Chunked, now.Loop.Shedding = p.queues.pool, p.queues.chunked, p.knobs.Shedding
	if p.knobs.Pool == nil {
		return
	}
	states := map[string]engine.WorkerState{"starting": engine.WorkerStarting, "idle": engine.WorkerIdle, "busy": engine.WorkerBusy}
	for _, told := range p.knobs.Pool.Workers {
		i := slices.IndexFunc(p.lanes, func(l lane) bool { return l.holds(probe.Thread{ID: told.ID}) })
		if state, known := states[told.State]; known && i >= 0 {
			now.Workers[i].State, now.Workers[i].Holding = state, max(0, told.Holding)
		}
	}
}

// Values are the settings that are in force in the followed process, as a scenario takes them.
func (b *Book) Values() scenario.Values {
	p := b.shown()
	values := p.knobs.values()
	for _, pool := range p.peer.timeline.Pools() {
		if _, isKnob := values[scenario.ResourceKey(pool.Name, "size")]; isKnob && pool.Timeout > 0 {
			values[scenario.ResourceKey(pool.Name, "timeout")] = pool.Timeout.String()
		}
	}
	return values
}

// IsFixedSize reports whether a key is the size of a queue that is in use, and that has no knob.
func (b *Book) IsFixedSize(key string) bool {
	p := b.shown()
	_, isKnob := p.knobs.Knobs[key]
	return !isKnob && slices.ContainsFunc(p.peer.timeline.Pools(), func(pool engine.Resource) bool { return scenario.ResourceKey(pool.Name, "size") == key })
}

// Settings is a scenario with the followed process's knobs, at the given values. It has no
// traffic, and is otherwise like blank.
func (b *Book) Settings(blank *scenario.Scenario, values scenario.Values) *scenario.Scenario {
	return b.shown().knobs.settings(blank, values)
}

// nameInKey is the NAME in a key like prefix.NAME.suffix.
func nameInKey(key, prefix, suffix string) (name string, found bool) {
	name, hasPrefix := strings.CutPrefix(key, prefix+".")
	name, hasSuffix := strings.CutSuffix(name, "."+suffix)
	return name, hasPrefix && hasSuffix
}
