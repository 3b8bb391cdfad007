package scenario

import "cmp"

// A Reach says which knobs act on a real process. For each key it has "" if the knob
// acts, and otherwise what would make it. A key that it lacks only describes a model.
// The nil Reach is a model's, where every knob acts.
type Reach map[string]string

// Acts reports whether the knobs with those keys all act.
func (r Reach) Acts(keys ...string) bool {
	for _, key := range keys {
		if lacks, listed := r[key]; r != nil && (!listed || lacks != "") {
			return false
		}
	}
	return true
}

// Covers reports whether the settings are all of knobs that act.
func (r Reach) Covers(settings []Setting) bool {
	for _, setting := range settings {
		if !r.Acts(setting.Key) {
			return false
		}
	}
	return true
}

// mark tells knobs whether they act, and takes those that r lacks off the dashboard.
func (r Reach) mark(knobs []Knob) []Knob {
	if r == nil {
		return knobs
	}
	for i := range knobs {
		k := &knobs[i]
		lacks, listed := r[k.Key]
		k.Moot, k.Inert = cmp.Or(lacks, k.Moot), !r.Acts(k.Key)
		if !listed {
			k.Label = ""
		}
	}
	return knobs
}

// WhyMoot is a sentence, without its full stop, on why a knob that is moot is so.
func (k Knob) WhyMoot() string {
	if k.Inert {
		return k.Label + " cannot act on this process: " + k.Moot
	}
	return k.Label + " has no effect now: " + k.Moot
}
