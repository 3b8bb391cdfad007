package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A point is the user's scenario with some settings changed.
type point struct {
	*scenario.Scenario
	base    *scenario.Scenario
	changes []scenario.Setting // by key
}

func (p point) id() string { return fmt.Sprint(p.changes) }

// with is p with more settings. It reports false if they contradict others.
func (p point) with(settings ...scenario.Setting) (point, bool) {
	changes := slices.Clone(p.changes)
	for _, setting := range settings {
		changes = slices.DeleteFunc(changes, func(c scenario.Setting) bool { return c.Key == setting.Key })
		if setting != p.own(setting.Key) {
			changes = append(changes, setting)
		}
	}
	slices.SortFunc(changes, func(a, b scenario.Setting) int { return cmp.Compare(a.Key, b.Key) })
	s, err := p.base.With(changes...)
	return point{s, p.base, changes}, err == nil
}

// withoutMoot is p without the changes that others have left with no effect, as a chunk time
// does to a chunk size.
func (p point) withoutMoot() point {
	for _, change := range p.changes {
		if back, ok := p.with(p.own(change.Key)); ok && p.isMoot(change.Key) && back.isMoot(change.Key) {
			p = back
		}
	}
	return p
}

// isMoot reports whether a knob has no effect at any time in a run.
func (p point) isMoot(key string) bool {
	for now := range p.AsSteps() {
		if k, _ := now.Knob(key); k.Moot == "" {
			return false
		}
	}
	return true
}

// indexOf is where a key is among the changes, or -1.
func (p point) indexOf(key string) int {
	return slices.IndexFunc(p.changes, func(c scenario.Setting) bool { return c.Key == key })
}

// own is the user's setting of a key.
func (p point) own(key string) scenario.Setting {
	return scenario.Setting{Key: key, Value: p.ownKnob(key).String()}
}

func (p point) ownKnob(key string) scenario.Knob {
	k, _ := p.base.Knob(key) // every key is from the table
	return k
}

// isConnections reports whether a knob counts connections to a database or the like.
func (p point) isConnections(key string) bool { return p.ownKnob(key).CountsConnections }

// workers is 0 if no work is on the pool at any time.
func (p point) workers() int {
	for now := range p.AsSteps() {
		if now.Uses(engine.Pool) {
			return p.Pool.Size
		}
	}
	return 0
}

// changed lists the changes that take a remedy.
func (p point) changed(remedy scenario.Remedy) []scenario.Setting {
	return slices.DeleteFunc(slices.Clone(p.changes), func(c scenario.Setting) bool { return p.ownKnob(c.Key).Remedy != remedy })
}

// assumedItems lists the work that p chunks without knowing how many items it has.
func (p point) assumedItems() (assumed []scenario.Work) {
	for work := range p.Work() {
		if work.Items == scenario.DefaultItems && slices.Contains(p.changes, scenario.Setting{Key: work.Key("run"), Value: engine.Chunked.String()}) {
			assumed = append(assumed, work)
		}
	}
	return assumed
}

// texts is the changes as --set takes them.
func (p point) texts() (texts []string) {
	for _, setting := range p.base.SettingsFor(p.Scenario) {
		texts = append(texts, setting.String())
	}
	return texts
}
