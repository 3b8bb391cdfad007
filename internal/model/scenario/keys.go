package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
)

// TaskKey is the key of one of a task's knobs.
func TaskKey(task, key string) string { return "task." + task + "." + key }

// ResourceKey is the key of one of a resource's knobs.
func ResourceKey(resource, key string) string { return "resource." + resource + "." + key }

// Knobs returns every knob, bound to s.
func (s *Scenario) Knobs() []Knob {
	knobs := s.sharedKnobs()
	for i := range s.Tasks {
		knobs = append(knobs, s.knobsOfTask(&s.Tasks[i])...)
	}
	return s.Reach.mark(knobs)
}

// KnobsFor is Knobs with only the resource of the given queue, and the named tasks.
func (s *Scenario) KnobsFor(q engine.Queue, tasks ...string) []Knob {
	knobs := s.serviceKnobs()
	if i, ok := q.Resource(); ok {
		knobs = append(knobs, s.knobsOfResource(&s.Resources[i])...)
	}
	for _, name := range slices.Compact(tasks) {
		if t := s.Task(name); t != nil {
			knobs = append(knobs, s.knobsOfTask(t)...)
		}
	}
	return knobs
}

// Task finds a task by its name, or returns nil.
func (s *Scenario) Task(name string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Name == name }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

// sharedKnobs are those that belong to no task.
func (s *Scenario) sharedKnobs() []Knob {
	knobs := s.serviceKnobs()
	for i := range s.Resources {
		knobs = append(knobs, s.knobsOfResource(&s.Resources[i])...)
	}
	return knobs
}

// The knobsOf methods return rows under their full keys.

func (s *Scenario) knobsOfResource(r *engine.Resource) []Knob {
	return under(s.resourceKnobs(r), func(key string) string { return ResourceKey(r.Name, key) }, "resource", r.Name)
}

func (s *Scenario) knobsOfTask(t *Task) []Knob {
	knobs := under(s.taskKnobs(t), func(key string) string { return TaskKey(t.Name, key) }, "task", t.Name)
	for i := range knobs {
		knobs[i].rank = cmp.Or(knobs[i].rank, ranks+int(GroupTask)) // a task's knobs stay together
	}
	for i := range t.Stages {
		knobs = append(knobs, s.knobsOfStage(Work{&t.Stages[i], t, i})...)
	}
	return knobs
}

func (s *Scenario) knobsOfStage(w Work) []Knob {
	return under(s.stageKnobs(w.Stage), w.Key, "stage", w.Title())
}

// Knob finds a knob by its key, in any letter case. The error for an unknown
// key offers the nearest one.
func (s *Scenario) Knob(key string) (Knob, error) {
	k, err := s.findKnob(key)
	return s.Reach.mark([]Knob{k})[0], err
}

func (s *Scenario) findKnob(key string) (Knob, error) {
	if first, last := strings.Index(key, "."), strings.LastIndex(key, "."); first < last {
		switch strings.ToLower(key[:first]) {
		case "task":
			return s.taskKnob(key[first+1:last], key[last+1:])
		case "resource":
			return s.resourceKnob(key[first+1:last], key[last+1:])
		}
	}
	k, err := find(s.serviceKnobs(), key)
	if err != nil {
		err = cmp.Or(s.lacksPrefix(key), err)
	}
	return k, err
}

func (s *Scenario) resourceKnob(name, key string) (Knob, error) {
	i := s.resourceIndex(name)
	if i < 0 {
		return Knob{}, unknownResource(name, s.ResourceNames())
	}
	return find(s.knobsOfResource(&s.Resources[i]), ResourceKey(s.Resources[i].Name, key))
}

// taskKnob takes NAME or NAME.stage.ID as its path. Either name may hold dots.
func (s *Scenario) taskKnob(path, key string) (Knob, error) {
	if i := s.taskIndex(path); i >= 0 {
		t := &s.Tasks[i]
		return find(s.knobsOfTask(t), TaskKey(t.Name, key))
	}
	name := path
	for _, at := range stageInKey.FindAllStringIndex(path, -1) {
		name = path[:at[0]]
		if i := s.taskIndex(name); i >= 0 {
			return s.stageKnob(&s.Tasks[i], path[at[1]:], key)
		}
	}
	return Knob{}, fmt.Errorf("there is no task %s; did you mean %s?", input.Quote(name), input.Quote(Nearest(name, s.TaskNames())))
}

var stageInKey = regexp.MustCompile(`(?i)\.stage\.`)

func (s *Scenario) stageKnob(t *Task, id, key string) (Knob, error) {
	i := t.StageIndex(id)
	if i < 0 {
		return Knob{}, t.UnknownStage(id)
	}
	work := Work{&t.Stages[i], t, i}
	return find(s.knobsOfStage(work), work.Key(key))
}

// UnknownStage is the error for an ID that none of the task's stages has.
func (t *Task) UnknownStage(id string) error {
	if len(t.Stages) == 0 {
		return fmt.Errorf("the task %s has no [[task.stage]]", input.Quote(t.Name))
	}
	return fmt.Errorf("the task %s has no stage %s; did you mean %s?", input.Quote(t.Name), input.Quote(id), input.Quote(Nearest(id, t.StageIDs())))
}

func (s *Scenario) resourceIndex(name string) int {
	name = NameKey(name)
	return slices.IndexFunc(s.Resources, func(r engine.Resource) bool { return NameKey(r.Name) == name })
}

// lacksPrefix is the error for NAME.KEY where task.NAME.KEY is meant, or nil.
func (s *Scenario) lacksPrefix(key string) error {
	if dot := strings.LastIndex(key, "."); dot > 0 {
		if i := s.resourceIndex(key[:dot]); i >= 0 {
			_, err := find(s.knobsOfResource(&s.Resources[i]), key)
			return err
		}
		if i := s.taskIndex(key[:dot]); i >= 0 {
			var keys []string
			for _, k := range s.Knobs() { // a task may have a section's name
				if table := k.Key[:max(strings.LastIndex(k.Key, "."), 0)]; table == "task."+s.Tasks[i].Name || strings.EqualFold(table, key[:dot]) {
					keys = append(keys, k.Key)
				}
			}
			return unknownKey(key, keys)
		}
	}
	return nil
}

func (s *Scenario) taskIndex(name string) int {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Name == name }); i >= 0 {
		return i // at a hundredth of the cost
	}
	name = NameKey(name)
	return slices.IndexFunc(s.Tasks, func(t Task) bool { return NameKey(t.Name) == name })
}

// NameKey is the same for any two spellings of a task's name: in another letter
// case, with spaces around it, or with its accents encoded as macOS does.
func NameKey(name string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(strings.TrimSpace(name))))
}

func find(knobs []Knob, key string) (Knob, error) {
	var keys []string
	for _, k := range knobs {
		if strings.EqualFold(k.Key, key) {
			return k, nil
		}
		keys = append(keys, k.Key)
	}
	return Knob{}, unknownKey(key, keys)
}

func unknownKey(key string, known []string) error {
	const few, typo = 4, 2
	nearest := Nearest(key, known)
	if len(known) <= few && levenshtein.ComputeDistance(key[:min(len(key), 256)], nearest) > typo {
		return fmt.Errorf("unknown key; use %s", format.Or(known))
	}
	return fmt.Errorf("unknown key; did you mean %s?", nearest)
}

// Nearest is the known name most like the given one. The right word in the
// wrong section counts as very near.
func Nearest(name string, known []string) string {
	lastWord := func(key string) string { return strings.Trim(key[strings.LastIndex(key, ".")+1:], "[]") }
	name = strings.ToLower(name[:min(len(name), 256)])
	name = strings.NewReplacer("replicas", "processes", "instances", "processes").Replace(name) // as Kubernetes and pm2 say
	best, bestScore := "", 0
	for _, k := range known {
		lower := strings.ToLower(k)
		score := levenshtein.ComputeDistance(name, lower) + 2*levenshtein.ComputeDistance(lastWord(name), lastWord(lower))
		if best == "" || score < bestScore {
			best, bestScore = k, score
		}
	}
	return best
}

func isWeight(key string) bool { return strings.HasPrefix(key, PriorityMix+".") }

// Values is every setting by its key, for a report.
func (s *Scenario) Values() map[string]any {
	values := map[string]any{}
	for _, k := range s.Knobs() {
		if !isWeight(k.Key) {
			values[k.Key] = k.Literal()
		}
	}
	return values
}
