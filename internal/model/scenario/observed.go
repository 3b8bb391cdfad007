package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/workload"
)

// Values are settings by key, as they were read from a real process.
type Values map[string]string

// Take gives s, which is not yet shared, the values that it can hold, and ignores the rest.
// A resource or a task that it lacks is added, and the task has no share of the traffic.
func (s *Scenario) Take(values Values) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.makeRoomFor(key)
		if k, err := s.findKnob(key); err == nil {
			_ = k.Set(values[key])
		}
	}
	s.Pool.MinSize = min(s.Pool.MinSize, s.Pool.Size)
	if s.Mix == (workload.Mix{}) {
		s.Mix = New().Mix
	}
}

func (s *Scenario) makeRoomFor(key string) {
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	if first == last {
		return
	}
	switch table, name := key[:first], key[first+1:last]; {
	case table == "resource" && s.resourceIndex(name) < 0 && len(s.Resources) < MaxResources:
		s.Resources = append(s.Resources, NewResource(name))
	case table == "task" && s.taskIndex(name) < 0 && len(s.Tasks) < MaxTasks:
		task := NewTask(name)
		task.Share = 0
		s.Tasks = append(s.Tasks, task)
	}
}

// WithCPUScale is a copy of s in which all CPU time is multiplied.
func (s *Scenario) WithCPUScale(factor float64) *Scenario {
	scaled := s.Clone()
	for i := range scaled.Tasks {
		scaled.Tasks[i].CPUScale *= factor
	}
	return scaled
}
