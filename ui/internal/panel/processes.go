package panel

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A ProcessTarget is where a click selects a process.
type ProcessTarget struct {
	ID   int
	Lane canvas.Canvas
}

func processName(id int) string { return "p" + strconv.Itoa(id) }

// ownTitle is the title of a panel that shows the selected process alone, if there is one.
func ownTitle(f *feed.Frame, title string) string {
	if f.Focused == 0 {
		return title
	}
	return processName(f.Focused) + " · " + title
}

// processesShown is what the header says of a cluster. Without the room, it says only which
// process is selected.
func processesShown(f *feed.Frame, room int) span {
	var whole, brief span
	switch n := len(feed.Members(&f.Snapshot)); {
	case f.Focused > 0:
		whole = span{fmt.Sprintf(" · process %d of %d", f.Focused, max(n, f.Focused)), canvas.Accent}
		brief = span{" · " + processName(f.Focused), canvas.Accent}
	case n > 0:
		whole = dim(" · " + strconv.Itoa(n) + " processes")
	}
	if width(whole) > room {
		return brief
	}
	return whole
}

// isDown reports whether no process that the frame is about has a loop.
func isDown(f *feed.Frame) bool {
	processes := f.Snapshot.Processes
	if f.Focused > 0 {
		processes = processes[f.Focused-1 : f.Focused]
	}
	return running(processes) == 0 && slices.ContainsFunc(processes, func(p engine.Process) bool { return p.State == engine.ProcessRestarting })
}

// inCluster turns the lanes of a frame's snapshot into those of its selected process or, with
// none selected, into a lane for each process.
func (s LaneSet) inCluster(f *feed.Frame) LaneSet {
	members := feed.Members(&f.Snapshot)
	switch {
	case len(f.Snapshot.Processes) == 0:
		return s
	case members != nil && f.Focused == 0:
		return s.ofAll(f, members)
	}
	shown := slices.IndexFunc(f.Snapshot.Processes, func(p engine.Process) bool {
		return p.ID == f.Focused || f.Focused == 0 && p.State != engine.ProcessStopped
	})
	p := &f.Snapshot.Processes[max(shown, 0)]
	for _, lanes := range [][]lane{s.loops, s.workers, s.limits} {
		for i := range lanes {
			lanes[i].Process = p.ID - 1
		}
	}
	if p.State != engine.ProcessServing || f.Focused > 0 && p.Own == nil {
		whole := processLane(f, p)
		s.loops[0].state, s.loops[0].detail = whole.state, whole.detail
		s.inside, s.ofProcesses = false, true
	}
	return s
}

// ofAll has the processes' workers as one lane, and each of their limits as another.
func (s LaneSet) ofAll(f *feed.Frame, members []engine.Process) LaneSet {
	all := LaneSet{ofProcesses: true}
	pool := lane{Lane: engine.Lane{Kind: engine.LaneWorker}, name: "pool", state: dim("no queue")}
	var busy float64
	for i := range members {
		all.loops = append(all.loops, processLane(f, &members[i]))
		for _, w := range s.workers {
			w.Process = members[i].ID - 1
			pool.sumOf = append(pool.sumOf, w.Lane)
		}
	}
	for _, w := range f.Latest.Figures.Workers {
		busy += w.Utilization
	}
	if len(s.workers) > 0 && !s.workers[0].unused {
		pool.figure = busyFigure(min(busy/float64(len(s.workers)), 1))
		pool.noteWaiting(&f.Snapshot.Pool)
		all.limits = append(all.limits, pool)
	}
	for _, l := range s.limits {
		for _, p := range members {
			l.sumOf = append(l.sumOf, engine.Lane{Kind: l.Kind, Index: l.Index, Process: p.ID - 1})
		}
		all.limits = append(all.limits, l)
	}
	return all
}

func processLane(f *feed.Frame, p *engine.Process) lane {
	var figures stats.Process
	if all := f.Latest.Figures.Processes; p.ID <= len(all) {
		figures = all[p.ID-1]
	}
	l := lane{
		Lane: engine.Lane{Process: p.ID - 1}, name: processName(p.ID), selects: p.ID, figure: busyFigure(figures.LoopUtilization),
		state: span{p.State.String(), canvas.Good}, glyph: "●", detail: "lag p99 " + figures.Lag.P99.String(),
	}
	switch {
	case p.State == engine.ProcessRestarting:
		l.state.ink, l.nameInk, l.glyph, l.detail = canvas.Bad, canvas.Bad, "✗", format.Count(p.Restarts, "kill")
	case p.State == engine.ProcessDraining:
		l.state.ink, l.glyph, l.detail = canvas.Violet, "◐", format.Number(float64(p.Open))+" open"
	case isBlock(f, p.Lag):
		l.state, l.glyph, l.detail = span{"BLOCKED", canvas.Alarm}, "■", "for "+format.Duration(p.Lag)
	default:
		l.state.ink = l.figure.ink
	}
	return l
}

// processesIn is how many processes' places the frame's snapshot adds up.
func processesIn(f *feed.Frame) int {
	if f.Focused > 0 {
		return 1
	}
	return max(running(f.Snapshot.Processes), 1)
}

func running(processes []engine.Process) (n int) {
	for _, p := range processes {
		if p.State == engine.ProcessServing || p.State == engine.ProcessDraining {
			n++
		}
	}
	return n
}

// drawKills marks the instant at which each of a process's lives ended.
func (p *lanePainter) drawKills(c canvas.Canvas, l *lane, times axis) {
	wasDown := false
	for s := range p.f.Spans(l.Lane, times.from-1, times.from+times.length()) {
		down := s.State == engine.Killed
		if down && !wasDown && s.From >= times.from {
			x := times.column(s.From)
			c.Put(x, c.H-1, "✗", canvas.Alarm)
			if label := " killed "; c.W-x > len(label) && s.Length() > time.Duration(len(label))*times.step {
				c.Text(x+1, c.H-1, label, canvas.Bad)
			}
		}
		wasDown = down
	}
}

// strain is what retries and kills have cost lately, with the most pressing first.
func strain(f *feed.Frame) (notes []string) {
	figures := &f.Latest.Figures
	switch kills := figures.Kills(); {
	case kills == 0:
	case f.Watched != nil: // why a real process ended is not known
		notes = append(notes, format.Count(kills, "restart"))
	default:
		notes = append(notes, format.Count(kills, "recent kill"))
	}
	const least = 0.01 // that shows as a figure
	if each := float64(figures.Attempts) / float64(figures.Requests.Offered); figures.Requests.Offered > 0 && each >= 1+least {
		notes = append(notes, fmt.Sprintf("%.2f attempts/req", each))
	}
	if cores := float64(figures.Wasted) / float64(max(figures.Duration, 1)); cores >= least {
		notes = append(notes, fmt.Sprintf("%.0f%% of a core wasted", 100*cores))
	}
	return notes
}
