package scenario

// Flat is every setting of a scenario by its key, defaults included, and no
// steps. It is for records of what was: unlike a file, it means the same after a
// default has changed, and is not held to the limits on input.
type Flat struct {
	Service   map[string]string
	Tasks     []map[string]string
	Stages    map[int][]map[string]string `json:",omitempty"` // by task
	Resources []map[string]string         `json:",omitempty"`
	Traced    map[string]Traced           `json:",omitempty"` // by the start of a task's or a stage's keys
	Reach     Reach                       `json:",omitempty"`
}

// Flatten lists the settings of s.
func (s *Scenario) Flatten() *Flat {
	f := &Flat{Service: texts(s.serviceKnobs()), Stages: map[int][]map[string]string{}, Traced: map[string]Traced{}, Reach: s.Reach}
	for _, r := range s.Resources {
		f.Resources = append(f.Resources, texts(s.resourceTable(&r)))
	}
	for i, task := range s.Tasks {
		f.Tasks = append(f.Tasks, texts(s.taskTable(&task)))
		for _, stage := range task.Stages {
			f.Stages[i] = append(f.Stages[i], texts(s.stageTable(&stage)))
		}
	}
	for key, traced := range s.traceFacts() {
		if *traced != (Traced{}) {
			f.Traced[key] = *traced
		}
	}
	return f
}

// traceFacts points to what the trace decides for each task and each stage.
func (s *Scenario) traceFacts() map[string]*Traced {
	facts := map[string]*Traced{}
	for work := range s.Work() {
		facts[TaskKey(work.Task.Name, "")] = &work.Task.Traced
		facts[work.Key("")] = &work.Traced
	}
	return facts
}

func texts(knobs []Knob) map[string]string {
	all := map[string]string{}
	for _, k := range knobs {
		if !isWeight(k.Key) {
			all[k.Key] = k.String()
		}
	}
	return all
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
	s.Reach = f.Reach
	set(s.serviceKnobs(), f.Service)
	for _, texts := range f.Resources {
		r := NewResource("")
		set(s.resourceTable(&r), texts)
		s.Resources = append(s.Resources, r)
	}
	for i, texts := range f.Tasks {
		task := NewTask("")
		for _, texts := range f.Stages[i] {
			stage := NewStage("")
			set(s.stageTable(&stage), texts)
			task.Stages = append(task.Stages, stage)
		}
		set(s.taskTable(&task), texts)
		s.Tasks = append(s.Tasks, task)
	}
	for key, traced := range s.traceFacts() {
		*traced = f.Traced[key]
	}
	return s
}
