package ui

import (
	"github.com/charmbracelet/bubbles/key"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// A watched process has routes for tasks, and its heap in the place of the queue.
const routesPanel, heapPanel = tasksPanel, queuePanel

// watchMode is for a real Node process, whose knobs act unless it is read-only.
func watchMode(readOnly bool) *mode {
	m := runMode()
	m.panels, m.arrange, m.alarm, m.press, m.welcome = watchPanels(), arrangeWatched, block, (*model).pressWatched, saysNothing
	m.introduction = loopAndLag + " This is a real process. enter opens a piece of advice or a route, down to its line of code." +
		" The knobs act on its pools as it is, and on its workers and chunks through the module that tuneloop export --live writes."
	m.saves, m.saveSuffix, m.savesFrame = "the requests so far and these settings, as a scenario and its trace", "", false
	m.footer = func(k *keyMap) []key.Binding {
		return []key.Binding{k.help, k.quit, k.open, k.up, k.page, k.less, k.advice, k.undo, k.climb, k.repeat, k.save, k.pause, k.worstStall, k.tune, k.whatIf, k.history}
	}

	k := &m.keys
	for _, binding := range []*key.Binding{&k.open, &k.repeat, &k.climb} {
		binding.SetEnabled(true)
	}
	k.quit.SetHelp("q", "end the process")
	k.up.SetHelp("↑↓", "select")
	k.page.SetHelp("tab", "next list")
	k.less.SetHelp("←→", "turn a knob")
	k.enter.SetHelp("enter", "type a knob's value")
	k.pause.SetHelp("space", "pause the picture")
	k.zoomOn.SetHelp("0-9", k.zoomOn.Help().Desc)
	m.refuse("A watched process runs once, in real time. s saves it as a scenario, where that key acts.", &k.slower, &k.faster, &k.step, &k.sideBySide)
	if readOnly {
		m.introduction = loopAndLag
		m.refuse("Knobs cannot act under --read-only. s saves a scenario, where they can.", append(k.changeKeys(), &k.find, &k.fold)...)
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
			"Every lag sample of up to a minute, on a logarithmic scale. Below it are latency at p99, open requests, which await an answer, and requests completed and missed. A miss is a status of 408, 429 or 5xx, or a client that hung up. ▲ marks a change or a restart."),
		threadsPanel: threadsKind(panel.WatchedLanes),
		heapPanel: framePanel("Heap", heapAndQueue,
			"The old generation of the main thread's heap, garbage included. The header has what is live. Zoom on it for the queue of the module from export --live."),
		knobsPanel: {
			Topic: panel.Topic{Term: "Queues and knobs", Meaning: "The knobs that act on this process. Beside a pool's size are its slots in use, and after a + the calls that wait for one."},
			draw: func(m *model, c canvas.Canvas) {
				m.knobs.targets = append(m.knobs.targets, m.knobs.DrawControls(c, m.frame, m.cursor.list == knobsPanel)...)
			},
		},
		routesPanel: {
			Topic: panel.Topic{Term: "Routes", Meaning: "Where each route's usual request spends its time: ■ on the loop, ━ in its own calls, and ═ waiting behind the route of that colour. Latency is what the client saw."},
			draw: func(m *model, c canvas.Canvas) {
				m.task.targets = append(m.task.targets, panel.Routes(c, m.frame, m.task.name, m.cursor.list == routesPanel)...)
			},
		},
		eventsPanel: framePanel("Stalls", stallsOrEvents, "Each time that the loop was held, and by which route and function. x and then enter opens one's flame graph."),
		causesPanel: runPanels()[causesPanel],
		advicePanel: {
			Topic: panel.Topic{Term: "Advice", Meaning: "Each cause of waiting, the costliest first. After a change or a restart, ✓ marks one that has gone."},
			draw: func(m *model, c canvas.Canvas) {
				m.cursor.adviceRows = panel.Advice(c, m.frame, m.cursor.selectedAdvice())
			},
		},
		outputPanel: {
			Topic: panel.Topic{Term: "Output", Meaning: "The last lines of the command's stdout and stderr."},
			draw:  func(m *model, c canvas.Canvas) { m.drawnOutput = panel.Output(c, m.frame) },
		},
	}
}

func stallsOrEvents(c canvas.Canvas, f *feed.Frame) {
	if f.Watched.Sampled {
		panel.Stalls(c, f)
	} else {
		panel.Events(c, f)
	}
}

// heapAndQueue has the queue only where priorities can be set, and there is room.
func heapAndQueue(c canvas.Canvas, f *feed.Frame) {
	const least = 6
	if c.H < 2*least || !f.Scenario.Uses(engine.Pool, engine.Chunked) {
		panel.Heap(c, f)
		return
	}
	heap := max(least, c.H/3)
	panel.Queue(c.Sub(0, 0, c.W, c.H-heap), f)
	panel.Heap(c.Sub(0, c.H-heap, c.W, heap), f)
}

// arrangeWatched gives no room to a panel that has nothing to say.
func arrangeWatched(m *model, w, h int) []placed {
	const border, roomy = 2, 100
	f, isWide := m.frame, w >= narrow
	boxed := func(rows, most int) int { return min(rows, most) + min(rows, 1)*border }
	side, routes, controls := min(max(w*28/100, 26), 66), max(len(panel.RouteNames(f)), 2), m.knobs.ControlRows(f)
	hasSlowest, hasOutput := len(f.Latest.Slowest) > 0, len(f.Watched.Output) > 0

	lag := band{columns: []column{{id: lagPanel}}, least: 7, wants: h / 4, weight: 3, rank: 2}
	if isWide {
		lag.columns = []column{{lagPanel, split(w)}, {id: timelinePanel}}
	}
	lag.wants = max(lag.wants, lag.least)
	advice := band{columns: []column{{id: advicePanel}}, least: 5, wants: boxed(panel.AdviceRows(f, w), 8), rank: 1}
	tasks := band{columns: beside(routesPanel, isWide && controls > 0, column{knobsPanel, side}), least: 5, wants: boxed(max(routes, controls), 16)}
	knobs := band{columns: []column{{id: knobsPanel}}, least: 3, rank: 3}
	if !isWide {
		knobs.wants = boxed(controls, 6)
	}
	lanes := max(panel.WatchedLanes(f).Rows(), 1)
	threads := band{columns: beside(threadsPanel, w >= roomy, column{heapPanel, side}), least: 3, wants: boxed(lanes+2, 12), weight: 2, rank: 4}
	last := band{columns: beside(causesPanel, hasOutput && w >= roomy, column{outputPanel, side}), least: 5, wants: 8, weight: 1, rank: 5, isExtra: true}
	if !hasSlowest {
		last.columns, last.least, last.wants = []column{{id: outputPanel}}, 3, boxed(len(f.Watched.Output), 8)
	}
	return stackBands(w, h, lag, advice, tasks, knobs, threads, last)
}
