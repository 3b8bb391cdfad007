package scenario

// Flat is every setting of a scenario by its key, defaults included, and no
// steps. It is for records of what was: unlike a file, it means the same after a
// default has changed, and is not held to the limits on input.
type Flat struct {
	Service map[string]string
	Tasks   []map[string]string
}

// Flatten lists the settings of s.
func (s *Scenario) Flatten() *Flat {
	texts := func(knobs []Knob) map[string]string {
		all := map[string]string{}
		for _, k := range knobs {
			if !isWeight(k.Key) {
				all[k.Key] = k.String()
			}
		}
		return all
	}
	f := &Flat{Service: texts(s.serviceKnobs())}
	for i := range s.Tasks {
		f.Tasks = append(f.Tasks, texts(s.Tasks[i].knobs(false)))
	}
	return f
}

// Scenario has the default for any setting that f lacks, or that only a later
// tuneloop can read.
func (f *Flat) Scenario() *Scenario {
	set := func(knobs []Knob, texts map[string]string) {
		for _, k := range knobs {
			if text, ok := texts[k.Key]; ok {
				_ = k.Set(text)
			}
		}
	}
	s := New()
	set(s.serviceKnobs(), f.Service)
	for _, texts := range f.Tasks {
		task := NewTask("")
		set(task.knobs(false), texts)
		s.Tasks = append(s.Tasks, task)
	}
	return s
}
