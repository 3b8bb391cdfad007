package diagnose

import (
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestThreadsThatComputeAreNeverRaisedFarPastTheCores(t *testing.T) {
	for _, c := range []struct {
		hashes float64 // for each lookup
		most   int
	}{{10, 8}, {0.01, 60}} {
		hash, lookup := scenario.NewTask("hash"), scenario.NewTask("lookup")
		hash.Run, hash.CPU, hash.Share = engine.Threadpool, 60*ms, c.hashes
		lookup.Run, lookup.Wait = engine.Threadpool, 60*ms
		s := scenario.New()
		s.Tasks, s.Load.Rate = []scenario.Task{hash, lookup}, 10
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
