package ui

import (
	"cmp"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// The model holds what the user is doing; the frame holds what the run is.
type model struct {
	options dashboard.Options
	feed    feed.Feed
	frame   *feed.Frame
	mode    *mode
	keys    *keyMap // the mode's
	help    help.Model
	theme   *canvas.Theme
	screen  canvas.Canvas
	hints   struct { // the footer, which costs more to style than the rest to draw
		width int
		text  string
	}

	knobs     knobList
	cursor    listCursor
	task      taskChoice
	process   processChoice
	lens      panel.Lens
	undo      [][]scenario.Setting
	zoom      panelID // noPanel for all of them
	page      page    // shown instead of the panels, if not nil
	prompt    prompt  // takes the keys while it is open
	notice    notice
	reading   reading
	presenter presenter
	demo      *demo       // nil once the user has taken over
	dragged   func(x int) // what the mouse has hold of, or nil
	badEdit   error       // of the scenario file
	lost      error       // of a recording or a cast
	savedAs   string
	command   tea.Cmd // that a page has asked for

	drawnOutput []string // what the last screen showed of a watched command's

	stoppedByKey bool // ctrl+z has stopped the process, and no continuedMsg has come since
	suspended    bool // paused by ctrl+z, not by the user

	opened, lastFrame time.Time
	shown             time.Duration // the sum of the frames' intervals
	captionShown      time.Duration // the part of that since the caption changed
}

// A page takes over the screen, except for the three main knobs.
type page interface {
	draw(c canvas.Canvas, m *model)
	// press reports whether the page took the key.
	press(msg tea.KeyMsg, m *model) bool
}

// setPage ends any work that the page before was doing.
func (m *model) setPage(p page) {
	if working, ok := m.page.(interface{ stop() }); ok {
		working.stop()
	}
	m.page, m.hints.width = p, 0
}

type frameMsg time.Time

func newModel(f feed.Feed, options dashboard.Options, profile termenv.Profile) *model {
	m := &model{options: options, help: help.New(), theme: canvas.NewTheme(options.Theme, profile, options.ASCII)}
	m.help.ShortSeparator = "  "
	styles, dim := &m.help.Styles, m.theme.Style(canvas.Dim)
	styles.ShortKey, styles.ShortDesc, styles.ShortSeparator, styles.Ellipsis = m.theme.Style(canvas.Accent), dim, dim, dim
	m.presenter.on, m.opened = options.Presenter, time.Now()
	m.use(f)
	m.mode = modeOf(m.frame, options.Open != nil)
	m.keys = &m.mode.keys
	m.demo = newDemo(options.Script)
	m.playSteps()
	if len(options.Warnings) > 0 {
		m.say(canvas.Warn, strings.Join(options.Warnings, "; "))
	}
	return m
}

// use puts the dashboard on a new feed.
func (m *model) use(f feed.Feed) {
	m.feed, m.undo, m.knobs, m.notice, m.captionShown = f, nil, knobList{}, notice{}, 0
	m.demo, m.dragged, m.badEdit, m.process.id = nil, nil, nil, 0
	m.setPage(nil)
	m.refresh()
}

func (m *model) refresh() {
	f := m.feed.Frame()
	if m.demo != nil {
		f.Caption = m.demo.caption
	}
	if m.frame != nil && f.Caption != m.frame.Caption {
		m.captionShown = 0
	}
	if m.frame != nil && f.Snapshot.Deadlock != m.frame.Snapshot.Deadlock {
		m.notice, m.captionShown = notice{}, 0 // nothing is more pressing
	}
	m.frame = f
	if m.options.Tap != nil {
		m.report(m.options.Tap(m.feed, m.asDrawn(f)))
	}
	m.task.follow(f, m.shown)
	m.cursor.follow(f)
	m.process.follow(f)
	m.lens.Follow(f)
	m.knobs.follow(m.frame)
	if p, ok := m.page.(interface{ follow(*model) }); ok {
		p.follow(m)
	}
}

// asDrawn leaves a frame only the output that the user has seen, since the rest may hold
// secrets, and a tap may store it.
func (m *model) asDrawn(f *feed.Frame) *feed.Frame {
	if f.Watched == nil {
		return f
	}
	drawn := *f
	drawn.Watched = new(*f.Watched)
	drawn.Watched.Output = m.drawnOutput
	return &drawn
}

// report tells the user, once, that what is being written has stopped.
func (m *model) report(lost error) {
	if lost != nil && m.lost == nil {
		m.lost = lost
		m.fail(lost)
	}
}

func (m *model) close() error {
	m.setPage(nil)
	return m.feed.Close()
}

func nextFrame() tea.Cmd {
	return tea.Every(frameInterval, func(t time.Time) tea.Msg { return frameMsg(t) })
}

func (m *model) Init() tea.Cmd {
	m.lastFrame = time.Now()
	return nextFrame()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.screen = canvas.New(msg.Width, msg.Height, m.theme.Look)
	case frameMsg:
		// A longer gap is a stopped process, not time to catch up on.
		m.advance(min(time.Time(msg).Sub(m.lastFrame), time.Second))
		m.lastFrame, cmd = time.Time(msg), nextFrame()
	case tea.KeyMsg:
		cmd = m.pressEach(msg)
	case tea.MouseMsg:
		before := m.frame.Scenario
		m.point(msg)
		if m.frame.Scenario != before {
			m.takeOver()
		}
		m.refresh()
	case editedMsg:
		cmd = tea.EnableMouseCellMotion
		if msg.err != nil {
			m.fail(msg.err)
		}
	case continuedMsg:
		cmd = m.retakeTerminal()
	case tea.ResumeMsg:
		cmd = tea.EnableMouseCellMotion // which Bubble Tea does not put back
		if m.suspended {
			m.suspended = false
			m.do(feed.Pause)
		}
	}
	if m.command != nil {
		cmd, m.command = tea.Batch(cmd, m.command), nil
	}
	if m.frame.Ended {
		cmd = tea.Quit
	}
	return m, cmd
}

func (m *model) advance(elapsed time.Duration) {
	m.shown += elapsed
	m.captionShown += elapsed
	m.notice.left -= elapsed
	m.presenter.left -= elapsed
	if m.inVirtualDemo() {
		elapsed = frameInterval // every take sees the same frames
	}
	if !m.demoWaits() {
		m.feed.Advance(elapsed)
	}
	m.refresh()
	m.playSteps()
	m.reload()
}

// pressEach splits fast typing, which arrives as one message of several runes.
func (m *model) pressEach(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste || len(msg.Runes) < 2 {
		defer m.refresh()
		return m.press(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
		m.refresh()
	}
	return tea.Batch(cmds...)
}

func (m *model) press(msg tea.KeyMsg) tea.Cmd {
	if !m.prompt.open() {
		m.presenter.note(msg)
	}
	before := m.frame.Scenario
	cmd, knobKey := m.route(msg)
	if knobKey || m.frame.Scenario != before {
		m.takeOver()
	}
	return cmd
}

// route offers a key to the prompt, then the page, then the dashboard.
func (m *model) route(msg tea.KeyMsg) (cmd tea.Cmd, knobKey bool) {
	k := m.keys
	switch {
	case key.Matches(msg, k.interrupt):
		cmd = tea.Quit
	case key.Matches(msg, k.suspend):
		m.stoppedByKey = true
		m.suspended = !m.frame.Paused
		if m.suspended {
			m.do(feed.Pause)
		}
		cmd = tea.Suspend
	case m.prompt.open():
		m.pressPrompt(msg)
	case key.Matches(msg, k.quit):
		cmd = tea.Quit
	case m.page != nil && m.page.press(msg, m):
	case m.pressMode(msg), m.pressRun(msg), m.pressLens(msg):
	case m.pressKnob(msg):
		knobKey, m.knobs.isChosen = true, true
		if !key.Matches(msg, k.advice, k.undo) {
			m.cursor.goTo(knobsPanel)
		}
	default:
		m.pressView(msg)
	}
	return cmd, knobKey
}

func (m *model) pressRun(msg tea.KeyMsg) bool {
	k := m.keys
	switch {
	case key.Matches(msg, k.pause):
		m.do(feed.Pause)
	case key.Matches(msg, k.reset):
		m.do(feed.Reset)
	case key.Matches(msg, k.faster):
		m.do(feed.Faster)
	case key.Matches(msg, k.slower):
		m.do(feed.Slower)
	case key.Matches(msg, k.step):
		m.do(feed.Step)
	case key.Matches(msg, k.repeat):
		m.do(feed.Repeat)
	case key.Matches(msg, k.climb):
		m.do(feed.Climb)
	case key.Matches(msg, k.clock):
		other := runner.Live
		if m.frame.Source == string(runner.Live) {
			other = runner.Virtual
		}
		if err := m.open(m.frame.Scenario, other); err != nil {
			m.fail(err)
		}
	case key.Matches(msg, k.save):
		m.askToSave()
	default:
		return false
	}
	return true
}

func (m *model) pressView(msg tea.KeyMsg) {
	k := m.keys
	switch {
	case key.Matches(msg, k.back) && m.process.id > 0 && m.page == nil && m.zoom == noPanel:
		m.pickProcess(0)
	case key.Matches(msg, k.back):
		m.setPage(nil)
		m.zoom, m.notice = noPanel, notice{}
	case key.Matches(msg, k.help):
		m.setPage(new(helpPage))
	case key.Matches(msg, k.tune):
		m.setPage(newTunePage(m))
	case key.Matches(msg, k.whatIf):
		m.setPage(new(whatIfPage))
	case key.Matches(msg, k.sideBySide):
		m.setPage(newSideBySidePage(m.frame))
	case key.Matches(msg, k.presets):
		m.setPage(&presetPage{presets: m.options.Presets()})
	case key.Matches(msg, k.history):
		m.setPage(new(historyPage))
	case key.Matches(msg, k.presenter):
		m.presenter.on = !m.presenter.on
	case key.Matches(msg, k.zoom):
		m.setPage(nil)
		m.zoom = (m.zoom + 1) % panelIDs
		for m.zoom != noPanel && !m.hasPanel(m.zoom) {
			m.zoom = (m.zoom + 1) % panelIDs
		}
	case key.Matches(msg, k.nextTask):
		m.pickNextTask(+1)
	case key.Matches(msg, k.previousTask):
		m.pickNextTask(-1)
	case key.Matches(msg, k.nextProcess):
		m.pickNextProcess(+1)
	case key.Matches(msg, k.previousProcess):
		m.pickNextProcess(-1)
	case key.Matches(msg, k.events):
		m.toggleZoom(eventsPanel)
	case key.Matches(msg, k.zoomOn):
		m.toggleZoom(cmp.Or(panelID(msg.Runes[0]-'0'), outputPanel))
	}
}

func (m *model) toggleZoom(p panelID) {
	if !m.hasPanel(p) {
		return
	}
	if m.page == nil && m.zoom == p {
		p = noPanel
	}
	m.setPage(nil)
	m.zoom = p
}

func (m *model) do(action feed.Action) {
	if err := m.feed.Do(action); err != nil {
		m.fail(err)
	}
}

// open replaces the run with a new one, unless that cannot start.
func (m *model) open(s *scenario.Scenario, clock runner.Clock) error {
	next, err := m.options.Open(s, clock)
	if err == nil {
		err = m.feed.Close()
		m.use(next)
	}
	return err
}
