package watch

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

const (
	// hindsight is how long a profile's stretch is left open to revision. A wait for a
	// connection, and a worker's call, are told only when they end.
	hindsight = time.Second
	// maxPastBeats is twice what a probe sends in that time.
	maxPastBeats = int(2 * (hindsight + feed.Beat) / engine.LagInterval)
)

// An activity is what an account needs to say what each thread did.
type activity struct {
	beats   []pastBeat   // those since the cluster's last stretch, and the one before
	workers []feed.Point // how busy each was, for each of the dashboard's beats
}

// A pastBeat is a heartbeat on the account's clock.
type pastBeat struct{ due, ran, idle time.Duration }

func (v *activity) addBeat(b pastBeat) { v.beats = keepLast(append(v.beats, b), maxPastBeats) }

func (v *activity) addWorkers(at time.Duration, shares []float32) {
	v.workers = keepLast(append(v.workers, feed.Point{At: at, Workers: shares}), int(feed.Memory/feed.Beat))
}

// heard is the instant up to which the loop has told what it did.
func (v *activity) heard() time.Duration { return itemOf(v.beats, len(v.beats)-1).ran }

// trace gives the history each stretch that can no longer change, and works out the rest
// afresh. A cluster does not wait for a process that is blocked.
func (c *cluster) trace() {
	first := c.accounts[0]
	heard := first.activity.heard()
	if c.several() {
		heard = c.clock
	}
	until := heard
	if first.timeline != nil || c.several() {
		until -= hindsight
	}
	for i := range c.history.Points {
		if at := c.history.Points[i].At; at > c.settled && at <= until {
			c.history.AddStretch(c.together(c.settled, at))
			c.settled = at
		}
	}
	if withMost(c, (*account).lag).lag() > announced {
		heard = c.clock
	}
	c.ongoing = c.together(c.settled, max(heard, c.settled))
	for a := range c.serving {
		if a.lag() > announced {
			c.ongoing.Stalls = append(c.ongoing.Stalls, feed.Stall{From: a.now - a.lag(), To: a.now, Process: a.index})
		}
	}
}

func (a *account) lag() time.Duration { return a.loop.Lag }

// together is a stretch of every process's lanes.
func (c *cluster) together(from, to time.Duration) feed.Stretch {
	all := feed.Stretch{From: from, To: to, Whole: true}
	for _, a := range c.accounts {
		own := a.stretch(from, min(max(a.activity.heard(), from), to))
		if a.lag() > announced && own.To < min(a.now, to) {
			a.addBlock(&own, min(a.now, to))
		}
		for _, track := range own.Tracks {
			track.Lane.Process = a.index
			all.Tracks = append(all.Tracks, track)
		}
		all.Stalls, all.Whole = append(all.Stalls, own.Stalls...), all.Whole && own.Whole
	}
	slices.SortStableFunc(all.Tracks, func(a, b feed.Track) int { return cmp.Compare(a.Lane.Kind, b.Lane.Kind) })
	slices.SortStableFunc(all.Stalls, func(a, b feed.Stall) int { return cmp.Compare(a.To, b.To) })
	return all
}

// addBlock extends a stretch with the block that the loop is in.
func (a *account) addBlock(s *feed.Stretch, to time.Duration) {
	block := feed.Span{From: s.To, To: to, State: engine.Running, Task: engine.NoTask, Level: 1, Continued: a.activity.heard() < s.From}
	if a.timeline != nil {
		block.Task = int16(a.holder)
	}
	if len(s.Tracks) == 0 || s.Tracks[0].Lane.Kind != engine.LaneLoop {
		s.Tracks = slices.Insert(s.Tracks, 0, feed.Track{})
	}
	s.Tracks[0].Spans = append(s.Tracks[0].Spans, block)
	s.To, s.Whole = to, false
}

func (a *account) stretch(from, to time.Duration) feed.Stretch {
	s := feed.Stretch{From: from, To: to}
	if a.timeline != nil {
		tracer := new(feed.Tracer)
		tracer.Cut(from)
		a.timeline.Trace(tracer, from, to)
		s = tracer.Cut(to)
		s.Tracks = append(s.Tracks, a.workerTracks(from, to)...)
		for _, t := range s.Tracks {
			if len(t.Spans) > 0 && t.Lane.Kind == engine.LaneLoop {
				t.Spans[0].Continued = a.goesOn(&t.Spans[0])
			}
		}
	} else if spans := a.activity.loopSpans(from, to); spans != nil {
		s.Tracks = []feed.Track{{Spans: spans}}
	}
	for _, b := range a.activity.beats {
		if b.ran > from && b.ran <= to && b.ran-b.due >= feed.LeastStall {
			s.Stalls = append(s.Stalls, feed.Stall{From: b.due, To: b.ran, Process: a.index})
		}
	}
	return s
}

// goesOn reports whether a stretch's first span on the loop is more of the last one's last.
func (a *account) goesOn(first *feed.Span) bool {
	for _, t := range itemOf(a.history.Activity, len(a.history.Activity)-1).Tracks {
		if t.Lane == (engine.Lane{Kind: engine.LaneLoop, Process: a.index}) && len(t.Spans) > 0 {
			last := t.Spans[len(t.Spans)-1]
			return last.State == first.State && last.Task == first.Task
		}
	}
	return false
}

// workerTracks have each beat's totals, which is all that is known of a thread.
func (a *account) workerTracks(from, to time.Duration) []feed.Track {
	tracks := make([]feed.Track, len(a.lanes))
	points := a.activity.workers
	for i := range points {
		if points[i].At <= from || from >= to {
			continue
		}
		s := feed.Span{From: from, To: min(points[i].At, to), State: engine.Running, Blurred: true}
		s.Task = int16(a.timeline.WorkersTask(s.From, s.To))
		for w, busy := range points[i].Workers[:min(len(tracks), len(points[i].Workers))] {
			s.Level = busy
			tracks[w] = feed.Track{Lane: engine.Lane{Kind: engine.LaneWorker, Index: w + 1}, Spans: append(tracks[w].Spans, s)}
		}
		from = s.To
	}
	return slices.DeleteFunc(tracks, func(t feed.Track) bool { return t.Spans == nil })
}

// loopSpans are what heartbeats alone tell: how busy the loop was from each to the next,
// and that it was held while one was late.
func (v *activity) loopSpans(from, to time.Duration) (spans []feed.Span) {
	add := func(s feed.Span) {
		s.Continued, s.From, s.To = s.From < from, max(s.From, from), min(s.To, to)
		s.State, s.Task = engine.Running, engine.NoTask
		if s.From < s.To {
			spans = append(spans, s)
		}
	}
	for i := 1; i < len(v.beats); i++ {
		before, b := v.beats[i-1], v.beats[i]
		busy := max(b.ran-before.ran-(b.idle-before.idle), 0)
		held := b.ran
		if busy >= feed.LeastStall && b.ran-b.due >= feed.LeastStall {
			held -= min(busy, b.ran-before.ran)
			busy = 0
		}
		add(feed.Span{From: before.ran, To: held, Level: min(float32(busy)/float32(cmp.Or(held-before.ran, 1)), 1), Blurred: true})
		add(feed.Span{From: held, To: b.ran, Level: 1})
	}
	return spans
}
