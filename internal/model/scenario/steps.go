package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// readSteps reads the script, and rehearses it so that it cannot fail mid-run.
func (l *loader) readSteps(blocks []*block) error {
	if len(blocks) > MaxSteps {
		return &lineError{blocks[MaxSteps].line, "step", fmt.Errorf("too many; a scenario may have up to %d", MaxSteps)}
	}
	type placed struct {
		Step
		line int
	}
	var steps []placed
	scratch := l.s.Clone()
	for _, b := range blocks {
		step, err := readStep(b, scratch)
		if err != nil {
			return err
		}
		steps = append(steps, placed{step, b.line})
	}
	slices.SortStableFunc(steps, func(a, b placed) int { return cmp.Compare(a.At, b.At) })

	rehearsal := l.s.Clone()
	for _, step := range steps {
		var err error
		if rehearsal, err = rehearsal.With(step.Set...); err != nil {
			return &lineError{step.line, "step", err}
		}
		l.s.Steps = append(l.s.Steps, step.Step)
		for _, setting := range step.Set {
			l.origin[setting.Key] = cmp.Or(l.origin[setting.Key], inAStep)
		}
	}
	return nil
}

// readStep tries each of a step's values on scratch.
func readStep(b *block, scratch *Scenario) (Step, error) {
	var step Step
	for _, e := range b.entries {
		var err error
		switch key := strings.ToLower(e.key); {
		case key == "at":
			err = setTyped(knob.Duration(&step.At, 0, MaxRun), e)
		case key == "say":
			err = setTyped(knob.Text(&step.Say, 500), e)
		case key == "press":
			err = step.readPress(e)
		case key == "set" && e.kind != unstable.Table:
			err = errors.New(`the wrong type; use a table, like { "pool.size" = 4 }`)
		case key == "set."+PriorityMix && e.kind == unstable.Table:
			err = step.add(scratch, entry{key: e.key, kind: unstable.String, text: "0/0/0/0"}) // its weights follow
		case !within(key, "set"):
			err = unknownKey(key, []string{"at", "set", "say", "press"})
		case e.kind != unstable.Table:
			err = step.add(scratch, e)
		}
		if err != nil {
			return Step{}, &lineError{e.line, "step." + e.key, err}
		}
	}
	if _, ok := b.lookUp("at"); !ok {
		return Step{}, &lineError{b.line, "step.at", errors.New(`missing; say when, like at = "10s"`)}
	}
	return step, nil
}

// pressable are the dashboard keys that a file from anyone may press: none of
// them writes a file or quits.
var pressable = []string{"t", "w", "b", "a", "z", "e", "u", "H", "enter", "esc"}

func (step *Step) readPress(e entry) error {
	key := strings.TrimSpace(e.text)
	if len(key) > 1 {
		key = strings.ToLower(key) // a letter's case makes it another key
	}
	if e.kind != unstable.String || !slices.Contains(pressable, key) {
		return fmt.Errorf("%s is not allowed; use %s", input.Quote(e.text), format.Or(pressable))
	}
	step.Press = key
	return nil
}

func (step *Step) add(scratch *Scenario, e entry) error {
	k, err := scratch.Knob(e.key[len("set."):])
	if err != nil {
		return err
	}
	if !k.Live() {
		return errors.New("this cannot change during a run; set it outside [[step]]")
	}
	if err := setTyped(k.Value, e); err != nil {
		return err
	}
	// A step names each key once, so weights join a mix that is given whole.
	if i := slices.IndexFunc(step.Set, func(s Setting) bool { return s.Key == PriorityMix }); i >= 0 && isWeight(k.Key) {
		step.Set[i].Value = mixValue{&scratch.Mix}.String()
		return nil
	}
	if slices.ContainsFunc(step.Set, func(s Setting) bool { return s.Key == k.Key }) {
		return errors.New("this step sets it twice; keep one")
	}
	step.Set = append(step.Set, Setting{k.Key, k.String()})
	return nil
}
