package cure

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
)

// A Cure is one knob that may relieve a cause, and how far it can be turned.
type Cure struct {
	ID               string // of its advice
	Key              string
	Cause            scenario.Cause
	Remedy           scenario.Remedy
	Note             string
	AddsConnections  bool
	up               bool // the knob is raised
	isChoice         bool // the knob is not a number
	addsSpareWorkers bool // though the pool has enough on average
	// Steps are ever stronger settings. Each includes any others that it needs.
	Steps [][]scenario.Setting

	// A cure that moves work says which, and where to.
	Work scenario.Work
	To   engine.Placement
}

// AssumesItems reports whether the cure chunks work that may not be a list at all.
func (c Cure) AssumesItems() bool {
	return c.Remedy == scenario.Moving && c.To == engine.Chunked && c.Work.Items == scenario.DefaultItems
}

// For lists the cures for some findings in a run of s, in the order of the findings, and
// for each the likeliest first.
func For(s *scenario.Scenario, f *stats.Figures, findings ...Finding) []Cure {
	var cures []Cure
	for _, finding := range findings {
		for _, c := range curesFor(s, f, finding) {
			same := func(other Cure) bool { return slices.Equal(other.Steps[0], c.Steps[0]) }
			if !slices.ContainsFunc(cures, same) {
				cures = append(cures, c)
			}
		}
	}
	return cures
}

func curesFor(s *scenario.Scenario, f *stats.Figures, finding Finding) (cures []Cure) {
	for _, k := range s.KnobsFor(finding.Queue, finding.Task, finding.Behind) {
		i := slices.IndexFunc(k.Reliefs, func(r scenario.Relief) bool { return r.Cause == finding.Cause })
		if i < 0 || !matters(s, k) {
			continue
		}
		c := Cure{ID: k.Reliefs[i].ID, Key: k.Key, Cause: finding.Cause, Remedy: k.Remedy, Note: k.Note, up: k.Reliefs[i].Up, isChoice: k.Position() < 0}
		c.AddsConnections = k.CountsConnections
		c.addsSpareWorkers = k.Key == scenario.PoolSize && c.up && !needsWorkers(s, f)
		switch {
		case k.Remedy == scenario.Moving:
			cures = append(cures, moves(s, f, finding, c)...)
			continue
		case k.Remedy == scenario.Refusing && k.Reliefs[i].Up:
			c.Remedy = scenario.Tuning // refusing less costs nobody anything
			c.Steps = steps(s, k.Key, true)
		case k.Remedy == scenario.Refusing:
			c.Steps = refusals(s, finding, k.Key)
		case k.Key == scenario.Backoff && s.Client.Jitter == 0: // or the retries would come back together
			c.Steps = steps(s, k.Key, true, scenario.Setting{Key: "client.jitter", Value: "1"})
		default:
			c.Steps = steps(s, k.Key, k.Reliefs[i].Up)
		}
		cures = append(cures, c)
	}
	cures = slices.DeleteFunc(cures, func(c Cure) bool { return len(c.Steps) == 0 })
	slices.SortStableFunc(cures, func(a, b Cure) int { return slices.Compare(a.order(), b.order()) })
	return cures
}

// order puts first the mildest remedy; then what needs no guess at items, since any work
// can go to a worker but only a list can be chunked; then what mends a mistake outright;
// then anything but workers that may not be needed; then what adds room, before what only
// shares it out; and then the smallest change.
func (c Cure) order() []int {
	later := func(condition bool) int {
		if condition {
			return 1
		}
		return 0
	}
	tuning := c.Remedy == scenario.Tuning
	return []int{int(c.Remedy), later(c.AssumesItems()), later(tuning && !c.isChoice), later(c.addsSpareWorkers), later(!c.up), later(c.Remedy == scenario.Refusing) * len(c.Steps[0])}
}

// needsWorkers reports whether the pool has more work than it can do, and not mostly waits.
func needsWorkers(s *scenario.Scenario, f *stats.Figures) bool {
	d := demand.Of(s, f.Tasks, demand.Span(s, f))
	return d.Workers > float64(s.Pool.Size) && 2*d.Pool.CPU > d.Pool.IO
}

// matters reports whether a knob has an effect at any time in a run.
func matters(s *scenario.Scenario, k scenario.Knob) bool {
	if k.Moot == "" {
		return true
	}
	if len(s.Steps) > 0 {
		k, _ = s.Final().Knob(k.Key)
	}
	return k.Moot == ""
}

// steps turns a knob one way, after some settings that every step needs.
func steps(s *scenario.Scenario, key string, up bool, first ...scenario.Setting) (all [][]scenario.Setting) {
	for _, value := range s.Ladder(key, up) {
		all = append(all, append(slices.Clip(first), scenario.Setting{Key: key, Value: value}))
	}
	return all
}

// refusals turn away others for the sake of the task that suffers, which shedding
// spares only if it is critical.
func refusals(s *scenario.Scenario, finding Finding, key string) [][]scenario.Setting {
	if finding.Cause == scenario.Retried { // a refusal is far cheaper than work for nobody
		return steps(s, key, false)
	}
	if finding.Task == "" || key == scenario.TaskKey(finding.Task, "concurrency") {
		return nil
	}
	if key != scenario.ShedLag {
		return steps(s, key, false)
	}
	if finding.Behind == finding.Task {
		return nil
	}
	return steps(s, key, false, scenario.Setting{Key: scenario.TaskKey(finding.Task, "priority"), Value: engine.Critical.String()})
}

// leastMove is the share of its task's CPU time that work must have to be worth moving.
const leastMove = 0.1

// moves are the places that some work may go to: off the loop if it holds that, and to
// a cheaper hand-off if it is on a worker.
func moves(s *scenario.Scenario, f *stats.Figures, finding Finding, c Cure) (cures []Cure) {
	task := s.Task(cmp.Or(finding.Behind, finding.Task))
	if task == nil {
		return nil
	}
	seen := f.Tasks[task.Name]
	for _, use := range demand.Uses(task, seen) {
		if use.Key("run") != c.Key || float64(use.CPU) <= leastMove*float64(seen.CPU) {
			continue
		}
		var places []engine.Placement
		switch onLoop := use.Run == engine.Inline || use.Run == engine.IO || use.Run == engine.Chunked; {
		case onLoop && finding.Cause == scenario.WaitsForLoop:
			places = []engine.Placement{engine.Chunked, engine.Pool, engine.Threadpool}
		case use.Run == engine.Spawn:
			places = []engine.Placement{engine.Pool}
		case use.Run == engine.Pool && isTiny(s, use):
			places, c.ID = []engine.Placement{engine.Inline}, "tiny-tasks"
		}
		for _, to := range places {
			if use.MayMove(to) {
				c.Work, c.To = use.Work, to
				c.Steps = Move(s, f, use.Work, to)
				cures = append(cures, c)
			}
		}
	}
	return cures
}

// isTiny reports whether some work costs less than handing it to a worker does.
func isTiny(s *scenario.Scenario, use demand.Use) bool {
	send, _ := s.Costs.ClonePayload(&use.TaskStage)
	read, _ := s.Costs.CloneResult(&use.TaskStage)
	return float64(use.CPU) < use.Calls*float64(s.Costs.HandOff.Warm+s.Costs.HandOffWorker.Warm+send+read)
}

// Move is the steps that put work in a place, and then turn the knob that governs that
// place from about where the work needs it.
func Move(s *scenario.Scenario, f *stats.Figures, work scenario.Work, to engine.Placement) [][]scenario.Setting {
	move := []scenario.Setting{{Key: work.Key("run"), Value: to.String()}}
	if to == engine.Chunked && (s.Loop.Yield == engine.YieldMicrotask || s.Loop.Yield == engine.YieldNextTick) {
		move = append(move, scenario.Setting{Key: "loop.yield", Value: engine.YieldImmediate.String()})
	}
	moved, err := s.With(move...)
	switch {
	case err != nil:
		return nil
	case to == engine.Chunked:
		key := scenario.ChunkSize
		if s.Loop.ChunkTime > 0 {
			key = "loop.chunk_time"
		}
		return append([][]scenario.Setting{move}, steps(moved, key, false, move...)...)
	case to != engine.Pool:
		return [][]scenario.Setting{move}
	}
	first := move
	if needed := min(int(demand.Of(moved, f.Tasks, demand.Span(s, f)).Workers)+1, scenario.MaxWorkers); needed > s.Pool.Size {
		moved.Pool.Size = needed
		first = append(slices.Clip(move), scenario.Setting{Key: scenario.PoolSize, Value: strconv.Itoa(needed)})
	}
	return append([][]scenario.Setting{first}, steps(moved, scenario.PoolSize, true, move...)...)
}
