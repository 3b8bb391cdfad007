// Package scenario is a service and its traffic as users write them down: the
// table of knobs, and reading and writing them as TOML.
package scenario

import (
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/workload"
)

// Version is the newest scenario format.
const Version = 1

// Limits on what a scenario may hold. The table of knobs has the rest.
const (
	MaxFileSize  = 1 << 20
	MaxTasks     = 500
	MaxSteps     = 1000
	MaxWorkers   = 256
	MaxProcesses = 256
	MaxRetries   = 100 // by one client
	MaxRun       = 7 * 24 * time.Hour

	MaxResources = 32
	MaxStages    = 64     // of one task
	MaxAllStages = 2000   // of all tasks together
	MaxCalls     = 10_000 // of one request
	MaxParallel  = 1000   // calls of one stage
)

// DefaultItems is how many items a task has unless it says.
const DefaultItems = 1000

// usableCores is read before the command raises GOMAXPROCS, while it still
// reflects affinity and any container limit.
var usableCores = runtime.GOMAXPROCS(0)

// UsableCores is how many cores this process may use.
func UsableCores() int { return usableCores }

// A Scenario is one service under one load. Once shared it is never changed:
// whoever wants another setting makes a Clone.
type Scenario struct {
	Name   string
	About  string
	Caveat string
	// Uncertainty is the share by which its CPU times may be off, if they were measured.
	Uncertainty float64
	Seed        int
	Machine     Machine
	Load        Load
	Mix         workload.Mix
	Aging       time.Duration
	Loop        engine.LoopSettings
	Pool        engine.PoolSettings // MinSize may be followsSize
	IO          engine.IOSettings
	GC          engine.GCSettings
	Cluster     engine.ClusterSettings
	Client      engine.ClientSettings
	Liveness    engine.LivenessSettings
	SLO         SLO
	Costs       engine.Costs
	Resources   []engine.Resource
	Tasks       []Task
	Steps       []Step // in time order

	Dir   string // that Load.Trace is relative to
	Reach Reach  // set if these are the settings of a real process
}

// Machine is what the virtual clock models.
type Machine struct {
	Cores int // 0: this machine's
	Quota float64
}

// Load is the traffic as a whole.
type Load struct {
	Rate      float64
	Scale     float64
	Arrivals  workload.Arrivals
	BurstSize int
	Clients   int
	Duration  time.Duration
	Drain     time.Duration
	Trace     string
}

// SLO holds the targets for the whole service. Zero is no target.
type SLO struct{ LagP99, LatencyP99 time.Duration }

// Priority is a task's own priority, or FromMix.
type Priority int

// FromMix leaves each request's priority to the priority mix.
const FromMix Priority = -1

func (p Priority) String() string {
	if p == FromMix {
		return "mix"
	}
	return engine.Priority(p).String()
}

// A Step is a scripted change.
type Step struct {
	At  time.Duration
	Set []Setting
	Say string
	// Press is a dashboard key, by Bubble Tea's name for it, or "". Only a demo
	// presses it.
	Press string
}

// New returns the default settings, with no tasks.
func New() *Scenario {
	s := &Scenario{
		Seed: 1,
		Load: Load{Rate: 100, Scale: 1, BurstSize: 10, Clients: 10, Duration: 30 * time.Second, Drain: 10 * time.Second},
		Mix:  workload.Mix{engine.Normal: 1},
		Loop: engine.LoopSettings{ChunkSize: 100, QueueLimit: 1000, LagThreshold: 100 * time.Millisecond},
		Pool: engine.PoolSettings{
			MinSize: followsSize, Startup: 24 * time.Millisecond, TasksPerWorker: 1, Batch: 1,
			QueueLimit: 200, DeferLimit: 1000, Approximation: 0.1,
		},
		IO:    engine.IOSettings{Threads: 4},
		Costs: engine.NodeCosts(),

		Cluster:  engine.ClusterSettings{Processes: 1},
		Client:   engine.ClientSettings{BackoffFactor: 1},
		Liveness: engine.LivenessSettings{Timeout: time.Second, Failures: 3, Restart: 5 * time.Second},
	}
	s.Pool.Size = s.defaultPoolSize()
	return s
}

// NewResource returns a resource with the default settings, which are pg's.
func NewResource(name string) engine.Resource { return engine.Resource{Name: name, Size: 10} }

func (s *Scenario) defaultPoolSize() int { return min(max(s.Cores()-1, 1), MaxWorkers) }

// SetCores also gives the pool its default size for that many.
func (s *Scenario) SetCores(cores int) {
	s.Machine.Cores = cores
	s.Pool.Size = s.defaultPoolSize()
}

// Clone returns a copy that can be changed.
func (s *Scenario) Clone() *Scenario {
	c := *s
	c.Resources, c.Tasks, c.Steps = slices.Clone(s.Resources), slices.Clone(s.Tasks), slices.Clone(s.Steps)
	for i := range c.Tasks {
		c.Tasks[i].Stages = slices.Clone(c.Tasks[i].Stages)
	}
	return &c
}

// Cores is how many cores the virtual clock models.
func (s *Scenario) Cores() int {
	if s.Machine.Cores == 0 {
		return usableCores
	}
	return s.Machine.Cores
}

// NeedsVirtual reports whether the scenario describes some other machine than
// this one, which only the virtual clock can show.
func (s *Scenario) NeedsVirtual() bool {
	return s.Cores() != usableCores || s.Machine.Quota > 0 || s.MachineCount() > 1
}

// Capacity is how many cores' worth of CPU time all its machines can give.
func (s *Scenario) Capacity() float64 {
	each := float64(s.Cores())
	if s.Machine.Quota > 0 {
		each = min(each, s.Machine.Quota)
	}
	return each * float64(s.MachineCount())
}

// Connections says what the processes take of each resource together, as "20 to db". It is
// "" if there is none.
func (s *Scenario) Connections() string {
	var all []string
	for _, r := range s.Resources {
		all = append(all, fmt.Sprintf("%d to %s", r.Size*s.Cluster.Processes, r.Name))
	}
	return strings.Join(all, " and ")
}

// MachineCount is how many of its machine the scenario has.
func (s *Scenario) MachineCount() int {
	if s.Cluster.Machines == engine.OwnMachines {
		return s.Cluster.Processes
	}
	return 1
}

// SameShape reports whether other has the same tasks, stages and resources, and so
// the same knobs.
func (s *Scenario) SameShape(other *Scenario) bool {
	sameStage := func(a, b Stage) bool { return a.Name == b.Name }
	sameTask := func(a, b Task) bool { return a.Name == b.Name && slices.EqualFunc(a.Stages, b.Stages, sameStage) }
	return slices.Equal(s.ResourceNames(), other.ResourceNames()) && slices.EqualFunc(s.Tasks, other.Tasks, sameTask)
}

// Uses reports whether any work runs in one of the given places.
func (s *Scenario) Uses(places ...engine.Placement) bool {
	for work := range s.Work() {
		if slices.Contains(places, work.Run) {
			return true
		}
	}
	return false
}

// TracePath is where the trace is, or "".
func (s *Scenario) TracePath() string {
	if s.Load.Trace == "" || filepath.IsAbs(s.Load.Trace) {
		return s.Load.Trace
	}
	return filepath.Join(s.Dir, s.Load.Trace)
}

// TaskNames lists the tasks by index.
func (s *Scenario) TaskNames() []string {
	names := make([]string, len(s.Tasks))
	for i, t := range s.Tasks {
		names[i] = t.Name
	}
	return names
}

// ResourceNames lists the resources by index.
func (s *Scenario) ResourceNames() []string {
	var names []string
	for _, r := range s.Resources {
		names = append(names, r.Name)
	}
	return names
}

// Settings is the scheduler's part of the scenario.
func (s *Scenario) Settings() engine.Settings {
	settings := engine.Settings{Loop: s.Loop, Pool: s.Pool, IO: s.IO, Aging: s.Aging, Costs: s.Costs, Resources: s.Resources, GC: s.GC}
	settings.Cluster, settings.Client, settings.Liveness = s.Cluster, s.Client, s.Liveness
	if s.Pool.MinSize == followsSize {
		settings.Pool.MinSize = s.Pool.Size
	}
	for _, t := range s.Tasks {
		settings.Tasks = append(settings.Tasks, t.settings())
	}
	return settings
}

// Traffic is the workload's part of the scenario.
func (s *Scenario) Traffic() workload.Spec {
	spec := workload.Spec{Arrivals: s.Load.Arrivals, Rate: s.Load.Rate, BurstSize: s.Load.BurstSize, Clients: s.Load.Clients, Mix: s.Mix, Scale: s.Load.Scale}
	for _, t := range s.Tasks {
		task := t.traffic()
		if t.Background && t.Staggered {
			task.Every /= time.Duration(max(s.Cluster.Processes, 1))
		}
		spec.Tasks = append(spec.Tasks, task)
	}
	return spec
}

// Targets is what the scenario's figures are judged against.
func (s *Scenario) Targets() stats.Targets {
	targets := stats.Targets{Lag: s.SLO.LagP99, Latency: s.SLO.LatencyP99}
	for _, t := range s.Tasks {
		targets.Tasks = append(targets.Tasks, stats.TaskTarget{Name: t.Name, Latency: t.SLO})
	}
	return targets
}

// UsesPriorities reports whether requests can differ in priority.
func (s *Scenario) UsesPriorities() bool {
	used := map[Priority]bool{}
	for _, t := range s.Tasks {
		for p, weight := range s.Mix {
			if t.Priority == Priority(p) || t.Priority == FromMix && weight > 0 {
				used[Priority(p)] = true
			}
		}
	}
	return len(used) > 1 || s.Load.Trace != ""
}

// Scaled returns a copy of s with its traffic multiplied, in its steps too. Less
// traffic has smaller bursts, as behind a balancer.
func (s *Scenario) Scaled(factor float64) *Scenario {
	scale := func(load *Load) {
		load.Scale *= factor
		if load.Arrivals == workload.Burst {
			load.BurstSize = int(math.Ceil(float64(load.BurstSize) * min(factor, 1)))
		}
	}
	c := s.Clone()
	for i, step := range c.Steps {
		c.Steps[i].Set = slices.Clone(step.Set)
		for j, setting := range step.Set {
			if then, err := s.With(setting); err == nil {
				scale(&then.Load)
				k, _ := then.Knob(setting.Key)
				c.Steps[i].Set[j].Value = k.String()
			}
		}
	}
	scale(&c.Load)
	return c
}

// AsSteps yields s as it starts, and as each of its steps leaves it.
func (s *Scenario) AsSteps() iter.Seq[*Scenario] {
	return func(yield func(*Scenario) bool) {
		now := s
		for i := 0; yield(now) && i < len(s.Steps); i++ {
			if next, err := now.With(s.Steps[i].Set...); err == nil {
				now = next
			}
		}
	}
}

// Final is what a run of s is judged by, once its steps have had their say.
func (s *Scenario) Final() (final *Scenario) {
	for now := range s.AsSteps() {
		final = now
	}
	return final
}
