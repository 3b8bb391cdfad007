package ui

import (
	"context"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

const (
	// headStart lets queues fill before the two sides are first seen.
	headStart = 20 * time.Second
	// sidesPatience is how long the sides may work before they show how far they are.
	sidesPatience = 250 * time.Millisecond
)

// The sideBySidePage runs the settings before the last change beside the present ones. The
// runs keep pace with the dashboard's clock, in the background.
type sideBySidePage struct {
	opened *scenario.Scenario // the dashboard's, when the page opened
	base   *scenario.Scenario // what that is simulated as
	undo   []scenario.Setting // from base to the left side
	seen   *scenario.Scenario // the dashboard's, when the pair started
	advise bool               // the sides are the same, so the right may take the advice

	clock, to time.Duration // the dashboard's time, and what the pair's should be
	pair      *feed.Pair
	playing   *background[[2]*feed.Frame] // has the pair to itself; nil between beats
	advised   bool                        // the pair's right side has the advice
	shown     panel.Sides
}

func newSideBySidePage(f *feed.Frame) *sideBySidePage {
	p := &sideBySidePage{opened: f.Scenario, base: f.ToPredict(), clock: f.Snapshot.Now, to: headStart}
	if n := len(f.Changes); n > 0 {
		p.undo = f.Undo(n - 1)
	}
	return p
}

func (p *sideBySidePage) follow(m *model) {
	f := m.frame
	p.to, p.clock = p.to+f.Snapshot.Now-p.clock, f.Snapshot.Now
	if f.Scenario != p.seen || p.advise && advised(f) != nil {
		p.start(f)
	}
	if p.playing != nil && p.playing.finished() {
		p.collect()
	}
	if p.pair == nil || p.playing != nil || p.shown.Err != nil || p.pair.Now()+feed.Beat > p.to {
		return
	}
	p.to = min(p.to, p.pair.Now()+feed.Memory) // runs that cannot keep up fall behind
	pair, to, patience := p.pair, p.to, sidesPatience
	if m.inVirtualDemo() {
		patience = engine.Never
	}
	p.playing = inBackground(func(ctx context.Context) ([2]*feed.Frame, error) { return pair.Play(ctx, to, patience) })
	if m.inVirtualDemo() { // every take sees the same frames
		<-p.playing.done
		p.collect()
	}
}

// start runs both sides again from the beginning, so that the right has had its settings all
// along. The picture stays until they have one of their own.
func (p *sideBySidePage) start(f *feed.Frame) {
	p.stop()
	p.seen, p.advise, p.advised, p.to = f.Scenario, false, false, min(p.to, feed.Memory)
	before, err := p.base.With(p.undo...)
	p.shown.Err = err
	if err != nil {
		return
	}
	after, err := p.base.With(p.opened.SettingsFor(f.Scenario)...)
	if err == nil && before.Diff(after) == nil {
		settings := advised(f)
		p.advise, p.advised = settings == nil, settings != nil
		after, err = after.With(settings...)
	}
	p.shown.Err = err
	if err == nil {
		p.pair, p.shown.Stale = feed.NewPair(before, after), true
	}
}

func (p *sideBySidePage) collect() {
	p.shown = panel.Sides{Frames: p.playing.value, Advised: p.advised, Err: p.playing.err}
	p.playing = nil
}

// stop does not wait for a beat that is being played.
func (p *sideBySidePage) stop() {
	pair, playing := p.pair, p.playing
	if pair == nil {
		return
	}
	p.pair, p.playing = nil, nil
	playing.stop()
	go func() {
		if playing != nil {
			<-playing.done
		}
		_ = pair.Close() // nothing shows its runs any more
	}()
}

func (p *sideBySidePage) draw(c canvas.Canvas, _ *model) { p.shown.Draw(c) }

func (p *sideBySidePage) press(msg tea.KeyMsg, m *model) bool {
	switch {
	case key.Matches(msg, m.keys.sideBySide):
		m.setPage(nil)
	case key.Matches(msg, m.keys.advice) && p.shown.Advised && !p.shown.Stale && p.shown.Err == nil:
		// The advice on the screen, which the run's own may have moved on from.
		m.adopt(p.shown.Frames[0].Scenario.SettingsFor(p.shown.Frames[1].Scenario))
	default:
		return false
	}
	return true
}
