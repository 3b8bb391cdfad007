package scenario

import "slices"

// Deadlockable names resources that requests can each keep while they wait for the next,
// in a ring that nothing ends. It returns nil if there is no such ring. More slots make a
// deadlock rarer, so a run that has none proves little.
func (s *Scenario) Deadlockable() []string {
	next := map[string][]string{} // the resources that are waited for while one is kept
	for _, task := range s.Tasks {
		var kept []string
		for _, stage := range task.Stages {
			if stage.Use == "" || slices.Contains(kept, stage.Use) {
				continue
			}
			for _, held := range kept {
				if s.canRunOut(held) {
					next[held] = append(next[held], stage.Use)
				}
			}
			if stage.Keep {
				kept = append(kept, stage.Use)
			}
		}
	}
	visited := map[string]bool{}
	for _, r := range s.Resources {
		if ring := findRing(next, []string{r.Name}, visited); ring != nil {
			return ring
		}
	}
	return nil
}

// canRunOut reports whether requests can keep all of a resource, and wait for it for ever.
func (s *Scenario) canRunOut(name string) bool {
	r := s.Resources[slices.Index(s.ResourceNames(), name)]
	keepers := 0
	for _, task := range s.Tasks {
		switch {
		case !task.Keeps(name):
		case task.Concurrency == 0:
			keepers += r.Size
		default:
			keepers += task.Concurrency
		}
	}
	return r.Timeout == 0 && keepers >= r.Size
}

// Keeps reports whether a task's requests hold a slot of a resource until they end.
func (t *Task) Keeps(resource string) bool {
	return slices.ContainsFunc(t.Stages, func(stage Stage) bool { return stage.Keep && stage.Use == resource })
}

// findRing follows a path until it meets itself.
func findRing(next map[string][]string, path []string, visited map[string]bool) []string {
	last := path[len(path)-1]
	if visited[last] {
		return nil
	}
	visited[last] = true
	for _, to := range next[last] {
		if i := slices.Index(path, to); i >= 0 {
			return path[i:]
		}
		if ring := findRing(next, append(path, to), visited); ring != nil {
			return ring
		}
	}
	return nil
}
