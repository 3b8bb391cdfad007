package ui

import (
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A watched process has routes for tasks.
const routesPanel = tasksPanel

// watchMode is for a real Node process, whose knobs act unless it is read-only.
func watchMode(readOnly bool) *mode {
	m := runMode()
	m.panels, m.arrange, m.alarm = watchPanels(), arrangeWatched, block
	m.introduction = loopAndLag + " This is a real process, and the knobs act on it: on its connection pools as it is, and on its workers and chunks through the module that tuneloop export --live writes."
	m.saves, m.saveSuffix, m.savesFrame = "the requests so far and these settings, as a scenario and its trace", "", false

	k := &m.keys
	k.quit.SetHelp("q", "end the process")
	k.pause.SetHelp("space", "pause the picture")
	k.zoomOn.SetHelp("0-9", k.zoomOn.Help().Desc)
	m.refuse("A watched process runs once, in real time. s saves it as a scenario, where that key acts.", &k.slower, &k.faster, &k.step, &k.sideBySide)
	if readOnly {
		m.introduction, m.panels[knobsPanel] = loopAndLag, panelKind{}
		m.refuse("Knobs cannot act under --read-only. s saves a scenario, where they can.",
			append(k.changeKeys(), &k.up, &k.down, &k.page, &k.find, &k.fold, &k.history)...)
	}
	return m
}

// block tells of a stall that is going on.
func block(f *feed.Frame) string {
	if f.Paused {
		return ""
	}
	return f.Caption
}

func watchPanels() panelSet {
	return panelSet{
		lagPanel: framePanel("Event-loop lag", panel.Lag,
			"How much of the time the loop was how late. Under 10 ms is normal; over 50 ms, users notice. Node's own reading is monitorEventLoopDelay since the start. It counts a long stall once, so it can be far lower."),
		timelinePanel: framePanel("Lag over time", panel.Timeline,
			"Every lag sample of up to a minute, on a logarithmic scale. Below it are latency at p99, open requests, which await an answer, and requests completed and missed. A miss is a status of 408, 429 or 5xx, or a client that hung up."),
		threadsPanel: threadsKind(panel.WatchedLanes),
		queuePanel: framePanel("Queue, or Heap", queueOrHeap,
			"Calls that wait for a connection, a worker or their turn at chunks, by priority. Zoom on it for the main thread's JavaScript heap too, which takes its place in a process with no such queue."),
		knobsPanel: runPanels()[knobsPanel],
		routesPanel: taskPanel("Routes", panel.Routes,
			"Latency is what the client saw, with the wait in the socket, and loop is a request's mean time on the loop."),
		eventsPanel: framePanel("Stalls", stallsOrEvents, "Each time that the loop was held, and by which route and function."),
		causesPanel: runPanels()[causesPanel],
		outputPanel: {
			Topic: panel.Topic{Term: "Output", Meaning: "The last lines of the command's stdout and stderr."},
			draw:  func(m *model, c canvas.Canvas) { m.drawnOutput = panel.Output(c, m.frame) },
		},
		hotspotsPanel: framePanel("Hotspots", panel.Hotspots,
			"The functions in which each route has spent longest on the loop, and your own code that called them.").onlyIf(panel.HasHotspots),
	}
}

func stallsOrEvents(c canvas.Canvas, f *feed.Frame) {
	if panel.HasHotspots(f) {
		panel.Stalls(c, f)
	} else {
		panel.Events(c, f)
	}
}

// queueOrHeap is the queue of a process that has any, with the heap below it if there is room.
func queueOrHeap(c canvas.Canvas, f *feed.Frame) {
	const least = 6
	switch {
	case len(f.Snapshot.Resources) == 0 && !f.Scenario.Uses(engine.Pool, engine.Chunked):
		panel.Heap(c, f)
	case c.H < 2*least:
		panel.Queue(c, f)
	default:
		heap := max(least, c.H/3)
		panel.Queue(c.Sub(0, 0, c.W, c.H-heap), f)
		panel.Heap(c.Sub(0, c.H-heap, c.W, heap), f)
	}
}

// anyKnobActs leaves out the SLO's, which change nothing in the process.
func anyKnobActs(s *scenario.Scenario) bool {
	return s.Reach != nil && (len(s.Resources) > 0 || s.Reach.Acts(scenario.PriorityMix) || s.Reach.Acts(scenario.ShedLag))
}

// arrangeWatched is arrangeRun with the output and the hotspots. Where those do not fit
// beside the knobs, they take their place until one acts.
func arrangeWatched(f *feed.Frame, w, h int) []placed {
	const routes, knobs = 7, 6
	acts, below := anyKnobActs(f.Scenario), noPanel
	if panel.HasHotspots(f) {
		below = hotspotsPanel
	}
	places := arrange(w, h, routes, below)
	find := func(id panelID) int { return slices.IndexFunc(places, func(p placed) bool { return p.id == id }) }
	if i := find(hotspotsPanel); i >= 0 && places[i].h >= 2*routes {
		both := places[i].rect
		places = slices.Replace(places, i, i+1, stack(both, slot{causesPanel, both.h - both.h*2/5}, slot{hotspotsPanel, 0})...)
	}

	switch threads := find(threadsPanel); {
	case w < narrow && h >= 2*routes+2+knobs && acts:
		return stack(rect{0, 0, w, h}, slot{lagPanel, max(h/3, routes+2)}, slot{knobsPanel, knobs}, slot{routesPanel, 0})
	case w < narrow && h >= 2*routes && !acts:
		return stack(rect{0, 0, w, h}, slot{lagPanel, max(h/3, routes+2)}, slot{routesPanel, 0})
	case w >= narrow && threads >= 0 && places[threads].w == w && f.Scenario.Reach != nil:
		row, left := places[threads].rect, split(w)
		return slices.Replace(places, threads, threads+1,
			placed{outputPanel, rect{0, row.y, left, row.h}}, placed{threadsPanel, rect{left, row.y, w - left, row.h}})
	case acts || places == nil:
		return places
	case below == hotspotsPanel && len(places) == 6: // three rows of two: the last goes to the hotspots, whose names are long
		last := places[5].rect
		places[2].id, places[3].id = threadsPanel, routesPanel
		return append(places[:4], placed{hotspotsPanel, rect{0, last.y, w, last.h}})
	}
	places[find(knobsPanel)].id = outputPanel
	return places
}
