package ui

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	// updatePatience is how long the dashboard may take over a message before the keys
	// that quit are read past it.
	updatePatience = time.Second
	// lastPatience is how long it then has to finish, once the terminal is restored.
	lastPatience = 2 * time.Second
	// maxHeldMessages bounds those that wait meanwhile. Any more are dropped.
	maxHeldMessages = 256
)

// ErrStuck is the error for a feed that has stopped responding. It is still in use,
// so no more may be asked of it.
var ErrStuck = errors.New("internal error: the run stopped responding, and was abandoned")

// A guard runs a model on another goroutine. Whatever that does, the user can still
// quit, and Bubble Tea can still restore the terminal.
type guard struct {
	model   tea.Model
	view    string
	pending chan updated // of the update that is overdue, or nil
	held    []tea.Msg
}

// updated is what came of one message.
type updated struct {
	cmd   tea.Cmd
	view  string
	panic string
}

// A recheckMsg has the guard look in on an overdue update.
type recheckMsg struct{}

func recheck() tea.Cmd {
	return tea.Tick(frameInterval, func(time.Time) tea.Msg { return recheckMsg{} })
}

func (g *guard) Init() tea.Cmd { return g.model.Init() }
func (g *guard) View() string  { return g.view }

func (g *guard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if g.pending == nil {
		g.begin(msg)
		return g, g.await(updatePatience)
	}
	switch key, _ := msg.(tea.KeyMsg); {
	case key.String() == "q" || key.Type == tea.KeyCtrlC:
		return g, tea.Quit
	case msg == recheckMsg{}:
		return g, g.await(time.Millisecond)
	case len(g.held) < maxHeldMessages || isFrame(msg):
		g.held = append(g.held, msg)
	}
	return g, nil
}

// isFrame tells the one message that must not be dropped, since it asks for the next.
func isFrame(msg tea.Msg) bool {
	_, is := msg.(frameMsg)
	return is
}

func (g *guard) begin(msg tea.Msg) {
	done := make(chan updated, 1)
	g.pending = done
	go func() {
		var u updated
		defer func() {
			if r := recover(); r != nil {
				u.panic = fmt.Sprintf("%v\n\n%s", r, debug.Stack())
			}
			done <- u
		}()
		_, u.cmd = g.model.Update(msg)
		u.view = g.model.View()
	}()
}

// await takes in the pending update and any messages that waited for it.
func (g *guard) await(patience time.Duration) tea.Cmd {
	var cmds []tea.Cmd
	for {
		select {
		case u := <-g.pending:
			g.pending = nil
			if u.panic != "" {
				panic(u.panic) // here Bubble Tea catches it
			}
			g.view, cmds = u.view, append(cmds, u.cmd)
		case <-time.After(patience):
			return tea.Batch(append(cmds, recheck())...)
		}
		if len(g.held) == 0 {
			return tea.Batch(cmds...)
		}
		g.begin(g.held[0])
		g.held, patience = g.held[1:], updatePatience
	}
}

// isStuck reports whether the model is still busy with an update.
func (g *guard) isStuck() bool {
	if g.pending == nil {
		return false
	}
	select {
	case <-g.pending:
		return false
	case <-time.After(lastPatience):
		return true
	}
}

// closePatience is longer than a watched command is given to end.
const closePatience = 20 * time.Second

// closeOrAbandon gives up on a feed that cannot be stopped.
func closeOrAbandon(m *model) error {
	done := make(chan error, 1)
	go func() { done <- m.close() }()
	select {
	case err := <-done:
		return err
	case <-time.After(closePatience):
		return ErrStuck
	}
}
