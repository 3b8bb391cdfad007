package stats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
)

// A Breakdown says where the time of a task's requests went, as means for one request.
type Breakdown struct {
	Mean Parts `json:"mean"` // over those that completed
	Tail Parts `json:"tail"` // over those of them at or above p99
	// Behind splits the tail's time in queues among the tasks that it waited for, and
	// Waits splits the same time by queue, the longest first.
	Behind map[string]Millis `json:"behind"`
	Waits  []Wait            `json:"waits,omitempty"`
	// Missed is over the requests that did not complete, and Misses says what ended
	// them, the commonest first.
	Missed      Parts  `json:"missed,omitzero"`
	Misses      []Miss `json:"misses,omitempty"`
	MissedWaits []Wait `json:"-"`
}

// A Wait is time in one queue.
type Wait struct {
	Queue  engine.Queue `json:"queue"`
	For    string       `json:"for"` // as QueueName has it
	Time   Millis       `json:"ms"`
	Behind string       `json:"behind"` // the task that accounts for most of it
}

// A Miss is some requests that ended for the same reason.
type Miss struct {
	engine.Miss `json:"-"`
	Why         string `json:"why"` // a phrase that follows "they"
	Count       int    `json:"count"`
}

// Parts is a time for each part. JSON holds it as an object.
type Parts [engine.Parts]Millis

// Total is the sum of the parts.
func (p Parts) Total() (total Millis) {
	for _, part := range p {
		total += part
	}
	return total
}

// MarshalJSON implements json.Marshaler.
func (p Parts) MarshalJSON() ([]byte, error) {
	var text []byte
	for part, time := range p {
		value, _ := time.MarshalJSON() // it cannot fail
		text = fmt.Appendf(text, `,"%v":%s`, engine.Part(part), value)
	}
	text[0] = '{'
	return append(text, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Parts) UnmarshalJSON(data []byte) error {
	var byName map[string]Millis
	err := json.Unmarshal(data, &byName)
	for part := range p {
		p[part] = byName[engine.Part(part).String()]
	}
	return err
}

// QueueName is what people wait for in a queue, as "a worker" or a resource's own name.
func QueueName(q engine.Queue, resources []engine.ResourceState) string {
	if i, ok := q.Resource(); ok {
		return resources[i].Name
	}
	return [...]string{
		engine.QueueLoop: "the loop", engine.QueueChunks: "a chunk slot", engine.QueueWorkers: "a worker",
		engine.QueueThreadpool: "a libuv thread", engine.QueueIO: "an I/O slot",
	}[q]
}

// PartName is what a request's time in a part is spent on.
func PartName(p engine.Part) string {
	return [...]string{
		engine.PartCPU: "its own CPU time", engine.PartIO: "its own I/O", engine.PartLoop: "waiting for the loop",
		engine.PartPool: "waiting for a worker", engine.PartThreadpool: "waiting for a libuv thread",
		engine.PartResource: "waiting for a resource", engine.PartHandOff: "handing work over",
		engine.PartGC: "garbage collection", engine.PartCores: "waiting for a core", engine.PartRetry: "attempts that failed",
	}[p]
}

// A Cause is one part of some requests' time.
type Cause struct {
	Part  engine.Part
	Share float64
	Wait         // the part's longest, if it is spent in queues and that is known
	Name  string `json:",omitempty"` // of the call or the function, if it is only that one's part
}

// String is a phrase like "waiting for db, behind export".
func (c Cause) String() string {
	switch {
	case c.Name != "":
		return c.Name
	case c.For == "":
		return PartName(c.Part)
	case c.Behind == "":
		return "waiting for " + c.For
	}
	return "waiting for " + c.For + ", behind " + c.Behind
}

// Causes lists the parts of the tail that took any time, the largest first.
func (b *Breakdown) Causes() []Cause { return causesOf(b.Tail, b.Waits) }

// MissedCauses is Causes for the requests that did not complete.
func (b *Breakdown) MissedCauses() []Cause { return causesOf(b.Missed, b.MissedWaits) }

func causesOf(parts Parts, waits []Wait) []Cause {
	var causes []Cause
	for part, time := range parts {
		cause := Cause{Part: engine.Part(part)}
		if i := slices.IndexFunc(waits, func(w Wait) bool { return w.Queue.Part() == cause.Part }); i >= 0 {
			cause.Wait = waits[i]
			time = min(time, cause.Time)
		}
		if time > 0 {
			cause.Share = float64(time) / float64(parts.Total())
			causes = append(causes, cause)
		}
	}
	return largestFirst(causes)
}

func largestFirst(causes []Cause) []Cause {
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) })
	return causes
}

// lagCauses shares out the stalls between two snapshots.
func lagCauses(from, to *engine.Stalls, tasks []TaskTarget) []Cause {
	causes := []Cause{
		{Part: engine.PartGC, Share: to.GC - from.GC},
		{Part: engine.PartCores, Share: to.Cores - from.Cores},
		{Part: engine.PartHandOff, Share: to.Spawn - from.Spawn},
	}
	for i, weight := range to.Tasks {
		if from.Tasks != nil {
			weight -= from.Tasks[i]
		}
		causes = append(causes, Cause{Part: engine.PartLoop, Share: weight, Wait: Wait{For: QueueName(engine.QueueLoop, nil), Behind: tasks[i].Name}})
	}
	causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.Share <= 0 })
	var total float64
	for _, c := range causes {
		total += c.Share
	}
	for i := range causes {
		causes[i].Share /= total
	}
	return largestFirst(causes)
}

// Summary is the largest cause in words, as "61% of its tail is waiting for db, behind
// export", or "" if no request took any time.
func (b *Breakdown) Summary() string {
	causes := b.Causes()
	if len(causes) == 0 {
		return ""
	}
	return fmt.Sprintf("%s of its tail is %v", format.Percent(causes[0].Share), causes[0])
}

// UsualCauses are the parts of the group's usual request, the largest first. Its own I/O goes by the name of its longest call.
func (g Group) UsualCauses() []Cause {
	if g.Breakdown == nil {
		return nil
	}
	parts, waits := g.Breakdown.Mean, g.Breakdown.Waits
	if g.Requests.Missed() > g.Requests.Completed {
		parts, waits = g.Breakdown.Missed, g.Breakdown.MissedWaits
	}
	causes := causesOf(parts, waits)
	if i := slices.IndexFunc(causes, func(c Cause) bool { return c.Part == engine.PartIO }); i >= 0 && len(g.Calls) > 0 {
		waited := func(c Call) float64 { return c.PerRequest * float64(c.Wait.Mean) }
		longest := slices.MaxFunc(g.Calls, func(a, b Call) int { return cmp.Compare(waited(a), waited(b)) })
		if 10*longest.Time() < parts[engine.PartIO] { // the rest was not followed
			return causes
		}
		causes[i].Name = longest.Name
		if longest.Behind != "" && longest.Resource == "" && longest.Queued.Mean > longest.Wait.Mean {
			causes[i].Name += ", behind " + longest.Behind
			return causes
		}
		if longest.PerRequest >= 1.5 {
			causes[i].Name += fmt.Sprintf(" ×%.0f", longest.PerRequest)
		}
		if waited(longest) < 0.7*float64(parts[engine.PartIO]) && len(g.Calls) > 1 {
			causes[i].Name += " and other calls"
		}
	}
	return causes
}

// LargestCause is the first of those, as "82% SELECT Ticket", or "".
func (g Group) LargestCause() string {
	causes := g.UsualCauses()
	if len(causes) == 0 {
		return ""
	}
	return format.Percent(causes[0].Share) + " " + causes[0].String()
}

// Explain is the group's Summary, and a clause on its commonest miss, if it has them.
func (g Group) Explain() (clauses []string) {
	if g.Breakdown == nil {
		return nil
	}
	if summary := g.Breakdown.Summary(); summary != "" {
		clauses = append(clauses, summary)
	}
	if misses := g.Breakdown.Misses; len(misses) > 0 {
		share := float64(misses[0].Count) / float64(g.Requests.Offered)
		clauses = append(clauses, fmt.Sprintf("%s of its requests %s", format.Percent(share), misses[0].Why))
	}
	return clauses
}

func explainMiss(miss engine.Miss, resources []engine.ResourceState) string {
	switch miss.Reason {
	case engine.ReasonShed:
		return "were shed because of lag"
	case engine.ReasonTaskCap:
		return "were over the task's concurrency"
	case engine.ReasonQueueFull:
		return "found the queue for " + QueueName(miss.Queue, resources) + " full"
	case engine.ReasonTimeout:
		return "passed pool.timeout"
	case engine.ReasonRunTimeout:
		return "passed pool.run_timeout"
	case engine.ReasonSlotTimeout:
		return "timed out waiting for " + QueueName(miss.Queue, resources)
	case engine.ReasonError:
		return "ended in an error"
	case engine.ReasonWorkerDied:
		return "lost their worker"
	case engine.ReasonClientTimeout:
		return "passed client.timeout"
	case engine.ReasonKilled:
		return "died with a process that failed its liveness probe"
	case engine.ReasonNoProcess:
		return "found no process serving"
	default:
		return "were unfinished at the end"
	}
}
