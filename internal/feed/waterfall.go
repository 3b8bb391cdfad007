package feed

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// Thousandths is the length of a waterfall, in the unit of its bars.
const Thousandths = 1000

// A Waterfall is one request, laid out in time.
type Waterfall struct {
	Task     string
	ID       uint64 `json:",omitempty"`
	At, Took time.Duration
	Missed   string         `json:",omitempty"` // how it ended, unless it completed
	Rows     []WaterfallRow // in order of time; they add up to Took
}

// A WaterfallRow is all the time that one stage spent in one way.
type WaterfallRow struct {
	Stage string `json:",omitempty"`
	// Calls is how many the stage made, and AtOnce the most that began together. Before the
	// first stage there are none.
	Calls, AtOnce int `json:",omitempty"`
	Part          engine.Part
	For           string `json:",omitempty"` // what it queued for
	Behind        string `json:",omitempty"` // the task that accounts for most of that
	Took          time.Duration
	Bars          [][2]int // from and to, in Thousandths
}

// newWaterfall folds a result's trail, so that a stage that repeats takes no more rows.
func newWaterfall(r *engine.Result, s *scenario.Scenario, resources []engine.ResourceState) Waterfall {
	w := Waterfall{Task: s.Tasks[r.Task].Name, ID: r.ID, At: r.At, Took: r.At - r.Due, Missed: ending(r, resources)}
	var order []engine.Doing
	alike := map[engine.Doing][]engine.Step{}
	for _, step := range r.Trail.Steps {
		key := step.Doing
		key.Behind = 0
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], step)
	}
	slices.SortStableFunc(order, func(a, b engine.Doing) int { return cmp.Compare(onset(alike[a]), onset(alike[b])) })
	for _, key := range order {
		row := WaterfallRow{Part: key.Part}
		if key.Stage != engine.NoStage {
			row.Stage = r.Trail.Stages[key.Stage].Name
			row.Calls, row.AtOnce = countCalls(r.Trail.Calls, key.Stage)
		}
		behind := map[int32]time.Duration{}
		for _, step := range alike[key] {
			row.Took += step.Took
			behind[step.Behind] += step.Took
			row.addBar(w.position(step.From), w.position(step.To))
		}
		if key.Part.Queued() {
			row.For = stats.QueueName(key.Queue, resources)
			most := slices.MaxFunc(slices.Sorted(maps.Keys(behind)), func(a, b int32) int { return cmp.Compare(behind[a], behind[b]) })
			if most >= 0 {
				row.Behind = s.Tasks[most].Name
			}
		}
		w.Rows = append(w.Rows, row)
	}
	return w
}

// onset is when some steps began in earnest: it passes over a first tenth of their time.
func onset(steps []engine.Step) time.Duration {
	var total, passed time.Duration
	for _, step := range steps {
		total += step.Took
	}
	for _, step := range steps {
		passed += step.Took
		if passed >= total/10 {
			return step.From
		}
	}
	return 0
}

func (w *Waterfall) position(at time.Duration) int {
	return int(Thousandths * float64(at-w.At+w.Took) / float64(w.Took))
}

// addBar closes a gap that no screen is wide enough to show.
func (r *WaterfallRow) addBar(from, to int) {
	const unseen = 4
	if n := len(r.Bars); n > 0 && from <= r.Bars[n-1][1]+unseen {
		r.Bars[n-1] = [2]int{min(r.Bars[n-1][0], from), max(r.Bars[n-1][1], to)}
	} else {
		r.Bars = append(r.Bars, [2]int{from, to})
	}
}

func countCalls(calls engine.Calls, stage int) (total, atOnce int) {
	together := 0
	for _, call := range calls {
		if !call.Parallel {
			together = 0
		}
		if call.After == 0 {
			together++
		}
		if call.Stage == stage {
			total, atOnce = total+1, max(atOnce, together)
		}
	}
	return total, atOnce
}

// ending says how a request missed, or is "".
func ending(r *engine.Result, resources []engine.ResourceState) string {
	outcome := [...]string{
		engine.Completed: "", engine.Rejected: "rejected", engine.TimedOut: "timed out", engine.Failed: "failed",
		engine.Degraded: "given a lesser answer", engine.Unfinished: "its client left",
	}[r.Outcome]
	return outcome + map[engine.Reason]string{
		engine.ReasonShed:          ": shed because of lag",
		engine.ReasonTaskCap:       ": over the task's concurrency",
		engine.ReasonQueueFull:     ": the queue for " + stats.QueueName(r.Miss.Queue, resources) + " was full",
		engine.ReasonTimeout:       " at pool.timeout",
		engine.ReasonRunTimeout:    " at pool.run_timeout",
		engine.ReasonSlotTimeout:   " waiting for " + stats.QueueName(r.Miss.Queue, resources),
		engine.ReasonError:         " with an error",
		engine.ReasonWorkerDied:    ": its worker died",
		engine.ReasonClientTimeout: ": its client gave up",
		engine.ReasonKilled:        ": its process was killed",
		engine.ReasonNoProcess:     ": no process was serving",
	}[r.Miss.Reason]
}
