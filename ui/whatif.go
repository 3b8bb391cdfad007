package ui

import (
	"context"
	"errors"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/panel"
)

// whatIfRows is the most predictions that are shown.
const whatIfRows = 12

// A curve is the predictions for one knob.
type curve struct {
	predictions []tune.Prediction
	caveat      string // of the scenario that they were made on
}

// The whatIfPage predicts values around the selected knob's, on the virtual clock.
type whatIfPage struct {
	*background[curve]
	scenario *scenario.Scenario
	key      string
}

// follow predicts afresh, unless the curve still holds: the same knob has only
// moved along it.
func (p *whatIfPage) follow(m *model) {
	f, k := m.frame, m.knobs.Current()
	if p.key == k.Key && (p.scenario == f.Scenario || p.predictionFor(f.Scenario) != nil) {
		p.scenario = f.Scenario
		return
	}
	p.stop()
	threads, watched := spareThreads(f), f.Watched
	p.scenario, p.key = f.Scenario, k.Key
	p.background = predict(m, func(ctx context.Context, s *scenario.Scenario, rows *trace.Trace) (curve, error) {
		var err error
		switch {
		case watched != nil && k.Key == "load.rate": // which a trace does not have
			s.Load.Trace, rows = "", nil
			s.Load.Rate = f.Scenario.Load.Rate
		case watched != nil:
			err = unknownCap(s, k.Key)
		}
		if err != nil {
			return curve{}, err
		}
		predictions, err := tune.WhatIf(ctx, s, rows, k.Key, whatIfRows, threads)
		return curve{predictions, s.Caveat}, err
	})
}

// unknownCap is an error if key caps a task that has no requests in a real process's model.
func unknownCap(model *scenario.Scenario, key string) error {
	for _, t := range model.Tasks {
		if key == scenario.TaskKey(t.Name, "concurrency") && t.Share == 0 {
			return errors.New("no request of late was to a route named " + t.Name + "; to predict a cap, give admit the route's name, such as GET /report")
		}
	}
	return nil
}

// predictionFor is nil unless s differs from the page's scenario only by a value on the curve.
func (p *whatIfPage) predictionFor(s *scenario.Scenario) *stats.Figures {
	if p.scenario == nil || !p.finished() || !p.scenario.SameShape(s) {
		return nil
	}
	if diff := p.scenario.Diff(s); len(diff) == 1 && diff[0].Key == p.key {
		for _, prediction := range p.value.predictions {
			if slices.Contains(prediction.Values, diff[0].To) {
				return &prediction.Report.Figures
			}
		}
	}
	return nil
}

func (p *whatIfPage) draw(box canvas.Canvas, m *model) {
	box = besideTimeline(box, m.frame)
	if p.finished() {
		panel.WhatIf(box, m.knobs.Current(), p.value.predictions, p.value.caveat, p.err)
	} else {
		panel.WhatIfProgress(box, m.knobs.Current())
	}
}

func (p *whatIfPage) press(msg tea.KeyMsg, m *model) bool {
	if !key.Matches(msg, m.keys.whatIf) {
		return false
	}
	m.setPage(nil)
	return true
}
