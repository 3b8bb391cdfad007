package account

import (
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

const (
	// noticeableLag makes a stall worth naming.
	noticeableLag = stats.Millis(50 * time.Millisecond)
	// slowStart is how much of a server's life may go unreported without a word, and likewise of its idle time.
	slowStart = 2 * time.Second
	// nearlyAll is the share of requests that may be followed with no word of the rest.
	nearlyAll = 0.95
)

// Report is the account of the whole run so far, with no name and no advice.
func (b *Book) Report() (rep *report.Report) {
	s := b.service
	names := s.tasks.names(b.doubt())
	rep = &report.Report{
		Version: report.Version, Clock: feed.Watch, Machine: b.shown().peer.machine, Figures: s.figures(names), Settings: map[string]any{},
		Stalls: withNames(s.findings.longest, names), Hotspots: s.findings.whole.hotspots(names, reportedPerTask, reportedHotspots),
	}
	w := s.whole
	cpu, own := w.usageTo.cpu-w.usageFrom.cpu, w.usageTo.own-w.usageFrom.own
	rep.Process = &report.Usage{CPU: cores(cpu, rep.Duration.Duration()), MaxRSS: s.usage.maxRSS, MaxHeap: s.usage.maxHeap}
	rep.Probe = &report.Probe{CPUShare: share(float64(own), float64(cpu)), Followed: 1}
	if w.units > 0 {
		rep.Probe.Followed = share(float64(w.unitsFollowed), float64(w.units))
	}
	rep.Heap = new(s.heapEvidence(names).Heap)
	rep.Parts = w.log.Run(0, names).Parts
	rep.Notes = b.notes(rep)
	return rep
}

func share(part, whole float64) float64 {
	return math.Round(1000*min(max(part, 0)/max(whole, 1), 1)) / 1000
}

// figures cover the time of the traffic.
func (s *service) figures(names []string) stats.Figures {
	targets := s.judged(names).Targets()
	for task, name := range names {
		targets.Tasks[task].Name = name
	}
	// A target for a route that had no requests is not met, and so needs a task.
	for _, route := range s.options.targets.Tasks {
		free := slices.IndexFunc(targets.Tasks, func(t stats.TaskTarget) bool { return t.Name == "" })
		if route.SLO > 0 && free >= 0 && !slices.Contains(names, route.Name) {
			targets.Tasks[free] = stats.TaskTarget{Name: route.Name, Latency: route.SLO}
		}
	}
	to := s.whole.to
	to.Now = max(to.Now, s.whole.from.Now)
	// A pool that has been resized since, or a process that has been replaced, is shown as it is now.
	now := s.snapshot()
	if len(now.Resources) != len(to.Resources) || len(now.Processes) != len(to.Processes) || len(now.Workers) != len(to.Workers) {
		to = now
	}
	to.Resources, to.Processes = slices.Clone(to.Resources), slices.Clone(to.Processes)
	for i := range to.Resources {
		to.Resources[i].Size = now.Resources[i].Size
	}
	for i := range to.Processes {
		to.Processes[i].Restarts = now.Processes[i].Restarts
	}
	f := s.whole.FiguresBetween(s.whole.from, to, targets)
	f.Spectrum = s.whole.Spectrum()
	for name, calls := range s.whole.tallies.calls(Whole).byTask(names) {
		task := f.Tasks[name]
		for _, call := range calls {
			task.Calls = append(task.Calls, call.Call)
		}
		f.Tasks[name] = task
	}
	s.tidy(&f)
	return f
}

func (b *Book) notes(rep *report.Report) []string {
	s, p, notes := b.service, b.shown(), []string{}
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(b.leftOut > 0, b.otherPrograms())
	note(b.lost() > 0, b.lostNote())
	note(p.listened > slowStart && !p.peer.hello.Attached, "The figures begin when the process began to listen, "+format.Duration(p.listened)+" after it started.")
	note(s.restarts > 0, "The process was restarted, and the figures are those of the last one.")
	note(!s.warm, "The run ended within its warm-up, so these are the figures of that.")
	note(s.warm && b.options.Warmup > 0, "The figures leave out a warm-up of "+format.Duration(b.options.Warmup)+".")
	idle := b.Measured() - rep.Duration.Duration()
	note(s.warm && idle > slowStart, "The rates and the lag leave out "+format.Duration(idle)+" of idle time before and after the traffic.")
	stood := p.peer.suspensions.total
	note(stood > 0, "The whole process stood still for "+format.Duration(stood)+", as when it is stopped or the machine sleeps. The figures leave that out.")
	note(rep.Probe.Followed < nearlyAll && p.peer.hello.CanFollow, "To keep within its budget the probe followed "+format.Percent(rep.Probe.Followed)+
		" of requests, and timed the rest. Those are given the work of one like them. --profile follows them all.")
	if coldStart := s.requestLog.clone().coldStartNote(s.profile()); coldStart != "" {
		notes = append(notes, coldStart)
	}
	if censuses := withMost(s, func(p *process) int { return p.memory.censuses }).memory.censuses - 1; censuses > 0 {
		notes = append(notes, "To see what survives on the heap, tuneloop asked V8 for "+format.Count(censuses, "full collection")+".")
	}
	notes = append(notes, s.profileNotes()...)
	note(p.lanes.byLoop(), "Workers' utilisation is that of their loops, which counts Atomics.wait as work: an idle Piscina worker reads as busy.")
	note(b.followed != nil && !p.peer.hello.Sampled, "No function is named. That takes Node's inspector, and a process that runs without --cpu-prof or V8's coverage.")
	return notes
}

func (b *Book) otherPrograms() string {
	if b.leftOut == 0 {
		return ""
	}
	return "The figures leave out " + format.Count(b.leftOut, "request") + " to other programs of the command."
}

// Refuse counts a message that could not be read as lost.
func (b *Book) Refuse(p *Peer) {
	p.timeline.Lose()
	p.refused++
}

func (p *Peer) hasLost() int { return p.lost + p.refused }

func (b *Book) lost() (lost int) {
	for _, p := range b.service.processes {
		lost += p.peer.hasLost()
	}
	return lost
}

func (b *Book) lostNote() string {
	return "Every figure is in doubt: " + format.Count(b.lost(), "message") + " from the probe could not be sent or read."
}
