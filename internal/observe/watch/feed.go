package watch

import (
	"cmp"
	"errors"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
)

var _ feed.Feed = (*Session)(nil)

// overdue is how long a source may take to reach a server before its obstacles are news.
const overdue = 3 * time.Second

// Frame implements [feed.Feed].
func (s *Session) Frame() *feed.Frame {
	ended := isClosed(s.done)
	var f feed.Frame
	if s.paused == nil {
		f = s.frame()
	} else {
		f = *s.paused
	}
	f.Ended = ended
	return &f
}

func (s *Session) frame() feed.Frame {
	output, obstacles := s.source.Output(), s.source.Obstacles()
	s.mu.Lock()
	defer s.mu.Unlock()
	f := *s.book.Frame()
	f.Scenario, f.Watched.Output, f.Snapshot.Pending = s.scenario, output, s.pending()
	switch {
	case s.source.Ending() && !s.options.IsAttached:
		f.Caveat = "Waiting for the command to end."
	case s.request.refusal != "":
		f.Caveat = s.request.refusal
	case !s.book.Serving() && time.Since(s.started) > overdue && len(obstacles) > 0:
		f.Caveat = obstacles[0]
	case s.traffic.sender != nil:
		f.Caveat = cmp.Or(append(s.traffic.sender.Doubts(), f.Caveat)...)
	}
	if f.Caption != "" && f.Snapshot.Pending {
		f.Caption += " The change waits for the loop."
	}
	f.Latest.Advice, f.Watched.Summary, f.Watched.Undone = s.adviser.shown, s.adviser.summary, s.guard.news.current()
	f.Watched.Attached = s.options.IsAttached
	f.Watched.Earlier, f.Watched.Traffic = s.adviser.earlier, s.traffic.news.current()
	return f
}

// Do implements [feed.Feed]. A pause holds the picture, not the process.
func (s *Session) Do(action feed.Action) error {
	switch {
	case action == feed.Pause && s.paused == nil:
		s.paused = new(s.frame())
		s.paused.Paused, s.paused.Caption = true, "The picture is paused. The process runs on, and is still measured."
	case action == feed.Pause:
		s.paused = nil
	case action == feed.Repeat, action == feed.Climb:
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.paused = nil; action == feed.Repeat {
			return s.askToRepeat()
		}
		return s.toggleClimb()
	case action == feed.Reset:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.book.Reset()
		s.adviser.forget()
	default:
		return errors.New("a watched process runs in real time")
	}
	return nil
}
