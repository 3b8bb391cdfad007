package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestThreadsThatComputeAreNeverRaisedFarPastTheCores(t *testing.T) {
	for _, c := range []struct {
		cpu, wait time.Duration
		most      int
	}{{60 * ms, 0, 8}, {0, 60 * ms, 60}} {
		task := scenario.NewTask("hash")
		task.Run, task.CPU, task.Wait = engine.Threadpool, c.cpu, c.wait
		s := scenario.New()
		s.Tasks = []scenario.Task{task}
		s.SetCores(2)
		ladder := (&trials{model: &Model{Scenario: s}}).ladder(&turn{key: libuvThreads, up: true, from: 4})
		check.Equal(t, "the most threads", slices.Max(ladder), c.most)
	}
}

func TestALargePoolIsSetBesideTheDatabasesOwnLimit(t *testing.T) {
	e, task := service()
	e.fills(task.calls(SQL, "SELECT a", 1, 5*ms))
	e.Processes = 4
	for size, want := range map[int]bool{20: false, 30: true} {
		cure := (&inquiry{Evidence: e}).poolCure(e.Pools[0], size)
		check.Equal(t, cure, strings.Contains(cure, "max_connections"), want)
	}
}
