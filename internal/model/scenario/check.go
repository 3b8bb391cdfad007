package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/workload"
)

// check finds a setting that contradicts another, and returns its key.
func (s *Scenario) check() (string, error) {
	const leastQuota = 0.01 // cgroups allow no less
	switch {
	case s.Pool.MinSize > s.Pool.Size:
		return "pool.min_size", fmt.Errorf("%d is above pool.size; set it from 0 to %d", s.Pool.MinSize, s.Pool.Size)
	case s.Mix == workload.Mix{}:
		return PriorityMix, errors.New("every weight is 0; give at least one priority a weight")
	case s.Machine.Quota > 0 && s.Machine.Quota < leastQuota:
		return "machine.cpu_quota", fmt.Errorf("%g is too small; set it to 0, or to %g or more", s.Machine.Quota, leastQuota)
	case s.Load.Trace == "" && !slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.Share > 0 || t.Every > 0 }):
		return TaskKey(s.Tasks[0].Name, "share"), errors.New("every task's share is 0; give at least one a share")
	case tooShort(s.GC.Minor.Every):
		return "gc.minor_every", errTooOften
	case tooShort(s.GC.Major.Every):
		return "gc.major_every", errTooOften
	}
	for i := range s.Tasks {
		if key, err := s.Tasks[i].check(); err != nil {
			return key, err
		}
	}
	return "", nil
}

// shortestPeriod keeps what recurs from taking all of a run's time.
const shortestPeriod = 100 * time.Microsecond

var errTooOften = errors.New("too short; set it to 0s, or to 100us or more")

func tooShort(period time.Duration) bool { return period > 0 && period < shortestPeriod }

func (t *Task) check() (string, error) {
	if tooShort(t.Every) {
		return TaskKey(t.Name, "every"), errTooOften
	}
	calls := 0
	for work := range t.Work() {
		calls += work.Repeat * work.Parallel
		switch {
		case work.Keep && work.Use == "":
			return work.Key("keep"), errors.New(`there is no slot to keep; name a resource too, like use = "db"`)
		case work.Keep && work.Parallel > 1:
			return work.Key("keep"), errors.New("a kept slot carries one call at a time; remove keep or parallel")
		case calls > MaxCalls:
			key := "repeat"
			if work.Repeat == 1 {
				key = "parallel"
			}
			return work.Key(key), fmt.Errorf("this makes %d calls a request; repeat times parallel may add up to %d over a task's stages", calls, MaxCalls)
		}
	}
	return "", nil
}
