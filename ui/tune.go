package ui

import (
	"context"
	"strconv"
	"sync/atomic"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// The tunePage searches while the run goes on, then shows its proposal.
type tunePage struct {
	*background[*tune.Result]
	scenario *scenario.Scenario // that the search is for
	progress *atomic.Pointer[tune.Progress]
}

// follow searches afresh whenever a setting changes, so that a proposal is never
// for some earlier scenario.
func (p *tunePage) follow(m *model) {
	was, f := p.scenario, m.frame
	p.scenario = f.Scenario
	if sameSettings(was, f.Scenario) {
		return
	}
	p.stop()
	progress := new(atomic.Pointer[tune.Progress])
	progress.Store(&tune.Progress{Stage: "starting"})
	options := tune.Options{Reach: f.Scenario.Reach, Threads: spareThreads(f), Progress: func(now tune.Progress) { progress.Store(&now) }}
	p.progress = progress
	p.background = predict(m, func(ctx context.Context, s *scenario.Scenario, rows *trace.Trace) (*tune.Result, error) {
		options.Trace = rows
		return tune.Tune(ctx, s, options)
	})
}

func newTunePage(m *model) *tunePage {
	p := new(tunePage)
	p.follow(m)
	return p
}

// proposal is the settings to apply, if the search has found some.
func (p *tunePage) proposal() (settings []scenario.Setting) {
	if p.finished() && p.err == nil && p.value.WorthTrying() {
		for _, change := range p.value.Changes {
			settings = append(settings, scenario.Setting{Key: change.Key, Value: change.To})
		}
	}
	return settings
}

func (p *tunePage) draw(box canvas.Canvas, m *model) {
	box = besideTimeline(box, m.frame)
	if p.finished() {
		panel.Tune(box, p.value, p.err, modelNotes(m.frame, p.value)...)
	} else {
		panel.TuneProgress(box, *p.progress.Load())
	}
}

// modelNotes are what the user must know of a real process's model. result may be nil.
func modelNotes(f *feed.Frame, result *tune.Result) (notes []string) {
	if f.Watched == nil || result == nil {
		return nil
	}
	if f.Scenario.SLO == (scenario.SLO{}) {
		notes = append(notes, "The limits are a guess; the SLO knobs set your own.")
	}
	return notes
}

func (p *tunePage) press(msg tea.KeyMsg, m *model) bool {
	if !key.Matches(msg, m.keys.enter) {
		return false
	}
	if !p.finished() {
		return true
	}
	m.setPage(nil)
	if settings := p.proposal(); settings != nil {
		predicted := &p.value.After.Figures
		if m.frame.Watched != nil && limitGrowth(m.frame.Scenario, settings) {
			predicted = nil
		}
		m.try(settings, predicted, "")
	}
	return true
}

// limitGrowth lets a real service's pools at most double at a step, and reports whether that held any back.
func limitGrowth(from *scenario.Scenario, settings []scenario.Setting) (isLimited bool) {
	for i, setting := range settings {
		k, _ := from.Knob(setting.Key)
		if !k.CountsConnections {
			continue
		}
		now, _ := strconv.Atoi(k.String())
		if to, _ := strconv.Atoi(setting.Value); to > 2*now {
			settings[i].Value, isLimited = strconv.Itoa(2*now), true
		}
	}
	return isLimited
}
