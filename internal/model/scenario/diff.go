package scenario

import "cmp"

// A Difference is a knob that two scenarios set differently.
type Difference struct {
	Key, Label string
	From, To   string
}

func (d Difference) String() string { return cmp.Or(d.Label, d.Key) + " " + d.From + " → " + d.To }

// Diff lists what changes from s to other, which has the same shape. The
// priority mix counts once, not for each weight.
func (s *Scenario) Diff(other *Scenario) []Difference {
	from, to := s.knobsUnlike(other), other.knobsUnlike(s)
	var diff []Difference
	for i, k := range from {
		if !isWeight(k.Key) && k.String() != to[i].String() {
			diff = append(diff, Difference{k.Key, k.Label, k.String(), to[i].String()})
		}
	}
	return diff
}

// knobsUnlike is Knobs without the tasks that other has just the same.
func (s *Scenario) knobsUnlike(other *Scenario) []Knob {
	knobs := s.sharedKnobs()
	for i := range s.Tasks {
		if !s.Tasks[i].equal(&other.Tasks[i]) {
			knobs = append(knobs, s.knobsOfTask(&s.Tasks[i])...)
		}
	}
	return knobs
}

// SettingsFor is what With needs to turn s into other.
func (s *Scenario) SettingsFor(other *Scenario) []Setting {
	var settings []Setting
	for _, d := range s.Diff(other) {
		settings = append(settings, Setting{d.Key, d.To})
	}
	return settings
}
