package panel

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// Header gives each figure on the right a fixed width, so that none jumps. Unless it
// judges, it leaves out the verdicts on lag and the SLO.
func Header(c canvas.Canvas, f *feed.Frame, judges bool) {
	x := c.W
	field := func(width int, spans ...span) {
		if x-width >= 12 {
			x -= width
			line(c.Sub(x, 0, width, 1), 0, 0, spans...)
		}
	}
	// The figures of CPU and memory give way to where it runs, but not to a long name.
	const allFields, enoughName = 55, 12
	name, where := span{f.Scenario.Name, canvas.Strong}, whereItRuns(f)
	if w := f.Watched; w != nil && w.HeapLimit > 0 && c.W >= 60 {
		field(canvas.Width(" heap 999 MB of 4.0 GB ▲ "), heapState(w)...)
	}
	if f.Process.RSS > 0 && x >= allFields+min(width(name), enoughName)+width(where) {
		field(11, dim("rss "), span{humanize.SIWithDigits(float64(f.Process.RSS), 0, "B"), canvas.Plain})
		field(10, dim("cpu "), span{fmt.Sprintf("%.0f%%", 100*f.Process.CPU), canvas.Plain})
	}
	if judges && len(f.Latest.Figures.SLO.Checks) > 0 && c.W >= 60 {
		switch verdict := f.Latest.Figures.SLO; {
		case verdict.Met:
			field(14, span{"✓ SLO met", canvas.Good})
		case verdict.Missed():
			field(14, span{"✗ SLO missed", canvas.Bad})
		default:
			field(14, dim("? SLO untested"))
		}
	}
	if judges {
		field(12, lagState(f))
	}

	clock := span{format.Clock(f.Snapshot.Now), canvas.Plain}
	switch {
	case f.Paused:
		clock = span{clock.text + " paused", canvas.Accent}
	case f.Speed > 1:
		clock = span{fmt.Sprintf("%s ×%g", clock.text, f.Speed), canvas.Accent}
	case f.Speed < 1:
		clock = span{fmt.Sprintf("%s ×1/%g", clock.text, 1/f.Speed), canvas.Accent}
	}
	field(width(clock)+2, clock)

	c = c.Sub(1, 0, x-2, 1)
	processes := processesShown(f, c.W-width(name, where))
	if brand := (span{"tuneloop  ", canvas.Accent}); width(brand, name, processes, where) <= c.W {
		line(c, 0, 0, brand, name, processes, where)
		return
	}
	end := c.Sub(0, 0, max(c.W-width(processes, where), c.W/3), 1).Text(0, 0, name.text, name.ink)
	line(c, end, 0, processes, where)
}

// heapState is the live heap against its limit.
func heapState(w *feed.Watched) []span {
	live := w.LiveHeap
	if live == 0 && len(w.Heap) > 0 { // an older recording
		live = w.Heap[len(w.Heap)-1]
	}
	state := []span{dim(" heap "), {format.Bytes(live), loadInk(float64(live) / float64(w.HeapLimit))}, dim(" of " + format.Bytes(w.HeapLimit))}
	if w.Leaks {
		state = append(state, span{" ▲", canvas.Alarm})
	}
	return state
}

func whereItRuns(f *feed.Frame) span {
	source := f.Source
	if f.Watched != nil && f.Watched.Attached {
		source = "attached"
	}
	if f.Replay != nil {
		source = "replay of " + source
	}
	where := dim(fmt.Sprintf(" · %s · %v", source, f.Machine))
	if f.Scenario.MachineCount() > 1 && f.Source == string(runner.Virtual) {
		where.text += " each"
	}
	return where
}

func lagState(f *feed.Frame) span {
	p99, threshold := f.Latest.Figures.Lag.P99.Duration(), f.Scenario.Loop.LagThreshold
	switch {
	case f.Snapshot.Deadlock != "":
		return span{"■ DEADLOCK", canvas.Alarm}
	case isDown(f):
		return span{"✗ killed", canvas.Alarm}
	case blocked(f):
		return span{"■ BLOCKED", canvas.Alarm}
	case f.Snapshot.Loop.Shedding:
		return span{"▼ shedding", canvas.Alarm}
	case threshold > 0 && p99 > threshold:
		return span{"▲ lag high", canvas.Alarm}
	case !hasLag(f):
		return dim("  lag " + format.None)
	}
	level, mark := stats.LevelOf(p99, threshold), "●"
	if level == stats.LagHigh {
		mark = "▲"
	}
	return span{mark + " lag " + level.String(), lagInks[level]}
}

// blocked reports whether the loop is in a stall long enough to announce. A
// shorter one would be over before anyone could read about it.
func blocked(f *feed.Frame) bool { return isBlock(f, f.Snapshot.Loop.Lag) }

func isBlock(f *feed.Frame, lag time.Duration) bool {
	return lag > max(f.Scenario.Loop.LagThreshold, 250*time.Millisecond)
}
