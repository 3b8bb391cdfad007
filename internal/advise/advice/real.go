package advice

import (
	"context"
	"slices"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
)

const noKnob = " No knob here can do that."

// Within is the advice for a real process, of which s is the model. Its settings are of
// knobs that act there, and so may be for a lesser goal than the most pressing. Its text
// goes on to say what else would help. It is nil if nothing would.
func Within(ctx context.Context, s *scenario.Scenario, reach scenario.Reach, options Options) (a *report.Advice, err error) {
	t := &trials{Lab: trial.NewLab(ctx, len(s.Tasks), options.Threads), s: s, options: options.Options}
	defer t.Fail(nil)
	t.Each(1, func(int) { a = t.within(reach) }) // which turns a panic into an error
	if err := t.Err(); err != nil {
		return nil, err
	}
	return a, nil
}

func (t *trials) within(reach scenario.Reach) *report.Advice {
	t.base = t.run(nil)
	if t.base == nil {
		return nil
	}
	left := int(mostEffort / trial.Effort(t.s, t.base.Figures) / stepsPerCure)
	acts := func(c cure.Cure) bool { return c.Remedy != scenario.Relaxing && reach.Covers(c.Steps[0]) }
	// best is for the first goal that has an offer among the wanted cures.
	best := func(goals []cure.Goal, wanted func(cure.Cure) bool) *report.Advice {
		for _, goal := range goals[:min(len(goals), mostGoals)] {
			diagnosis := goal.Diagnose(t.s, t.base.Figures)
			cures := slices.DeleteFunc(cure.For(t.s, t.base.Figures, diagnosis.Findings...), func(c cure.Cure) bool { return !wanted(c) })
			cures = cures[:min(len(cures), left)]
			left -= len(cures)
			if offers := t.offers(goal, cures); len(offers) > 0 {
				o := t.mildest(offers[0], goal, cures)
				a := about(goal, o.id, diagnosis.Text+" "+capitalised(o.text))
				a.Set, a.After = o.set, o.figures
				return &a
			}
		}
		return nil
	}

	missed := slices.DeleteFunc(slices.Clone(t.base.goals), func(g cure.Goal) bool { return !g.Missed() })
	first := t.goalsToTry()
	rest := slices.DeleteFunc(missed, func(g cure.Goal) bool {
		return slices.ContainsFunc(first, func(other cure.Goal) bool { return other.ID == g.ID })
	})
	if a := best(first, acts); a != nil {
		return a
	}
	// A lesser goal is no reason to refuse requests.
	lesser := best(rest, func(c cure.Cure) bool { return acts(c) && c.Remedy == scenario.Tuning })
	beyond := best(first, func(c cure.Cure) bool { return !acts(c) })
	switch {
	case beyond == nil:
		return lesser
	case lesser == nil:
		beyond.Text += noKnob
		beyond.Set, beyond.After = nil, nil
		return beyond
	}
	lesser.Text += " " + Cure(*beyond) + noKnob
	return lesser
}

// mildest is the first step that does nearly as much as an offer that falls short of its
// goal. A walk goes on for the least gain, which is no reason to open a hundred connections.
func (t *trials) mildest(o offer, goal cure.Goal, cures []cure.Cure) offer {
	i := slices.IndexFunc(cures, func(c cure.Cure) bool { return c.Key == o.key })
	if o.after.Met || cures[i].Remedy != scenario.Tuning {
		return o
	}
	for _, step := range cures[i].Steps {
		r := t.run(step)
		if r == nil || r.Figures == o.figures {
			break
		}
		if after := goal.Find(r.goals); after.Excess() <= o.after.Excess()+leastGain/2 && t.harmless(r, cures[i]) {
			return t.describe(cures[i], step, after, r)
		}
	}
	return o
}
