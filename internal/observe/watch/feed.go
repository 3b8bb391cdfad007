package watch

import (
	"cmp"
	"errors"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

var _ feed.Feed = (*Session)(nil)

const (
	// announced is how long a block must last for there to be time to read of it.
	announced = 250 * time.Millisecond
	// overdue is how long a command may take to start Node before that is news.
	overdue = 3 * time.Second
	// slowStart is how much of a server's life may go unreported without a word.
	slowStart = 2 * time.Second

	silent = "No Node process has reported. The command must start one itself, not through a daemon or a service manager."
)

// Frame implements [feed.Feed].
func (s *Session) Frame() *feed.Frame {
	var f feed.Frame
	if s.paused == nil {
		f = s.frame()
	} else {
		f = *s.paused
	}
	select {
	case <-s.Done():
		f.Ended = true
	default:
	}
	return &f
}

func (s *Session) frame() feed.Frame {
	output := s.Output()
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.account
	names := a.tasks.names(routes.Hide)
	f := feed.Frame{
		Scenario: s.scenario, Source: feed.Watch, Machine: machine(), Speed: 1,
		Caption: s.caption(), Caveat: s.caveat(), Process: a.process, Snapshot: a.snapshot(), History: a.history, Ongoing: a.ongoing,
		Watched: &feed.Watched{
			PID: a.latest.PID, Node: a.latest.Node, Profiled: s.options.Profile, ByLoop: a.lanes.byLoop(),
			Open: a.open(), Heap: a.heap, HeapLimit: a.survey.HeapLimit, Output: output, Routes: names,
			SocketWait: a.timeline != nil, Sampled: s.options.Profile, Stalls: withNames(a.culprits.last, names), Hotspots: a.culprits.shown,
		},
	}
	f.Snapshot.Pending = s.pending()
	if f.Caption != "" && f.Snapshot.Pending {
		f.Caption += " The change waits for the loop."
	}
	f.Latest.Advice = s.adviser.among(f.Latest.Advice)
	return f
}

// caption names who is blocking. Only a profile knows that for certain.
func (s *Session) caption() string {
	a := withMost(s.account.cluster, (*account).lag)
	if a.loop.Lag <= announced {
		return ""
	}
	blocker, held, others := a.blocker(), format.Duration(a.loop.Lag), "every other request waits."
	all := "every request waits."
	if a.several() {
		all, others = "its requests wait.", "its other requests wait."
	}
	holder := ownerName(a.tasks.names(routes.Hide), a.holder)
	var text string
	switch {
	case blocker.Name != "":
		text = cmp.Or(blocker.Task, "Background work") + " has held the loop for " + held + ", in " + blocker.Describe() + "."
	case holder == "":
		text = "The loop has been held for " + held + ": " + all
	case s.options.Profile:
		text = holder + " has held the loop for " + held + ": " + others
	default:
		text = "The loop has been held for " + held + ", since " + holder + " began."
	}
	return "■ " + a.about(text)
}

func (s *Session) caveat() string {
	switch {
	case s.Ending():
		return "Waiting for the command to end."
	case s.refusal != "":
		return s.refusal
	case s.servers == 0 && time.Since(s.started) > overdue && len(s.knownObstacles()) > 0:
		return s.knownObstacles()[0]
	case s.followed != nil && s.followed.gone:
		return "The Node process has ended, but the command has not."
	}
	return s.otherPrograms()
}

func (s *Session) otherPrograms() string {
	if s.leftOut == 0 {
		return ""
	}
	return "The figures leave out " + format.Count(s.leftOut, "request") + " to other programs of the command."
}

// Do implements [feed.Feed]. A pause holds the picture, not the process.
func (s *Session) Do(action feed.Action) error {
	switch {
	case action == feed.Pause && s.paused == nil:
		s.paused = new(s.frame())
		s.paused.Paused, s.paused.Caption = true, "The picture is paused. The process runs on, and is still measured."
	case action == feed.Pause:
		s.paused = nil
	case action == feed.Reset:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.account.reset()
	default:
		return errors.New("a watched process runs in real time")
	}
	return nil
}

// measured is the report without the advice that takes a model.
func (s *Session) measured() (rep *report.Report, collectorToBlame bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.account
	doubt := routes.Hide
	if s.Ending() {
		doubt = routes.Keep
	}
	names := a.tasks.names(doubt)
	rep = &report.Report{
		Version: report.Version, Name: s.scenario.Name, Clock: feed.Watch, Machine: machine(), Figures: a.figures(names),
		Notes: []string{}, Settings: map[string]any{}, Process: new(a.usage),
		Stalls: withNames(a.culprits.longest, names), Hotspots: a.culprits.whole.hotspots(names, reportedPerTask, reportedHotspots),
	}
	rep.Advice, collectorToBlame = a.advice(names, rep.Lag.P99, s.options.Profile)
	note := func(applies bool, text string) {
		if applies {
			rep.Notes = append(rep.Notes, text)
		}
	}
	lost := s.garbled
	for _, each := range a.accounts {
		lost += each.latest.Dropped
	}
	rep.Notes = append(rep.Notes, s.knownObstacles()...)
	note(s.leftOut > 0, s.otherPrograms())
	note(a.latest.Listened.d() > slowStart, "The figures begin when the process began to listen, "+format.Duration(a.latest.Listened.d())+" after it started.")
	if p := s.followed; p != nil {
		note(p.suspensions.total > 0, "The whole process stood still for "+format.Duration(p.suspensions.total.d())+", as when it is stopped or the machine sleeps. Only Node's own reading counts that time.")
	}
	note(rep.Requests.Offered > 0 && a.timeline == nil, "Latency counts from when Node read a request. While the loop is held, clients also wait in their sockets, for as long as the lag.")
	note(rep.Requests.Offered > 0 && a.timeline != nil, "Latency includes an estimate of the time that a request sat in its socket while the loop was held. That counts as waiting for the loop.")
	rep.Notes = append(rep.Notes, a.profileNotes()...)
	note(a.lanes.byLoop(), "Workers' utilisation is that of their loops, which counts Atomics.wait as work: an idle Piscina worker reads as busy.")
	note(s.options.Profile && s.followed != nil && !a.latest.Sampled, "No function is named. That takes Node's inspector, and a process that runs without --cpu-prof or V8's coverage.")
	note(lost > 0, "The figures lack "+format.Count(lost, "message")+" from the probe.")
	if s.whyGarbled != nil {
		rep.Notes = append(rep.Notes, "A message from the probe was refused: "+plain(s.whyGarbled.Error())+".")
	}
	return rep, collectorToBlame
}
