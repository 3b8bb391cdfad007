package infer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A lifetime is when a process, or a succession of them, served requests.
type lifetime struct {
	from, to  time.Duration
	requests  int
	processes []int
}

// lifetimes has one for each process, the earliest first.
func (l *Log) lifetimes() []lifetime {
	lives := make([]lifetime, len(l.processes))
	for i := range l.requests {
		r := &l.requests[i]
		life := &lives[r.process]
		if life.requests == 0 {
			*life = lifetime{from: r.start(), to: r.end, processes: []int{int(r.process)}}
		}
		life.from, life.to, life.requests = min(life.from, r.start()), max(life.to, r.end), life.requests+1
	}
	slices.SortStableFunc(lives, func(a, b lifetime) int { return cmp.Compare(a.from, b.from) })
	return lives
}

// loopOfEach numbers the loops, the busiest first, and returns each process's
// number. A process that began after another had ended took its place, as after
// a restart, so there are as many loops as ran at once.
func (l *Log) loopOfEach() []uint16 {
	var loops []lifetime
	for _, life := range l.lifetimes() {
		i := slices.IndexFunc(loops, func(loop lifetime) bool { return loop.to < life.from })
		if i < 0 {
			loops = append(loops, life)
			continue
		}
		loop := &loops[i]
		loop.to, loop.requests, loop.processes = life.to, loop.requests+life.requests, append(loop.processes, life.processes...)
	}
	slices.SortStableFunc(loops, func(a, b lifetime) int { return cmp.Compare(b.requests, a.requests) })

	numbers := make([]uint16, len(l.processes))
	for number, loop := range loops {
		for _, process := range loop.processes {
			numbers[process] = uint16(number)
		}
	}
	return numbers
}

// cluster is the one that served the requests, as far as a log shows it.
func (l *Log) cluster() engine.ClusterSettings {
	c := engine.ClusterSettings{Processes: min(l.usualProcesses(), scenario.MaxProcesses)}
	hosts := map[string]bool{}
	for name := range l.processes {
		if l.Host != nil {
			hosts[l.Host(name)] = true
		}
	}
	if c.Processes > 1 && len(hosts) > 1 {
		c.Machines = engine.OwnMachines
	}
	return c
}

// usualProcesses is the most that were serving at once for a tenth of the requests. So
// the moment of a deploy in which old and new overlap does not count.
func (l *Log) usualProcesses() int {
	if len(l.processes) == 1 {
		return 1
	}
	var froms, tos []time.Duration
	for _, life := range l.lifetimes() {
		froms, tos = append(froms, life.from), append(tos, life.to)
	}
	slices.Sort(froms)
	slices.Sort(tos)
	requests := make([]int, len(froms)+1) // by how many were serving
	for _, r := range l.requests {
		begun, _ := slices.BinarySearch(froms, r.end+1)
		ended, _ := slices.BinarySearch(tos, r.start())
		requests[begun-ended]++
	}
	n := len(froms)
	for seen := requests[n]; 10*seen < len(l.requests); seen += requests[n] {
		n--
	}
	return n
}

// sizes is how many requests each loop had, without its background work.
func (a *analysis) sizes() (sizes []int) {
	for loop := range a.loops() {
		size := 0
		for _, r := range loop {
			if !a.tasks[r.route].background {
				size++
			}
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// configureCluster leaves a watched cluster on this machine. A log does not tell of its
// machine, but its durations include any wait for a core, so each process has one.
func (m *Model) configureCluster(s *scenario.Scenario) {
	if m.Processes == 1 {
		return
	}
	s.Cluster = m.cluster
	if !m.watched() && m.cluster.Machines == engine.SharedMachine {
		s.SetCores(m.Processes)
	}
}

// clusterNotes say how the scenario's processes differ from those that were seen.
func (m *Model) clusterNotes(sizes []int) (notes []string) {
	const uneven = 1.5 // times an even share
	switch {
	case m.Processes == 1:
	case m.watched():
	case m.cluster.Machines == engine.OwnMachines:
		notes = append(notes, fmt.Sprintf("The requests were served by %d processes, on more than one host. The scenario gives each a machine, and takes them in turn: check cluster.balance and [machine], and run it with --clock virtual.", m.Processes))
	default:
		notes = append(notes, fmt.Sprintf("The requests were served by %d processes on one host. The scenario gives that a core for each, and takes them in turn: check cluster.balance and machine.cores, and run it with --clock virtual.", m.Processes))
	}
	if len(sizes) > m.Processes {
		notes = append(notes, fmt.Sprintf("At times %d processes served at once. The scenario has all their requests, and %d throughout.", len(sizes), m.Processes))
	}
	if share := float64(slices.Max(sizes)) / float64(m.Requests); share*float64(m.Processes) > uneven {
		notes = append(notes, fmt.Sprintf("The busiest process had %s of the requests. The scenario's balancer may share them more evenly, and so flatter the figures.", format.Percent(share)))
	}
	return notes
}
