// Package feed is what the dashboard reads: a series of immutable frames, and a
// way to send changes back.
package feed

import (
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// Beat is how often figures are taken, on the run's clock.
	Beat = 250 * time.Millisecond
	// span is how far back the figures reach, unless a knob changed since.
	span = 10 * time.Second
	// settle is the shortest span, and the one that timelines are smoothed over.
	settle = 2 * time.Second
	// Memory is how far back the timelines reach.
	Memory = 60 * time.Second
)

// A Feed supplies the dashboard. None of its methods waits for a blocked loop,
// and it is not safe for concurrent use. The errors of Set and Do are sentences
// for the user, and leave the feed as it was.
type Feed interface {
	// Advance tells the feed how much real time has passed.
	Advance(elapsed time.Duration)
	Frame() *Frame
	// Set changes the settings. s has the same tasks as the frame's scenario.
	Set(s *scenario.Scenario) error
	Do(Action) error
	Close() error
	// Report is the account of the run so far. Requests that are still open count
	// only once the feed is closed.
	Report() *report.Report
}

// A Tap is shown frames as they go by. Its error is news for the user, and does
// not end the run.
type Tap func(Feed, *Frame) error

// Served is the Source of a live run whose requests come over HTTP.
const Served = "serve"

// An Action is something other than a knob that the user asks of a feed.
type Action int

// The actions.
const (
	Pause Action = iota // or resume
	Reset               // forget the figures so far
	Faster
	Slower
	Step   // to the loop's next phase
	Repeat // the requests that a real service has just had
	Climb  // until it misses its SLO, or stop
)

// A Frame is everything on the screen at one instant. Nothing in it changes
// once it is made.
//
// Recordings hold frames as JSON, so a field may be added, here or in any type
// below, but renaming or removing one takes a new version of their format.
type Frame struct {
	Scenario *scenario.Scenario `json:"-"`
	Source   string             // the clock, or Served, or Watch
	Machine  report.Machine
	Speed    float64
	Paused   bool
	Ended    bool   // there is no more to show; a deadlock stays to be seen
	Caption  string // from the scenario's latest step
	Caveat   string // what the user must know to trust the figures
	Crowded  bool   `json:"-"` // the caveat is that other programs took the cores
	Process  Process

	Snapshot engine.Snapshot
	Queues   []engine.CallbackQueue // only while stepping
	Watched  *Watched               `json:",omitempty"`
	Detail   *Detail                `json:"-"` // of a real service, once there is any; a recording has its own form of it
	Replay   *Replay                `json:"-"`
	Ongoing  Stretch                `json:"-"` // what the lanes have done since the history's last
	Focused  int                    `json:"-"` // the ID of the process that it is about, or 0; see [Frame.Focus]
	History
}

// Tasks names the tasks by their index, which a run keeps from start to end.
func (f *Frame) Tasks() (names []string) {
	switch {
	case f.Watched == nil:
		for i := range f.Scenario.Tasks {
			names = append(names, f.Scenario.Tasks[i].Name)
		}
		return names
	case f.Watched.Routes == nil: // an older recording
		return slices.Sorted(maps.Keys(f.Latest.Figures.Tasks))
	}
	return f.Watched.Routes
}

// Replay is where a frame stands in its recording.
type Replay struct {
	At, Length time.Duration
	Changes    []time.Duration // when each was made, in order
	Breakdowns bool            // the tuneloop that made it kept them
}

// A Measurement is what one beat measured.
type Measurement struct {
	Point
	Figures stats.Figures
	Shape   stats.Shape
	Details []stats.ProcessDetail `json:",omitempty"` // of each process, if there are several
	Advice  []report.Advice
	Slowest []Waterfall    `json:",omitempty"` // a recent request of each task, the slowest first
	Events  []engine.Event // the latest few since the beat before
}

// A Point is one beat of the timelines and lanes.
type Point struct {
	At time.Duration
	stats.Pulse
	Bands  stats.Bands `json:",omitempty"` // of this beat's lag; an older recording has none
	Queued int
	// The share of the beat that each was busy.
	Loop, Threadpool float32
	Workers          []float32
	Restarted        []int // the IDs of workers that died
	Spawned, IO      int   // in progress

	Loops  []float32 `json:",omitempty"` // each process's share, if there are several
	Killed []int     `json:",omitempty"` // the IDs of those that have yet to restart
}
