// Package demand works out how much of each resource some traffic needs,
// whatever became of it. No setting can serve more than a resource has.
package demand

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/internal/stats"
)

// Demand is in seconds of use a second: 1.5 needs one and a half of the resource.
// It counts the runtime's costs at their lowest.
type Demand struct {
	Loop        float64
	Pool, Libuv Threads
	Spawn       float64
	// Workers is how many the pool's traffic keeps busy, once its waits overlap.
	Workers float64
}

// Threads is what a kind of thread is wanted for.
type Threads struct{ CPU, IO float64 }

// Held is the time that they are in use.
func (t Threads) Held() float64 { return t.CPU + t.IO }

// Cores is the CPU that it all needs.
func (d Demand) Cores() float64 { return d.Loop + d.Pool.CPU + d.Libuv.CPU + d.Spawn }

// Replicas is the fewest machines of that many cores that can keep up.
func (d Demand) Replicas(cores float64) int { return int(d.Cores()/cores) + 1 }

// Of is the demand of the tasks' requests, which arrived over span, if they run
// where s says.
func Of(s *scenario.Scenario, tasks map[string]stats.Group, span time.Duration) Demand {
	var d Demand
	costs := &s.Costs
	for i := range s.Tasks {
		task, group := &s.Tasks[i].Task, tasks[s.Tasks[i].Name]
		use := func(each time.Duration) float64 {
			return float64(group.Requests.Offered) * float64(each) / float64(max(span, 1))
		}
		cpu, io := use(group.CPU.Duration()), use(group.IO.Duration())
		send, receive := costs.Clone(task, task.Payload)
		sendBack, receiveBack := costs.Clone(task, task.Result)

		d.Loop += use(costs.Request.Warm)
		switch task.Run {
		case engine.Inline, engine.Chunked, engine.IO:
			d.Loop += cpu
		case engine.Threadpool:
			d.Libuv.CPU += cpu
			d.Libuv.IO += io
		case engine.Pool:
			batch := float64(s.Pool.Batch)
			d.Loop += use(send+receiveBack) + use(costs.HandOff.Warm)/batch
			d.Pool.CPU += cpu + use(receive+sendBack) + use(costs.HandOffWorker.Warm)/batch
			d.Pool.IO += io
		case engine.Spawn:
			d.Loop += use(send + receiveBack + costs.Spawn)
			d.Spawn += cpu + use(receive+sendBack+s.Pool.Startup+costs.SpawnHelper)
		}
	}
	d.Workers = max(d.Pool.CPU, d.Pool.Held()/float64(s.Pool.InFlight()))
	return d
}
