package ui

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

const (
	pageTime   = 4 * time.Second
	noticeTime = 2 * pageTime
	// aboutTime is how long a scenario introduces itself.
	aboutTime = 4 * pageTime
)

// A message is something for the status line to say.
type message struct {
	text string
	ink  canvas.Ink
}

// A notice is the answer to something that the user did.
type notice struct {
	message
	left time.Duration
}

func (m *model) say(ink canvas.Ink, text string) {
	m.notice, m.reading = notice{message{text, ink}, noticeTime}, reading{}
}

func (m *model) fail(err error) { m.say(canvas.Bad, "✗ "+err.Error()) }

// A reading is how long the status line has been on one subject.
type reading struct {
	subject string
	since   time.Duration
}

// subjectOf is a message's first words, less their figures, which change while it is read.
func subjectOf(text string) string {
	const enough = 3
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.Join(words[:min(len(words), enough)], " ")
}

// drawStatus shows the most pressing thing there is to say, from its start.
func (m *model) drawStatus(c canvas.Canvas) {
	status := m.status()
	if subject := subjectOf(status.Text); subject != m.reading.subject {
		m.reading = reading{subject, m.shown}
	}
	panel.Status(c, status, int((m.shown-m.reading.since)/pageTime))
}

func (m message) whole() panel.Message { return panel.Message{Text: m.text, Ink: m.ink} }

func (m *model) status() panel.Message {
	f := m.frame
	blame, alarm, welcome := panel.Blame(f), m.mode.alarm(f), m.mode.welcome(f)
	outcome := m.outcomeMessage()
	switch {
	case m.notice.left > 0:
		return m.notice.whole()
	case m.prompt.open():
		return panel.Message{Text: m.prompt.hint, Ink: canvas.Dim}
	case m.badEdit != nil:
		return panel.Message{Text: "✗ " + m.badEdit.Error() + ". The run goes on as it was.", Ink: canvas.Bad}
	case f.Snapshot.Deadlock != "":
		return m.deadlockMessage().whole()
	case outcome.Ink == canvas.Bad && !f.Paused:
		return outcome
	case f.Watched != nil && f.Watched.Traffic != "":
		return panel.Message{Text: f.Watched.Traffic, Ink: canvas.Strong}
	case alarm != "":
		return panel.Message{Text: alarm, Ink: canvas.Alarm}
	case outcome.Text != "" && !f.Paused:
		return outcome
	case f.Caption != "" && (f.Caveat == "" || m.captionShown < aboutTime):
		return panel.Message{Text: f.Caption, Ink: canvas.Strong}
	case f.Crowded && m.keys.clock.Enabled():
		return panel.Message{Text: f.Caveat, Ink: canvas.Warn, Offer: "c restarts on the virtual clock."}
	case blame != "":
		return panel.Message{Text: blame, Ink: canvas.Alarm}
	case f.Caveat != "" && (welcome == "" || f.Latest.Figures.Requests.Offered > 0):
		return panel.Message{Text: f.Caveat, Ink: canvas.Warn}
	case welcome != "":
		return panel.Message{Text: welcome}
	case f.Watched != nil:
		return m.cursorMessage()
	case len(f.Latest.Advice) > 0:
		return m.adviceMessage(f.Latest.Advice[0])
	case len(m.knobs.targets) == 0: // no knob is on the screen
		return panel.Message{}
	}
	return m.knobs.explain().whole()
}

func (m *model) outcomeMessage() panel.Message {
	o := m.frame.Outcome()
	status := panel.Message{Text: o.Text, Brief: o.Brief, Ink: map[verdict.Verdict]canvas.Ink{verdict.Better: canvas.Good, verdict.Worse: canvas.Bad}[o.Verdict]}
	if o.IsLetdown {
		status.Ink = canvas.Warn
	}
	if o.MayUndo && m.keys.undo.Enabled() {
		status.Offer = "u undoes it."
	}
	return status
}

// cursorMessage is on what is selected of a real service: the cure of some advice, or a knob.
func (m *model) cursorMessage() panel.Message {
	f := m.frame
	switch {
	case m.page != nil:
	case m.cursor.list == knobsPanel:
		return m.knobs.explain().whole()
	case len(f.Latest.Advice) > 0:
		a := f.Latest.Advice[m.cursor.advice]
		a.Text = cmp.Or(strings.TrimSpace(a.Cure+" "+a.Prediction), a.Text)
		return m.adviceMessage(a)
	}
	return panel.Message{}
}

// adviceMessage gives up the cause before the cure, since the panels show the cause too.
func (m *model) adviceMessage(a report.Advice) panel.Message {
	status := panel.Message{Text: a.Text, Brief: a.Cure}
	if m.keys.advice.Enabled() {
		status.Offer = offerOf(m.frame, a)
	}
	return status
}

// offerOf says what the advice key would do, or is "".
func offerOf(f *feed.Frame, a report.Advice) string {
	switch settings := settingsOf(f, a); {
	case settings == nil:
		return ""
	case a.Step != nil && a.Step.Setting != a.Set[0]:
		return "a takes it to " + settings[0].Value + " first."
	}
	return "a applies it."
}
