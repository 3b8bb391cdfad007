package watch

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/probe/probetest"
	"github.com/tuneloop/tuneloop/internal/output/record"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const ms = time.Millisecond

// nothing is a source that a session is never started on.
type nothing struct {
	Source
	output []string
}

func (*nothing) Name() string        { return "node" }
func (*nothing) Obstacles() []string { return nil }
func (*nothing) Ending() bool        { return false }
func (n *nothing) Output() []string  { return n.output }

// puppet is a server that says only what a test has it say.
func (s *Session) puppet(pid int) *probetest.Puppet {
	peer := s.book.Open(pid, 2, 0)
	p := probetest.New(pid, func(m *probe.Message) { s.receive(new(link), peer, m) })
	p.Listen(probe.Program{})
	return p
}

func withPuppet(t *testing.T) (*Session, *probetest.Puppet) {
	s, err := New(new(nothing), Options{})
	check.Must(t, err)
	return s, s.puppet(7)
}

func TestPauseAndResetLeaveTheReportWhole(t *testing.T) {
	s, p := withPuppet(t)
	longest := func() time.Duration { return s.Frame().Latest.Figures.Lag.Max.Duration().Round(100 * ms) }
	p.Idle(time.Second)
	check.Must(t, s.Do(feed.Pause))
	p.Hold(probe.Nobody, time.Second)
	p.Idle(time.Second)
	check.Equal(t, "the paused time", s.Frame().Snapshot.Now, time.Second)
	check.Must(t, s.Do(feed.Pause))
	check.Equal(t, "max", longest(), time.Second)
	check.Must(t, s.Do(feed.Reset))
	p.Idle(time.Second)
	check.Equal(t, "max after a reset", longest(), 0)
	check.Equal(t, "the report's max", s.Report().Lag.Max.Duration().Round(100*ms), time.Second)

	check.Contains(t, fmt.Sprint(s.Do(feed.Faster)), "real time")
}

func TestARecordingHasTheFramesAcrossARestart(t *testing.T) {
	source := new(nothing)
	s, err := New(source, Options{})
	check.Must(t, err)
	var file bytes.Buffer
	recorder, err := record.NewRecorder(&file)
	check.Must(t, err)
	for _, pid := range []int{7, 8} {
		p := s.puppet(pid)
		p.Next.Threads, p.Next.Survey = []probe.Thread{{ID: 2, Busy: 9000}}, &probe.Survey{Heap: 1e7, OldLimit: 4e9, RSS: 9e7}
		for range 8 {
			source.output = append(source.output, fmt.Sprint("a line from ", pid))
			p.Answer("GET /", 200, 0)
			p.Idle(feed.Beat)
			check.Must(t, recorder.Add(s, s.Frame()))
		}
		if pid == 7 {
			s.book.Part(s.book.Followed())
		}
	}
	check.Must(t, recorder.End(s.Report()))

	recording, err := record.Open(bytes.NewReader(file.Bytes()))
	check.Must(t, err)
	check.Equal(t, "length", recording.Length(), 16*feed.Beat)
	check.Equal(t, "report", recording.Report().Text(), s.Report().Text())
	var last *feed.Frame
	check.Must(t, recording.Frames(func(f *feed.Frame) { last = f }))
	want := s.Frame()
	check.Equal(t, "watched", last.Watched, want.Watched)
	check.Equal(t, "snapshot", last.Snapshot, want.Snapshot)
	check.Equal(t, "points", last.Points, want.Points)
	check.Equal(t, "routes", last.Latest.Figures.Tasks, want.Latest.Figures.Tasks)
}

func TestAChangeIsNotBlamedForTheBlockThatItWaitedFor(t *testing.T) {
	s, p := withPuppet(t)
	p.Next.Live = &probe.Live{Knobs: map[string]any{"resource.pg.size": 2.0}}
	p.Idle(3 * time.Second)
	p.Hold(probe.Nobody, time.Second)
	to, err := s.Frame().Scenario.With(scenario.Setting{Key: "resource.pg.size", Value: "3"})
	check.Must(t, err)
	check.Must(t, s.Set(to))
	p.Hold(probe.Nobody, 5*time.Second)
	p.Next.Live = &probe.Live{Applied: 1, Knobs: map[string]any{"resource.pg.size": 3.0}}
	p.Idle(7 * time.Second)

	frame := s.Frame()
	change := frame.LastChange()
	check.Equal(t, "when it took effect", change.At.Round(100*ms), 9*time.Second)
	if frame.Outcome().Text != "" || !change.After.Measured {
		t.Errorf("lag p99 was %v, and is %v", change.Before.Lag, change.After.Lag)
	}
}

func TestAMessageThatIsRefusedLeavesItsCause(t *testing.T) {
	s, _ := withPuppet(t)
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.WriteString(theirs, `{"now":-1}`+"\n")
		_ = theirs.Close()
	}()
	s.read(&link{conn: ours, changed: make(chan struct{})}, s.book.Peers()[0])
	check.Contains(t, s.Report().Text(), "-1 is not a time")
}

func TestASettingThatNoProcessCouldTakeIsRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"slo.lag_p99":        "KEY=VALUE",
		"slo.lag_p9=5ms":     "slo.lag_p99",
		"resource.pg.size=0": "from 1 to",
		"io.threads=8":       "cannot act on a real process",
	} {
		_, err := New(new(nothing), Options{Set: []string{setting}})
		check.Contains(t, fmt.Sprint(err), "--set ", want)
	}
	_, err := New(new(nothing), Options{ReadOnly: true, Set: []string{"slo.lag_p99=5ms", "pool.size=2"}})
	check.Contains(t, fmt.Sprint(err), "pool.size: knobs cannot act under --read-only")
}
