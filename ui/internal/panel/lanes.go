package panel

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A LaneSet is what the Threads panel draws.
type LaneSet struct {
	loops, workers, limits []lane
	inside                 bool // the loop's phase, and each thread's request, can be seen
	ofProcesses            bool // each loop has its process's state
	note                   span // for the border
	absent                 string
}

// A lane is a thread, or a limited number of places, with the words for its present state.
type lane struct {
	engine.Lane
	name    string
	nameInk canvas.Ink
	figure  span // how busy or full it is
	state   span
	detail  string        // follows the state, where there is room
	glyph   string        // the state, where there is room for no more
	counted bool          // its places have no limit, so it is drawn against its highest
	unused  bool          // no task runs on it, so one row will do
	only    *feed.Share   // if set, it shows that one part of what the thread did
	sumOf   []engine.Lane // if set, it shows those together
	selects int           // the ID of the process that it stands for, or 0
}

func (l *lane) shows(state engine.LaneState, task int16) bool {
	return l.only == nil || l.only.State == state && l.only.Task == task
}

var workerLooks = [...]struct {
	glyph string
	ink   canvas.Ink
}{
	engine.WorkerStopped:    {"·", canvas.Faint},
	engine.WorkerStarting:   {"▲", canvas.Warn},
	engine.WorkerRestarting: {"✗", canvas.Bad},
	engine.WorkerIdle:       {"○", canvas.Dim},
	engine.WorkerBusy:       {"●", canvas.Good},
	engine.WorkerWaiting:    {"◐", canvas.Violet},
	engine.WorkerReplied:    {"◆", canvas.Warn},
}

// Lanes are a run's: the loop, each worker, and whatever else limits its work.
func Lanes(f *feed.Frame) LaneSet {
	set := LaneSet{loops: []lane{loopLane(f)}, workers: workerLanes(f), limits: resourceLanes(f), inside: true}
	s, snap := f.Scenario, &f.Snapshot
	for i := range set.workers {
		set.workers[i].unused = !s.Uses(engine.Pool)
	}
	if s.Uses(engine.Threadpool) {
		set.limits = append(set.limits, queueLane("libuv", engine.QueueThreadpool, &snap.Threadpool, processesIn(f)*s.IO.Threads))
	}
	// Without a limit, it says little that a resource's lane does not.
	if s.Uses(engine.IO) && (s.IO.Concurrency > 0 || len(snap.Resources) == 0) {
		set.limits = append(set.limits, queueLane("I/O", engine.QueueIO, &snap.IO, processesIn(f)*s.IO.Concurrency))
	}
	if s.Uses(engine.Spawn) {
		set.limits = append(set.limits, lane{
			Lane: engine.Lane{Kind: engine.LaneSpawned}, name: "new", figure: span{strconv.Itoa(snap.Spawned), canvas.Blue}, state: dim("spawned"), counted: true,
		})
	}
	return set.inCluster(f)
}

// Rows is how many the lanes need at least.
func (s LaneSet) Rows() int { return len(s.loops) + len(s.workers) + len(s.limits) }

// WatchedLanes are a real process's.
func WatchedLanes(f *feed.Frame) LaneSet {
	loop, w := loopLane(f), f.Watched
	if !blocked(f) { // its phase cannot be seen
		loop.state = dim("idle")
		if f.Latest.Loop > 0.1 {
			loop.state = span{"busy", canvas.Accent}
		}
	}
	set := LaneSet{loops: []lane{loop}, workers: workerLanes(f), limits: resourceLanes(f), note: dim(fmt.Sprintf("Node %s · pid %d", w.Node, w.PID))}
	switch {
	case w.PID == 0:
		set.absent = "waiting for a Node process"
	case w.ByLoop:
		set.note = span{"Atomics.wait reads as busy", canvas.Warn}
	}
	return set.inCluster(f)
}

func busyFigure(share float64) span { return span{format.Percent(share), loadInk(share)} }

func loopLane(f *feed.Frame) lane {
	loop := &f.Snapshot.Loop
	l := lane{name: "loop", figure: busyFigure(f.Latest.Figures.LoopUtilization), state: span{loop.Phase.String(), canvas.Accent}, detail: requestName(f, loop.Request)}
	if loop.Idle {
		l.state = dim("idle")
	} else if blocked(f) {
		l.state = span{"BLOCKED", canvas.Alarm}
	}
	return l
}

func workerLanes(f *feed.Frame) []lane {
	var lanes []lane
	for i, w := range f.Snapshot.Workers {
		if w.State == engine.WorkerStopped && w.ID > f.Scenario.Pool.Size {
			continue
		}
		looks := workerLooks[w.State]
		l := lane{
			Lane: engine.Lane{Kind: engine.LaneWorker, Index: w.ID}, name: "w" + strconv.Itoa(w.ID), figure: busyFigure(0),
			state: span{w.State.String(), looks.ink}, glyph: looks.glyph, detail: requestName(f, w.Request),
		}
		if w.Retiring {
			l.state = span{"retiring", canvas.Warn}
		}
		if w.Holding > 1 {
			l.detail = fmt.Sprintf("%d× %s", w.Holding, l.detail)
		}
		if measured := f.Latest.Figures.Workers; i < len(measured) {
			l.figure = busyFigure(measured[i].Utilization)
		}
		lanes = append(lanes, l)
	}
	return lanes
}

func resourceLanes(f *feed.Frame) []lane {
	var lanes []lane
	for i := range f.Snapshot.Resources {
		r := &f.Snapshot.Resources[i]
		lanes = append(lanes, queueLane(r.Name, engine.ResourceQueue(i), &r.QueueState, processesIn(f)*r.Size))
	}
	return lanes
}

// queueLane is for the places that a queue waits for. A size of 0 is no limit.
func queueLane(name string, q engine.Queue, stage *engine.QueueState, size int) lane {
	l := lane{
		Lane: engine.Lane{Kind: engine.LaneQueue, Index: int(q)}, name: name, counted: size == 0,
		figure: span{format.Number(float64(stage.Running)), canvas.Blue}, state: dim("open"),
	}
	if size > 0 {
		l.figure, l.state = span{fmt.Sprintf("%d/%d", stage.Running, size), loadInk(float64(stage.Running) / float64(size))}, dim("no queue")
	}
	l.noteWaiting(stage)
	return l
}

func (l *lane) noteWaiting(stage *engine.QueueState) {
	if waiting := stage.Len(); waiting > 0 {
		l.state = span{format.Number(float64(waiting)) + " waiting", canvas.Bad}
		if oldest := slices.Max(stage.Oldest[:]); oldest > 0 {
			l.detail = "oldest " + format.Duration(oldest)
		}
	}
}
