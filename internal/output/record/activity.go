package record

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

const (
	// spanUnit is how exact the ends of a stored span are.
	spanUnit = 10 * time.Microsecond
	// spanSize is about how many bytes one takes, and trackSize a track's others.
	spanSize, trackSize = 4, 12
	// carried is how many stretches a segment repeats from the one before.
	carried = 12
)

// A stretch is a [feed.Stretch] in few bytes.
type stretch struct {
	From, To time.Duration
	Partial  bool         `json:",omitzero"` // some lanes were left out
	Tracks   []track      `json:",omitzero"`
	Stalls   []feed.Stall `json:",omitzero"`
}

// A track has a list for each field of its spans, since like compresses well beside like.
type track struct {
	Lane    engine.Lane `json:",omitzero"`
	Lengths []int64     // in spanUnits
	Kinds   []int       // the task, the state and the flags
	Levels  []int       // in hundredths
	Waiting []int       `json:",omitzero"` // if any did
}

// The parts of a kind.
const (
	continued = 1 << iota
	blurred
	perState
	perTask = 16 * perState
)

// shrink blurs s to fit in about that many bytes, and leaves out the last lanes if it must.
func shrink(s feed.Stretch, bytes int) stretch {
	const leastSpans = 3 // for each track; fewer say no more than a point does
	stored := stretch{From: s.From, To: s.To, Partial: !s.Whole, Stalls: feed.LongestStalls(s.Stalls, feed.StallsPerBeat)}
	if most := max(bytes/(trackSize+leastSpans*spanSize), 1); len(s.Tracks) > most {
		s.Tracks, stored.Partial = s.Tracks[:most], true
	}
	for _, t := range s.Fit(max((bytes-trackSize*len(s.Tracks))/spanSize, leastSpans)).Tracks {
		stored.Tracks = append(stored.Tracks, newTrack(t))
	}
	return stored
}

func newTrack(t feed.Track) track {
	stored := track{Lane: t.Lane}
	for _, s := range t.Spans {
		kind := (int(s.Task)+1)*perTask + int(s.State)*perState
		if s.Blurred {
			kind += blurred
		}
		if s.Continued {
			kind += continued
		}
		stored.Kinds = append(stored.Kinds, kind)
		stored.Lengths = append(stored.Lengths, int64(s.To/spanUnit-s.From/spanUnit))
		stored.Levels = append(stored.Levels, int(math.Ceil(100*float64(s.Level)-1e-3)))
		stored.Waiting = append(stored.Waiting, int(math.Ceil(float64(s.Waiting))))
	}
	if !slices.ContainsFunc(stored.Waiting, func(n int) bool { return n > 0 }) {
		stored.Waiting = nil
	}
	return stored
}

// expand reports false if no recorder could have written s.
func (s *stretch) expand() (feed.Stretch, bool) {
	whole := feed.Stretch{From: s.From, To: s.To, Whole: !s.Partial, Stalls: s.Stalls}
	for _, t := range s.Tracks {
		n := len(t.Lengths)
		if n == 0 || len(t.Kinds) != n || len(t.Levels) != n || t.Waiting != nil && len(t.Waiting) != n {
			return whole, false
		}
		spans, at := make([]feed.Span, n), s.From
		for i, kind := range t.Kinds {
			state := engine.LaneState(kind % perTask / perState)
			if kind < 0 || state > engine.Killed || t.Lengths[i] < 0 || t.Levels[i] < 0 {
				return whole, false
			}
			end := max(at, at.Truncate(spanUnit)+time.Duration(t.Lengths[i])*spanUnit)
			spans[i] = feed.Span{
				From: at, To: end, Level: float32(t.Levels[i]) / 100, Task: int16(kind/perTask - 1), State: state,
				Blurred: kind&blurred != 0, Continued: kind&continued != 0,
			}
			if t.Waiting != nil {
				spans[i].Waiting = float32(t.Waiting[i])
			}
			at = end
		}
		spans[n-1].To = max(s.To, spans[n-1].From)
		whole.Tracks = append(whole.Tracks, feed.Track{Lane: t.Lane, Spans: spans})
	}
	return whole, !slices.ContainsFunc(s.Stalls, func(stall feed.Stall) bool { return stall.Length() <= 0 || stall.Process < 0 })
}

// newStretches are those of f that the segment lacks. They get the bytes that all else has left.
func (r *Recorder) newStretches(f *feed.Frame) (stored []stretch) {
	fresh := f.Activity[max(len(f.Activity)-carried, 0):]
	if n := len(r.last.Activity); n > 0 {
		known := r.last.Activity[n-1].To
		fresh = f.Activity
		for len(fresh) > 0 && fresh[0].To <= known {
			fresh = fresh[1:]
		}
	}
	// Spending a part of what is saved keeps the detail even.
	bytes := r.all.saved(r.at) / max(8, len(fresh))
	for _, s := range fresh {
		stored = append(stored, shrink(s, bytes))
	}
	return stored
}

// sizeOf is about how many bytes stretches take.
func sizeOf(stretches []stretch) (bytes int) {
	for i := range stretches {
		for _, t := range stretches[i].Tracks {
			bytes += trackSize + spanSize*len(t.Kinds)
		}
	}
	return bytes
}

// addStretches reports false if one is not sound.
func addStretches(f *feed.Frame, stored []stretch) bool {
	if len(f.Points) == 0 { // the figures were reset
		f.Activity = nil
	}
	for i := range stored {
		s, ok := stored[i].expand()
		if !ok {
			return false
		}
		f.AddStretch(s)
	}
	return true
}
