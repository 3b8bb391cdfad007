package scenario

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Traced is what a trace decides for a task or a stage, by giving it in every one of
// the task's rows. The means are for a whole request.
type Traced struct {
	CPU, Wait, Priority, Calls bool
	MeanCPU, MeanWait          time.Duration
	MeanCalls                  float64
	// Rate is how many rows of the task the trace has in a second.
	Rate float64 `json:",omitempty"`
}

// TracedTask is Traced for a task, and for each of its stages.
type TracedTask struct {
	Traced
	Stages []Traced
}

func (l *loader) survey() {
	if l.Survey == nil || l.s.Load.Trace == "" {
		return
	}
	l.s.NoteTraced(l.Survey(l.s))
}

// NoteTraced notes what its trace decides for each task of s, which is not yet shared.
func (s *Scenario) NoteTraced(tasks []TracedTask) {
	for i, traced := range tasks {
		task := &s.Tasks[i]
		task.Traced = traced.Traced
		for j, stage := range traced.Stages {
			task.Stages[j].Traced = stage
		}
	}
}

// findTrace looks for a trace beside the real file, if the scenario was reached
// through a symbolic link and the trace is not where that path leads.
func (l *loader) findTrace() {
	if _, err := os.Stat(l.s.TracePath()); l.s.Load.Trace == "" || l.origin["load.trace"] == "--set" || err == nil {
		return
	}
	if file, err := filepath.EvalSymlinks(l.file); err == nil {
		l.s.Dir = filepath.Dir(file)
	}
}

// restated lists the keys whose values only repeat a mean of the trace, as those
// of a saved scenario do until someone edits them.
func (s *Scenario) restated() map[string]bool {
	near := func(d, mean time.Duration) bool { return (d - mean).Abs() <= mean/100+2*time.Microsecond }
	keys := map[string]bool{}
	var rate, shares float64
	for _, t := range s.Tasks {
		if t.Every == 0 {
			rate, shares = rate+t.Traced.Rate, shares+t.Share
		}
	}
	keys["load.rate"] = math.Abs(s.Load.Rate-rate) <= rate/100+0.01
	for _, t := range s.Tasks {
		keys[TaskKey(t.Name, "share")] = math.Abs(t.Share/shares-t.Traced.Rate/rate) <= 1e-6
	}
	for work := range s.Work() {
		keys[work.Key("cpu")] = near(work.CPU, work.Traced.MeanCPU) || work.Traced.Calls && near(work.CPU, work.perCall(work.Traced.MeanCPU))
		keys[work.Key("wait")] = near(work.Wait, work.Traced.MeanWait) || work.Traced.Calls && near(work.Wait, work.perCall(work.Traced.MeanWait))
		for _, key := range []string{"repeat", "parallel"} {
			keys[work.Key(key)] = work.Traced.Calls
		}
		for _, key := range []string{"distribution", "sigma"} {
			keys[work.Key(key)] = work.Traced.Calls || work.Traced.CPU && keys[work.Key("cpu")]
		}
	}
	return keys
}

func (w Work) perCall(total time.Duration) time.Duration {
	return time.Duration(float64(total) / max(w.Traced.MeanCalls, 1e-9))
}

// overruled is a comment for a key that the trace decides, or "".
func (s *Scenario) overruled(traced Traced, key string) string {
	switch {
	case s.Load.Trace == "":
	case traced.Calls && slices.Contains([]string{"cpu", "wait", "repeat", "parallel"}, key):
		return " # the trace's calls decide, not this"
	case key == "cpu" && traced.CPU || key == "wait" && traced.Wait:
		return " # the trace's " + key + "_ms decides, not this"
	}
	return ""
}
