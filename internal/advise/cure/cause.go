package cure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// leastShare is how much of the time a cause must take to be worth a cure.
const leastShare = 0.1

// A Finding is a cause, and whom it concerns.
type Finding struct {
	scenario.Cause
	Queue  engine.Queue // that requests waited in, if the cause is a wait
	Task   string       // that suffers, or ""
	Behind string       // that held what it wanted, or ""
}

// A Diagnosis is why a goal is missed.
type Diagnosis struct {
	Text     string    // a sentence on the largest cause
	Findings []Finding // the largest first
}

// Diagnose reads a goal's causes from the figures of a run of s.
func (g Goal) Diagnose(s *scenario.Scenario, f *stats.Figures) Diagnosis {
	var d Diagnosis
	if f.Deadlock != "" { // the other figures are only of the time before it
		return Diagnosis{Text: runner.DeadlockNote(f.Deadlock)}
	}
	switch g.Kind {
	case Starts:
		d.Text = fmt.Sprintf("Workers start afresh %d times, at %s each.", Restarts(f), format.Duration(s.Pool.Startup))
		d.Findings = []Finding{{Cause: scenario.HandsOff}}
	case Lag:
		d.Text = fmt.Sprintf("Lag p99 is %v", f.Lag.P99)
		if len(f.LagCauses) > 0 {
			d.Text += fmt.Sprintf(": %s of it is %s", format.Percent(f.LagCauses[0].Share), lagPhrase(f.LagCauses[0], f))
		}
		d.Text += "."
		d.add("", f.LagCauses, f)
	default:
		task := cmp.Or(g.Task, g.worstTask(s, f))
		d.addTask(g, s.Task(task), f)
		d.addKeeper(s)
		d.allowForOverload(task, s, f)
	}
	d.addSpirals(f)
	return d
}

// addKeeper says so if the largest wait is for a resource that a transaction holds.
func (d *Diagnosis) addKeeper(s *scenario.Scenario) {
	for _, finding := range d.Findings[:min(len(d.Findings), 2)] {
		i, isResource := finding.Queue.Resource()
		if holder := s.Task(finding.Behind); isResource && holder != nil && holder.Keeps(s.Resources[i].Name) {
			d.Text += fmt.Sprintf(" Each request of %s keeps its slot until it ends.", holder.Name)
			return
		}
	}
}

// allowForOverload looks past the queues in front of more work than can be done. More room
// there would only move the backlog.
func (d *Diagnosis) allowForOverload(task string, s *scenario.Scenario, f *stats.Figures) {
	need := demand.Of(s, f.Tasks, demand.Span(s, f))
	loopLoad := need.Loop / min(s.Capacity()/float64(s.Cluster.Processes), 1)
	d.Findings = slices.DeleteFunc(d.Findings, func(finding Finding) bool {
		switch finding.Cause {
		case scenario.WaitsForResource, scenario.WaitsForIOSlot, scenario.SlotTimeout, scenario.ChunkQueueFull:
			return loopLoad > 1
		case scenario.PoolQueueFull:
			return need.Cores() > s.Capacity() || need.Workers > float64(s.Pool.Size)
		default:
			return false
		}
	})
	if loopLoad > 1 {
		d.Text += fmt.Sprintf(" The loop has work for %s of its time, so it falls ever further behind.", format.Percent(loopLoad))
		d.include(Finding{Cause: scenario.WaitsForLoop, Task: task, Behind: Busiest(f)})
		d.include(Finding{Cause: scenario.WaitsForCore, Task: task})
		d.include(Finding{Cause: scenario.LoopFull})
	}
}

// addSpirals names what turns a stall into an outage. Their cures come first, since nothing
// else can be judged until they stop.
func (d *Diagnosis) addSpirals(f *stats.Figures) {
	const storm = 1.2 // attempts a request
	if each := float64(f.Attempts) / float64(max(f.Requests.Offered, 1)); each > storm && isLoaded(f) {
		d.Text += fmt.Sprintf(" Clients send each request %.1f times, and the retries add to the load: a retry storm.", each)
		d.Findings = slices.Insert(d.Findings, 0, Finding{Cause: scenario.Retried})
	}
	if kills := f.Kills(); kills > 0 {
		d.Text += fmt.Sprintf(" The liveness probe is too tight for lag of up to %v, and killed a process %s.", f.Lag.Max, format.Count(kills, "time"))
		d.Findings = slices.Insert(d.Findings, 0, Finding{Cause: scenario.Killed})
		d.add("", f.LagCauses, f)
	}
}

// isLoaded reports whether more load would make anyone wait much longer.
func isLoaded(f *stats.Figures) bool {
	const loaded = 0.5
	most := f.LoopUtilization
	for _, w := range f.Workers {
		most = max(most, w.Utilization)
	}
	for _, r := range f.Resources {
		most = max(most, r.Utilization)
	}
	return most > loaded || f.ThreadpoolQueue.Mean+f.IOQueue.Mean > 1
}

// Busiest is the task that brings the most CPU time.
func Busiest(f *stats.Figures) string {
	work := func(task string) float64 {
		return float64(f.Tasks[task].CPU+1) * float64(f.Tasks[task].Requests.Offered)
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(f.Tasks)), func(a, b string) int { return cmp.Compare(work(a), work(b)) })
}

func lagPhrase(c stats.Cause, f *stats.Figures) string {
	switch c.Part {
	case engine.PartLoop:
		return fmt.Sprintf("%s, which holds the loop for %v at a time", c.Behind, f.Tasks[c.Behind].Held)
	case engine.PartHandOff:
		return "starting workers"
	default:
		return phrase(c, f)
	}
}

func phrase(c stats.Cause, f *stats.Figures) string {
	if c.Part == engine.PartCores && f.Throttled > 0 {
		return "frozen by the CPU quota, or " + c.String()
	}
	return c.String()
}

// worstTask has the most requests that fail a goal for all tasks together.
func (g Goal) worstTask(s *scenario.Scenario, f *stats.Figures) string {
	failing := func(t scenario.Task) float64 {
		seen := f.Tasks[t.Name]
		if g.Value == nil {
			return float64(seen.Requests.Missed())
		}
		// A few percentiles are enough to rank the tasks.
		over := float64(seen.Latency.Max) / float64(*g.Value+1) * 1e-6
		for share, at := range map[float64]stats.Millis{0.01: seen.Latency.P99, 0.1: seen.Latency.P90, 0.5: seen.Latency.P50} {
			if at >= min(*g.Value, g.Limit) {
				over = max(over, share)
			}
		}
		return over * float64(seen.Requests.Completed)
	}
	return slices.MaxFunc(s.Tasks, func(a, b scenario.Task) int { return cmp.Compare(failing(a), failing(b)) }).Name
}

func (d *Diagnosis) addTask(g Goal, t *scenario.Task, f *stats.Figures) {
	task, seen := t.Name, f.Tasks[t.Name]
	b := cmp.Or(seen.Breakdown, new(stats.Breakdown))
	causes := b.Causes()
	switch {
	case g.Value == nil && len(b.Misses) > 0:
		miss := b.Misses[0]
		d.Text = fmt.Sprintf("%s of %s's requests %s", format.Percent(float64(miss.Count)/float64(seen.Requests.Offered)), task, miss.Why)
		if missed := b.MissedCauses(); len(missed) > 0 && waited(miss.Reason) {
			d.Text += fmt.Sprintf(", and %s of their time was %s", format.Percent(missed[0].Share), phrase(missed[0], f))
			causes = append(missed, causes...)
		}
		if len(b.Misses) > 1 {
			d.Text += fmt.Sprintf("; %s missed in all", format.Percent(seen.Requests.MissRate()))
		}
		d.Text += "."
		d.Findings = append(d.Findings, Finding{Cause: causeOfMiss(miss.Miss), Queue: miss.Queue, Task: task, Behind: task})
		if miss.Reason == engine.ReasonQueueFull {
			d.Findings = append(d.Findings, Finding{Cause: CauseOfQueue(miss.Queue), Queue: miss.Queue, Task: task, Behind: task})
		}
		if miss.Reason == engine.ReasonShed {
			causes = f.LagCauses
		}
	case len(causes) > 0:
		d.Text = fmt.Sprintf("%s's p99 is %v: %s of its tail is %s.", task, seen.Latency.P99, format.Percent(causes[0].Share), phrase(causes[0], f))
		for work := range t.Work() {
			if causes[0].Part == engine.PartIO && work.Repeat > 1 {
				d.Text += fmt.Sprintf(" %s makes %d calls, one after another.", work.Phrase(), work.Repeat)
			}
		}
	default:
		d.Text = g.String() + "."
	}
	d.add(task, causes, f)
}

// waited reports whether requests that miss for a reason have spent any time.
func waited(reason engine.Reason) bool {
	return slices.Contains([]engine.Reason{engine.ReasonNone, engine.ReasonTimeout, engine.ReasonRunTimeout, engine.ReasonSlotTimeout, engine.ReasonClientTimeout, engine.ReasonKilled}, reason)
}

// add notes the causes that matter. A place that requests queue for is held for longer
// when its holder waits in turn, so the holder's own waits come next.
func (d *Diagnosis) add(task string, causes []stats.Cause, f *stats.Figures) {
	var indirect []Finding
	for i, c := range causes {
		if i > 0 && c.Share < leastShare {
			continue
		}
		d.note(task, c)
		if holder := f.Tasks[c.Behind].Breakdown; holder != nil && c.Queue != engine.QueueLoop {
			var theirs Diagnosis
			for _, c := range holder.Causes() {
				if c.Share >= leastShare/10 && c.Part != engine.PartCPU && c.Part != engine.PartIO {
					theirs.note(task, c)
				}
			}
			if c.Queue == engine.QueueChunks { // a chunk slot is held for as long as the loop takes
				theirs.include(Finding{Cause: scenario.WaitsForLoop, Task: task, Behind: c.Behind})
			}
			indirect = append(indirect, theirs.Findings...)
		}
	}
	for _, finding := range indirect {
		d.include(finding)
	}
}

func (d *Diagnosis) note(task string, c stats.Cause) {
	finding := Finding{Queue: c.Queue, Task: task, Behind: c.Behind}
	switch c.Part {
	case engine.PartLoop, engine.PartPool, engine.PartThreadpool, engine.PartResource:
		finding.Cause = CauseOfQueue(c.Queue)
	case engine.PartCPU:
		finding.Cause = scenario.Computes
	case engine.PartHandOff:
		finding.Cause = scenario.HandsOff
	case engine.PartGC:
		finding.Cause = scenario.Collects
	case engine.PartCores:
		finding.Cause = scenario.WaitsForCore
	case engine.PartRetry:
		finding.Cause = scenario.Retried
	case engine.PartIO:
		finding.Cause = scenario.AwaitsIO
	}
	d.include(finding)
}

func (d *Diagnosis) include(finding Finding) {
	if !slices.Contains(d.Findings, finding) {
		d.Findings = append(d.Findings, finding)
	}
}

// CauseOfQueue is the cause that time in a queue is.
func CauseOfQueue(q engine.Queue) scenario.Cause {
	if _, ok := q.Resource(); ok {
		return scenario.WaitsForResource
	}
	return [...]scenario.Cause{
		engine.QueueLoop: scenario.WaitsForLoop, engine.QueueChunks: scenario.WaitsForChunkSlot, engine.QueueWorkers: scenario.WaitsForWorker,
		engine.QueueThreadpool: scenario.WaitsForLibuv, engine.QueueIO: scenario.WaitsForIOSlot,
	}[q]
}

func causeOfMiss(miss engine.Miss) scenario.Cause {
	switch {
	case miss.Reason != engine.ReasonQueueFull:
		return [...]scenario.Cause{
			engine.ReasonNone: scenario.Unfinished, engine.ReasonShed: scenario.Shed, engine.ReasonTaskCap: scenario.OverCap,
			engine.ReasonTimeout: scenario.PoolTimeout, engine.ReasonRunTimeout: scenario.RunTimeout, engine.ReasonSlotTimeout: scenario.SlotTimeout,
			engine.ReasonError: scenario.Fails, engine.ReasonWorkerDied: scenario.Fails,
			engine.ReasonClientTimeout: scenario.ClientTimeout, engine.ReasonKilled: scenario.Killed, engine.ReasonNoProcess: scenario.Killed,
		}[miss.Reason]
	case miss.Queue == engine.QueueWorkers:
		return scenario.PoolQueueFull
	case miss.Queue == engine.QueueChunks:
		return scenario.ChunkQueueFull
	}
	return CauseOfQueue(miss.Queue)
}
