package record

import (
	"errors"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const slowest, fastest = 1.0 / 16, 64

var errReadOnly = errors.New("a recording cannot be changed")

// A Player is the feed of a recording. It pauses at the end.
type Player struct {
	*Recording
	at      time.Duration
	speed   float64
	paused  bool
	segment int
	frames  []timedFrame // of that segment
	err     error        // that ends the replay
}

// Play starts at the beginning.
func (r *Recording) Play() (*Player, error) {
	frames, _, err := r.decode(0)
	return &Player{Recording: r, speed: 1, frames: frames}, err
}

// Advance implements [feed.Feed].
func (p *Player) Advance(elapsed time.Duration) {
	if !p.paused {
		p.Seek(p.at + time.Duration(float64(elapsed)*p.speed))
		p.paused = p.at == p.length
	}
}

// Seek goes to the nearest instant that was recorded.
func (p *Player) Seek(to time.Duration) {
	p.at = min(max(to, 0), p.length)
	i := latest(len(p.segments), func(i int) bool { return p.segments[i].at > p.at })
	if i == p.segment || p.err != nil {
		return
	}
	var frames []timedFrame
	frames, _, p.err = p.decode(i)
	if p.err == nil {
		p.segment, p.frames = i, frames
	}
}

// latest is the last of n things in time order that is not ahead, or the first.
func latest(n int, ahead func(int) bool) int { return max(0, sort.Search(n, ahead)-1) }

// Frame implements [feed.Feed].
func (p *Player) Frame() *feed.Frame {
	f := *p.frames[latest(len(p.frames), func(i int) bool { return p.frames[i].at > p.at })].frame
	f.Paused, f.Speed, f.Ended = p.paused, p.speed, p.err != nil
	f.Replay = &feed.Replay{At: p.at, Length: p.length, Changes: p.changes, Breakdowns: p.breakdowns}
	return &f
}

// Set implements [feed.Feed], and always fails.
func (*Player) Set(*scenario.Scenario) error { return errReadOnly }

// Do implements [feed.Feed].
func (p *Player) Do(action feed.Action) error {
	switch action {
	case feed.Pause:
		p.paused = !p.paused
		if !p.paused && p.at == p.length {
			p.Seek(0)
		}
	case feed.Faster:
		p.speed = min(p.speed*2, fastest)
	case feed.Slower:
		p.speed = max(p.speed/2, slowest)
	case feed.Step:
		p.paused = true
		p.Seek(p.at + feed.Beat)
	case feed.Reset, feed.Repeat, feed.Climb:
		return errReadOnly
	}
	return nil
}

// Close implements [feed.Feed]. The file is its opener's to close.
func (p *Player) Close() error { return p.err }
