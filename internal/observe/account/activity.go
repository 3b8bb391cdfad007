package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

const (
	// hindsight is how long a stretch is left open to revision. A wait for a
	// connection, and a worker's call, are told only when they end.
	hindsight = time.Second
	// maxPastBeats is twice what a probe sends in that time.
	maxPastBeats = int(2 * (hindsight + feed.Beat) / engine.LagInterval)
)

// An activity is what a process needs to say what each thread did.
type activity struct {
	beats   []pastBeat   // those since the service's last stretch, and the one before
	workers []feed.Point // how busy each was, for each of the dashboard's beats
}

// A pastBeat is a heartbeat on the service's clock.
type pastBeat struct{ due, ran, idle time.Duration }

func (v *activity) addBeat(b pastBeat) { v.beats = keepLast(append(v.beats, b), maxPastBeats) }

func (v *activity) addWorkers(at time.Duration, shares []float32) {
	v.workers = keepLast(append(v.workers, feed.Point{At: at, Workers: shares}), int(feed.Memory/feed.Beat))
}

// heard is the instant up to which the loop has told what it did.
func (v *activity) heard() time.Duration { return itemOf(v.beats, len(v.beats)-1).ran }

// heard is the instant up to which the service can be drawn. A cluster does not wait for a process that is blocked.
func (s *service) heard() time.Duration {
	if s.several() {
		return s.clock
	}
	return s.processes[0].activity.heard()
}

// trace gives the history each stretch that can no longer change.
func (s *service) trace() {
	until := s.heard() - hindsight
	for i := range s.history.Points {
		if at := s.history.Points[i].At; at > s.settled && at <= until {
			s.history.AddStretch(s.together(s.settled, at))
			s.settled = at
		}
	}
	s.ongoing = nil
}

// latestStretch is the rest. It is worked out afresh after each beat, but only if a frame is asked for.
func (s *service) latestStretch() feed.Stretch {
	if s.ongoing != nil {
		return *s.ongoing
	}
	heard := s.heard()
	if withMost(s, (*process).lag).lag() > announced {
		heard = s.clock
	}
	s.ongoing = new(s.together(s.settled, max(min(heard, s.history.Latest.At), s.settled)))
	for p := range s.serving {
		if p.lag() > announced {
			s.ongoing.Stalls = append(s.ongoing.Stalls, feed.Stall{From: p.now - p.lag(), To: p.now, Process: p.index})
		}
	}
	return *s.ongoing
}

func (p *process) lag() time.Duration { return p.loop.Lag }

// together is a stretch of every process's lanes.
func (s *service) together(from, to time.Duration) feed.Stretch {
	all := feed.Stretch{From: from, To: to, Whole: true}
	if s.options.Undrawn {
		return all
	}
	for _, p := range s.processes {
		own := p.stretch(from, min(max(p.activity.heard(), from), to))
		if p.lag() > announced && own.To < min(p.now, to) {
			p.addBlock(&own, min(p.now, to))
		}
		for _, track := range own.Tracks {
			track.Lane.Process = p.index
			all.Tracks = append(all.Tracks, track)
		}
		all.Stalls, all.Whole = append(all.Stalls, own.Stalls...), all.Whole && own.Whole
	}
	slices.SortStableFunc(all.Tracks, func(a, b feed.Track) int { return cmp.Compare(a.Lane.Kind, b.Lane.Kind) })
	slices.SortStableFunc(all.Stalls, func(a, b feed.Stall) int { return cmp.Compare(a.To, b.To) })
	return all
}

// addBlock extends a stretch with the block that the loop is in.
func (p *process) addBlock(s *feed.Stretch, to time.Duration) {
	block := feed.Span{From: s.To, To: to, State: engine.Running, Task: engine.NoTask, Level: 1, Continued: p.activity.heard() < s.From}
	if task, sure := p.peer.timeline.Holder(); sure {
		block.Task = int16(task)
	}
	if len(s.Tracks) == 0 || s.Tracks[0].Lane.Kind != engine.LaneLoop {
		s.Tracks = slices.Insert(s.Tracks, 0, feed.Track{})
	}
	s.Tracks[0].Spans = append(s.Tracks[0].Spans, block)
	s.To, s.Whole = to, false
}

func (p *process) stretch(from, to time.Duration) feed.Stretch {
	tracer, line := new(feed.Tracer), p.peer.timeline
	tracer.Cut(from)
	line.Trace(tracer, from, to)
	s := tracer.Cut(to)
	isLoop := func(t feed.Track) bool { return t.Lane.Kind == engine.LaneLoop }
	if line.Unfollowed(from, to) {
		s.Tracks = slices.DeleteFunc(s.Tracks, isLoop)
		if spans := p.activity.loopSpans(from, to); spans != nil {
			for i, span := range spans {
				if task, took := line.Busiest(span.From, span.To); float32(took) > span.Level*float32(span.Length())/2 {
					spans[i].Task = int16(task)
				}
			}
			s.Tracks = slices.Insert(s.Tracks, 0, feed.Track{Spans: spans})
		}
	} else if i := slices.IndexFunc(s.Tracks, isLoop); i >= 0 && len(s.Tracks[i].Spans) > 0 {
		first := &s.Tracks[i].Spans[0]
		first.Continued = p.goesOn(first)
	}
	s.Tracks = append(s.Tracks, p.workerTracks(from, to)...)
	for _, b := range p.activity.beats {
		if b.ran > from && b.ran <= to && b.ran-b.due >= feed.LeastStall {
			s.Stalls = append(s.Stalls, feed.Stall{From: b.due, To: b.ran, Process: p.index})
		}
	}
	return s
}

// goesOn reports whether a stretch's first span on the loop is more of the last one's last.
func (p *process) goesOn(first *feed.Span) bool {
	for _, t := range itemOf(p.service.history.Activity, len(p.service.history.Activity)-1).Tracks {
		if t.Lane == (engine.Lane{Kind: engine.LaneLoop, Process: p.index}) && len(t.Spans) > 0 {
			last := t.Spans[len(t.Spans)-1]
			return last.State == first.State && last.Task == first.Task
		}
	}
	return false
}

// workerTracks have each beat's totals, which is all that is known of a thread.
func (p *process) workerTracks(from, to time.Duration) []feed.Track {
	tracks := make([]feed.Track, len(p.lanes))
	points := p.activity.workers
	for i := range points {
		if points[i].At <= from || from >= to {
			continue
		}
		s := feed.Span{From: from, To: min(points[i].At, to), State: engine.Running, Blurred: true}
		s.Task = int16(p.peer.timeline.WorkersTask(s.From, s.To))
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
