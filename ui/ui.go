// Package ui is tuneloop's dashboard. It belongs to the command: its functions
// take the command's internal types, and are no API for other programs.
package ui

import (
	"context"
	"errors"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	// frameInterval is how often the figures move.
	frameInterval = 100 * time.Millisecond
	// paintsPerSecond bounds how long a key waits to be seen. Each costs a wake-up, even with nothing to paint.
	paintsPerSecond = 30
)

// Run shows the feed until the user quits or ctx is done, then closes it. The
// terminal is restored however it ends.
func Run(ctx context.Context, f feed.Feed, options dashboard.Options) error {
	m := newModel(f, options, lipgloss.ColorProfile())
	// Signals come through ctx. Bubble Tea's own handler would wait for ever to
	// deliver one to a program that ctx has just ended.
	guarded := &guard{model: m}
	program := tea.NewProgram(guarded, tea.WithoutSignalHandler(),
		tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(paintsPerSecond))
	// Given ctx itself, it would close its input while another goroutine still reads that.
	defer context.AfterFunc(ctx, program.Quit)()
	defer reportContinues(program)()
	_, err := program.Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		err = nil
	}
	if guarded.isStuck() {
		return errors.Join(err, ErrStuck)
	}
	return errors.Join(err, closeOrAbandon(m))
}

// Render is Run with no terminal, as fast as it can go. Nothing about this
// machine reaches the screens that options.Mirror is shown. It stops early if the
// mirror or the tap fails, and leaves that error to their owner.
func Render(ctx context.Context, f feed.Feed, options dashboard.Options, take dashboard.Take) error {
	m := newModel(f, options, termenv.TrueColor)
	m.Update(tea.WindowSizeMsg{Width: take.Width, Height: take.Height})
	for m.shown <= take.Length && ctx.Err() == nil && m.lost == nil && !m.frame.Ended {
		if m.demoWaits() {
			time.Sleep(time.Millisecond)
			continue
		}
		if m.deadlocked() {
			take.Length = min(take.Length, m.shown+noticeTime) // long enough to read why
		}
		m.mirror(m.shown, m.draw())
		m.advance(frameInterval)
	}
	err := m.close()
	if ctx.Err() != nil {
		err = errors.Join(errors.New("interrupted at "+format.Clock(m.shown)), err)
	}
	return err
}
