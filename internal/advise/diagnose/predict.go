package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/simulate/trial"
)

const poorFit = "The model fits this traffic too poorly to predict the gain."

// A turn is a change of one knob, whose value the model finds.
type turn struct {
	key  string
	up   bool
	from int                 // if it goes up
	cure func(to int) string // takes 0 for a value that is not known
	// otherwise is the cure if no value helps. With none, the finding is then only an effect of another.
	otherwise string
}

// Options say what may be offered. All are optional.
type Options struct {
	// Reach says which knobs act on the service.
	Reach scenario.Reach
	// Failed has the values of knobs at which errors rose.
	Failed map[string]int
}

// Advise is like [Measured], but tries each cure on a model for as long as ctx allows. The model is
// made only if it is needed, and may be nil.
func Advise(ctx context.Context, e *Evidence, model func() *Model, options Options) []report.Advice {
	findings := inquire(e, nil)
	if !slices.ContainsFunc(findings, func(f *finding) bool { return f.rewrite != nil || f.turn != nil }) {
		return worded(findings)
	}
	m := model()
	if m == nil {
		return worded(findings)
	}
	t := &trials{Lab: trial.NewLab(ctx, len(m.Scenario.Tasks), 1), model: m, evidence: e, options: options}
	defer t.Fail(nil)
	return worded(t.tryAll(inquire(e, m.crowded(e.Processes))))
}

// crowded names the pools that can ask more of their servers than those can do at full speed.
func (m *Model) crowded(processes int) map[string]bool {
	crowded := map[string]bool{}
	for _, r := range m.Scenario.Resources {
		crowded[r.Name] = r.Capacity > 0 && r.Capacity < r.Size*processes
	}
	return crowded
}

// tryAll sizes the knobs first, since those findings lack a cure without it. It leaves out any that is only an effect.
func (t *trials) tryAll(findings []*finding) []*finding {
	m := t.model
	findings = findings[:min(len(findings), mostEntries)]
	if t.base = t.run(m); t.base == nil {
		return findings
	}
	isAlone := len(findings) == 1
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return f.turn != nil && !t.size(f) && !isAlone })
	for _, f := range findings {
		if f.rewrite != nil {
			changed := &Model{Scenario: m.Scenario.Clone(), Rows: slices.Clone(m.Rows), Stages: m.Stages}
			f.rewrite.apply(changed)
			t.predict(f, f.rewrite.phrase, t.run(changed))
		}
	}
	return findings
}

type trials struct {
	*trial.Lab
	model    *Model
	evidence *Evidence
	options  Options
	base     *stats.Figures
}

// run is nil once the time is up.
func (t *trials) run(m *Model) *stats.Figures {
	s := m.Scenario.Clone()
	return t.Figures(s, runner.Options{Trace: trace.Of(s, m.Rows)})
}

// with runs the model with one knob turned. It is nil if that cannot be.
func (t *trials) with(key string, value int) *stats.Figures {
	s, err := t.model.Scenario.With(scenario.Setting{Key: key, Value: strconv.Itoa(value)})
	if err != nil {
		return nil
	}
	return t.run(&Model{Scenario: s, Rows: t.model.Rows})
}

// badness is what a knob is turned to lower. A miss counts as a long wait.
func (t *trials) badness(f *stats.Figures, turn *turn) float64 {
	if !turn.up {
		return f.Lag.P99.Float() + f.Latency.Mean.Float()/10
	}
	return f.Latency.Mean.Float() + f.Requests.MissRate()*max(t.base.Latency.Max.Float(), 1000)
}

// size gives a finding the nearest value of its knob that has nearly all the gain. It
// reports false if the model shows that the knob is not the cause.
func (t *trials) size(f *finding) (isCause bool) {
	const leastGain = 0.25 // of the waiting that was measured
	turn, values := f.turn, t.ladder(f.turn)
	runs := map[int]*stats.Figures{}
	gain := func(value int) float64 {
		if runs[value] == nil {
			runs[value] = t.with(turn.key, value)
		}
		if runs[value] == nil {
			return 0
		}
		return t.badness(t.base, turn) - t.badness(runs[value], turn)
	}
	var most float64
	best := 0
	for _, i := range everFarther(len(values)) {
		if g := gain(values[i]); g > most {
			most, best = g, i
		}
	}
	if len(values) == 0 {
		f.Cure = cmp.Or(turn.otherwise, f.Cure)
	}
	if failed, hasFailed := t.options.Failed[turn.key]; hasFailed && len(values) == 0 {
		f.Cure = fmt.Sprintf("Errors rose at %d, so what is behind it can take no more. Raise that limit first, such as max_connections, or make the calls shorter.", failed)
	}
	if t.Err() != nil || len(values) == 0 {
		return true
	}
	if most <= leastGain*min(f.Cost.Float(), t.badness(t.base, turn)/5) {
		if turn.up && len(f.Tasks) > 0 && !t.fits(f.Tasks[0]) { // the model may lack what fills the queue
			f.Prediction = poorFit
			return true
		}
		f.Cure = cmp.Or(turn.otherwise, f.Cure)
		f.Prediction = "On the model, no other value helps."
		return turn.otherwise != "" || t.model.Scenario.Caveat != ""
	}
	nearlyAll := most - min(most/10, (t.badness(t.base, turn)-most)/10)
	nearest, _ := slices.BinarySearchFunc(values[:best], nearlyAll, func(value int, wanted float64) int { return cmp.Compare(gain(value), wanted) })
	to := values[nearest]
	f.Cure, f.Set = turn.cure(to), []string{turn.key + "=" + strconv.Itoa(to)}
	t.predict(f, "with "+strconv.Itoa(to), runs[to])

	if lacks, known := t.options.Reach[turn.key]; known && lacks == "" {
		if turn.up {
			to = min(to, 2*turn.from)
		}
		gain(to)
		f.Step = &report.Step{Setting: turn.key + "=" + strconv.Itoa(to), After: runs[to]}
		if len(f.Gains) > 0 {
			f.Step.Task = f.Gains[0].Task
		}
	}
	return true
}

// everFarther is the indexes 0, 1, 3, 7 and so on of a list of that length, and its last.
func everFarther(length int) (indexes []int) {
	for i := 0; i < length-1; i = 2*i + 1 {
		indexes = append(indexes, i)
	}
	if length > 0 {
		indexes = append(indexes, length-1)
	}
	return indexes
}

// ladder lists the values that a knob may be turned to, the nearest first.
func (t *trials) ladder(turn *turn) (values []int) {
	most := t.model.mostUseful(turn)
	for _, text := range t.model.Scenario.Ladder(turn.key, turn.up) {
		value, _ := strconv.Atoi(text) // these knobs are all counts
		failed, hasFailed := t.options.Failed[turn.key]
		if turn.up && (value > most || hasFailed && value >= failed) {
			break
		}
		values = append(values, value)
	}
	return values
}

// threadsOf are the knobs that count threads, with the work that runs on those.
var threadsOf = map[string]engine.Placement{scenario.PoolSize: engine.Pool, libuvThreads: engine.Threadpool}

// mostUseful is the highest value of a knob that may be offered. The model's wait for a core was measured with up to
// four computing threads on each. With many more, a real loop waits far longer.
func (m *Model) mostUseful(turn *turn) int {
	const mostGrowth, mostForEachCore = 16, 4
	if on, countsThreads := threadsOf[turn.key]; countsThreads && m.mostlyComputes(on) {
		return min(mostGrowth*turn.from, mostForEachCore*m.Scenario.Cores())
	}
	return mostGrowth * turn.from
}

// mostlyComputes reports whether the work in some place does more of that than it waits.
func (m *Model) mostlyComputes(on engine.Placement) bool {
	var shares, excess float64
	for _, task := range m.Scenario.Tasks {
		if task.Every == 0 {
			shares += task.Share
		}
	}
	for work := range m.Scenario.Work() {
		rate := m.Scenario.Load.Rate * work.Task.Share / max(shares, 1)
		if work.Task.Every > 0 {
			rate = 1 / work.Task.Every.Seconds()
		}
		if work.Run == on {
			excess += rate * float64(work.Repeat*work.Parallel) * (work.CPU - work.Wait).Seconds()
		}
	}
	return excess > 0
}

// predict gives a finding the figures that a change would clearly lower: one of its own
// task's, and one that stands for everybody else. after may be nil.
func (t *trials) predict(f *finding, phrase string, after *stats.Figures) {
	if after == nil {
		return
	}
	var own, others []report.Gain
	fitsAll := true
	for name, was := range t.base.Tasks {
		now := after.Tasks[name]
		switch {
		case was.Requests.Completed == 0 || now.Requests.Completed == 0 || t.model.Scenario.Task(name).Background:
		case !t.fits(name):
			fitsAll = false
		case f.ID == "sync-call" && slices.Contains(f.Tasks, name): // its own requests would still wait for that work
		case f.turn == nil && slices.Index(f.Tasks, name) == 0:
			gain := report.Gain{Task: name, Figure: "p50", Before: was.Latency.P50, After: now.Latency.P50}
			if f.isOfTail {
				gain = report.Gain{Task: name, Figure: "p99", Before: was.Latency.P99, After: now.Latency.P99}
			}
			own = append(own, gain)
		default:
			others = append(others, report.Gain{Task: name, Figure: "p99", Before: was.Latency.P99, After: now.Latency.P99})
		}
	}
	saved := func(g report.Gain) float64 {
		return float64(g.Before-g.After) * float64(t.base.Tasks[g.Task].Requests.Completed)
	}
	slices.SortFunc(others, func(a, b report.Gain) int {
		return cmp.Or(cmp.Compare(saved(b), saved(a)), cmp.Compare(a.Task, b.Task))
	})
	lag := report.Gain{Figure: "lag p99", Before: t.base.Lag.P99, After: after.Lag.P99}
	gains := slices.DeleteFunc(slices.Concat(own, []report.Gain{lag}, others), func(g report.Gain) bool {
		return float64(g.After) > 0.8*float64(g.Before) || (g.Before-g.After).Duration() < 3*time.Millisecond
	})
	f.Gains = gains[:min(len(gains), 2)]
	var clauses []string
	for _, g := range f.Gains {
		clauses = append(clauses, g.String())
	}
	switch {
	case clauses != nil:
		f.Prediction = fmt.Sprintf("On the model, %s: %s.", phrase, strings.Join(clauses, ", "))
	case !fitsAll:
		f.Prediction = poorFit
	}
}

// fits reports whether the model's mean latency of a task is within a factor of two of what was measured.
func (t *trials) fits(task string) bool {
	const slack = 3 * time.Millisecond
	i := slices.IndexFunc(t.evidence.Tasks, func(own *Task) bool { return own.Name == task })
	if i < 0 {
		return false
	}
	measured, modelled := t.evidence.Tasks[i].meanLatency(), t.base.Tasks[task].Latency.Mean.Duration()
	return modelled <= 2*measured+slack && measured <= 2*modelled+slack
}
