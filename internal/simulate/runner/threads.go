package runner

import (
	"runtime"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	// spareThreads are for the clients, the dashboard and the collector.
	spareThreads = 5
	// spawnThreads is room for Spawn tasks. Past it the machine is hopelessly
	// overloaded, and it no longer matters who shares out the cores.
	spawnThreads = 48
	// mostThreads is what one process can have. A cluster with more is as overloaded.
	mostThreads = 1 + scenario.MaxWorkers + 1024
	// threadsAtOnce is how much GOMAXPROCS grows by. Each change stops the world
	// for up to 32 ms, so one should last through a good deal of knob turning.
	threadsAtOnce = 32
)

// reserveThreads lets every thread that s can keep busy run at once, so that the
// kernel shares the cores among them, as it does for Node. Left to Go's own
// scheduler, two busy workers on two cores would give 10 ms of false lag. The price
// is that a garbage collection wakes every processor, which can delay a key press when
// there are hundreds.
//
// This package is only ever part of the command, which may set such things.
func reserveThreads(s *scenario.Scenario) {
	threads := min(s.Cluster.Processes*(1+s.Pool.Size+s.IO.Threads), mostThreads) + spareThreads
	if s.Uses(engine.Spawn) {
		threads += spawnThreads
	}
	if threads > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS((threads/threadsAtOnce + 1) * threadsAtOnce)
	}
}
