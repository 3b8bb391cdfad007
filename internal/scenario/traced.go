package scenario

import (
	"time"
)

// Traced is what a trace decides for a task, by giving it in every one of the
// task's rows.
type Traced struct {
	CPU, Wait, Priority bool
	MeanCPU, MeanWait   time.Duration
}

// survey notes on each task what the trace decides for it.
func (l *loader) survey() {
	if l.Survey == nil || l.s.Load.Trace == "" {
		return
	}
	for i, traced := range l.Survey(l.s) {
		l.s.Tasks[i].Traced = traced
	}
}

// restated lists the keys whose values only repeat a mean of the trace, as those
// of a saved scenario do until someone edits them.
func (s *Scenario) restated() map[string]bool {
	near := func(d, mean time.Duration) bool { return (d - mean).Abs() <= mean/100+2*time.Microsecond }
	keys := map[string]bool{}
	for _, t := range s.Tasks {
		keys[TaskKey(t.Name, "cpu")] = near(t.CPU, t.Traced.MeanCPU)
		keys[TaskKey(t.Name, "wait")] = near(t.Wait, t.Traced.MeanWait)
	}
	return keys
}

// overruled is a comment for a task's key that the trace decides, or "".
func (s *Scenario) overruled(t Task, key string) string {
	if s.Load.Trace != "" && (key == "cpu" && t.Traced.CPU || key == "wait" && t.Traced.Wait) {
		return " # the trace's " + key + "_ms decides, not this"
	}
	return ""
}
