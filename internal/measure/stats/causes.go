package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// causes keeps what a task's Breakdown is made from.
type causes struct {
	causeTotals
	slow    slowRequests
	unknown bool // its requests come without a breakdown, as a watched process's may
}

// causeTotals only grow, so two of them give a span's.
type causeTotals struct {
	completed, missed partSums
	misses            map[engine.Miss]int
	missedBehind      waitSums
}

// partSums are in floating point, since a week of slow requests overflows a Duration.
type partSums [engine.Parts]float64

func (s *partSums) add(b *engine.Breakdown) {
	for part, d := range &b.Parts {
		s[part] += float64(d)
	}
}

func (s *partSums) mean(requests int) (mean Parts) {
	for part := range mean {
		mean[part] = Millis(s[part] / float64(max(requests, 1)))
	}
	return mean
}

func (c *causes) add(r *engine.Result) {
	if r.Outcome == engine.Completed {
		if r.Breakdown.Parts[engine.PartCPU] == 0 && r.At > r.Due && r.Breakdown.Parts == [engine.Parts]time.Duration{} {
			c.unknown = true
			return
		}
		c.completed.add(&r.Breakdown)
		if kept := c.slow.add(completion{r.ID, r.At, r.At - r.Due}); kept != nil {
			*kept = r.Breakdown
		}
		return
	}
	c.missed.add(&r.Breakdown)
	if c.misses == nil {
		c.misses, c.missedBehind = map[engine.Miss]int{}, waitSums{}
	}
	c.misses[r.Miss]++
	c.missedBehind.add(&r.Breakdown)
}

func (c *causes) reset() {
	c.causeTotals, c.unknown = causeTotals{}, false
	c.slow.reset()
}

func (t causeTotals) clone() causeTotals {
	t.misses, t.missedBehind = maps.Clone(t.misses), maps.Clone(t.missedBehind)
	return t
}

// add adds other that many times, which may be -1.
func (t *causeTotals) add(other *causeTotals, times int) {
	for part := range t.completed {
		t.completed[part] += float64(times) * other.completed[part]
		t.missed[part] += float64(times) * other.missed[part]
	}
	if t.misses == nil && other.misses != nil {
		t.misses, t.missedBehind = map[engine.Miss]int{}, waitSums{}
	}
	for miss, count := range other.misses {
		t.misses[miss] += times * count
	}
	for behind, sum := range other.missedBehind {
		t.missedBehind[behind] += float64(times) * sum
	}
}

// breakdown is for the requests that add up to t, of which tail are the slowest.
func (t *causeTotals) breakdown(tail []*timed, counts Counts, tasks []TaskTarget, resources []engine.ResourceState) *Breakdown {
	b := &Breakdown{Mean: t.completed.mean(counts.Completed), Missed: t.missed.mean(counts.Missed())}
	for miss, count := range t.misses {
		if count > 0 {
			b.Misses = append(b.Misses, Miss{miss, explainMiss(miss, resources), count})
		}
	}
	slices.SortFunc(b.Misses, func(a, b Miss) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Why, b.Why)) })
	b.MissedWaits, _ = t.missedBehind.mean(counts.Missed(), tasks, resources)

	sums, behind := new(partSums), waitSums{}
	for _, request := range tail {
		sums.add(&request.Breakdown)
		behind.add(&request.Breakdown)
	}
	b.Tail = sums.mean(len(tail))
	b.Waits, b.Behind = behind.mean(len(tail), tasks, resources)
	return b
}

// waitSums add up the time spent in each queue behind each task. Their keys have no For.
type waitSums map[engine.Behind]float64

func (s waitSums) add(b *engine.Breakdown) {
	for _, entry := range &b.Behind {
		if entry.For == 0 {
			break
		}
		s[engine.Behind{Queue: entry.Queue, Task: entry.Task}] += float64(entry.For)
	}
}

// mean is what each of n requests added: by queue, the longest first, and by task.
func (s waitSums) mean(n int, tasks []TaskTarget, resources []engine.ResourceState) (waits []Wait, byTask map[string]Millis) {
	means := make([]engine.Behind, 0, len(s))
	for key, sum := range s {
		key.For = time.Duration(sum / float64(max(n, 1)))
		if key.For > 0 {
			means = append(means, key)
		}
	}
	slices.SortFunc(means, func(a, b engine.Behind) int {
		return cmp.Or(cmp.Compare(b.For, a.For), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Queue, b.Queue))
	})
	byTask = make(map[string]Millis, len(means))
	for _, mean := range means {
		task := tasks[mean.Task].Name
		i := slices.IndexFunc(waits, func(w Wait) bool { return w.Queue == mean.Queue })
		if i < 0 {
			i, waits = len(waits), append(waits, Wait{Queue: mean.Queue, For: QueueName(mean.Queue, resources), Behind: task})
		}
		waits[i].Time += Millis(mean.For)
		byTask[task] += Millis(mean.For)
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.Time, a.Time) })
	return waits, byTask
}

// tailLength is how many of n samples are at or above their p99.
func tailLength(n int) int { return min(n, n-int(math.Ceil(0.99*float64(n)-1e-9))+1) }
