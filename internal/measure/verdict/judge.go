package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Verdict is on a later run. It is Same unless the difference is both clear and large enough to matter.
type Verdict string

// The verdicts.
const (
	Same   Verdict = "same"
	Better Verdict = "better"
	Worse  Verdict = "worse"
)

const (
	// usualRisk is that of any false verdict, among all the figures of two runs that are alike.
	usualRisk = 0.02
	// noisyShare is how much of that goes to the figures that are not steady.
	noisyShare = 0.1
	// A ratio matters from leastRatio, and is clear if its interval keeps clearRatio away from 1.
	leastRatio, clearRatio = 1.1, 1.02
)

// Options say how two runs came about. All are optional.
type Options struct {
	Paired    bool    // they took turns, so the parts with one index met the same traffic and the same noise
	Simulated bool    // no machine's speed had a part in them
	IsCold    bool    // the later is of a process that has just started, whose code V8 has yet to optimise
	Boldness  float64 // multiplies the risk of a false verdict
}

// A Change is one figure in two runs. Low and High bound its ratio.
type Change struct {
	Task    string  `json:"task"` // "" for the process
	Figure  Figure  `json:"figure"`
	Before  float64 `json:"before"`
	After   float64 `json:"after"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Verdict Verdict `json:"verdict"`
}

// Subject is like "GET /cart p99".
func (c Change) Subject() string { return strings.TrimSpace(c.Task + " " + c.Figure.Label()) }

func (c Change) String() string {
	return fmt.Sprintf("%s %s → %s", c.Subject(), c.Figure.Format(c.Before), c.Figure.Format(c.After))
}

// A Result is the verdict on a run, and on each figure that both runs have.
type Result struct {
	Verdict Verdict  `json:"verdict"`
	Changes []Change `json:"changes"`
}

// Judge calls a run worse if any task is, and else better if any is. If none differs, the process's own figures decide.
func Judge(before, after Run, o Options) Result {
	type test struct {
		rule
		task string
	}
	var tests []test
	count := map[bool]float64{} // by whether they are steady
	add := func(rules []rule, task string) {
		for _, r := range rules {
			_, wasKnown := r.of(before.Whole, task)
			if _, isKnown := r.of(after.Whole, task); wasKnown && isKnown {
				tests = append(tests, test{r, task})
				count[r.isSteady]++
			}
		}
	}
	for _, task := range slices.Sorted(maps.Keys(before.Whole.Tasks)) {
		add(taskRules, task)
	}
	add(processRules, "")

	result := Result{Changes: []Change{}}
	for _, t := range tests {
		risk := usualRisk * cmp.Or(o.Boldness, 1) / count[t.isSteady]
		if !t.isSteady {
			risk *= noisyShare
		}
		result.Changes = append(result.Changes, t.judge(before, after, t.task, min(risk, 0.1), o))
	}
	result.Verdict = result.Of("")
	if verdicts := result.ofTasks(); verdicts[Worse] {
		result.Verdict = Worse
	} else if verdicts[Better] {
		result.Verdict = Better
	}
	return result
}

func (r rule) judge(before, after Run, task string, risk float64, o Options) Change {
	c := Change{Task: task, Figure: r.Figure, Verdict: Same}
	c.Before, _ = r.of(before.Whole, task)
	c.After, _ = r.of(after.Whole, task)
	e := r.ratio(before, after, task, o)
	low, high := e.interval(risk)
	least := r.leastApart
	if o.Paired {
		least = r.least
	}
	// One more call is one more, however many there were.
	isLarge := math.Abs(e.mean) >= math.Log(leastRatio) || r.Figure == Calls
	margin := clearRatio
	if r.Figure == Calls {
		margin = 1
	}
	switch {
	case !isLarge, o.IsCold && r.Figure == CPU && e.mean > 0:
	case low > margin && c.After-c.Before >= least:
		c.Verdict = Worse
	case high < 1/margin && c.Before-c.After >= least:
		c.Verdict = Better
	}
	c.Before, c.After, c.Low, c.High = rounded(c.Before), rounded(c.After), rounded(low), rounded(high)
	return c
}

func rounded(x float64) float64 { return math.Round(1e4*x) / 1e4 }

func (r Result) ofTasks() map[Verdict]bool {
	verdicts := map[Verdict]bool{}
	for _, c := range r.Changes {
		if c.Task != "" {
			verdicts[r.Of(c.Task)] = true
		}
	}
	return verdicts
}

// Of is the verdict on one task, or on the process for "".
func (r Result) Of(task string) Verdict {
	return cmp.Or(r.deciding(task).Verdict, Same)
}

// deciding is the gravest of a task's figures that differs, or the zero Change.
func (r Result) deciding(task string) Change {
	differing := slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Task != task || c.Verdict == Same })
	if len(differing) == 0 {
		return Change{}
	}
	return slices.MinFunc(differing, func(a, b Change) int {
		return cmp.Or(a.tier()-b.tier(), -cmp.Compare(a.Verdict, b.Verdict)) // so worse comes before better
	})
}

func (c Change) tier() int {
	all := slices.Concat(taskRules, processRules)
	if i := slices.IndexFunc(all, func(r rule) bool { return r.Figure == c.Figure }); i >= 0 {
		return all[i].tier
	}
	return len(all) // a later tuneloop recorded it
}

// Leading has the deciding figure of each task that has a verdict, and of the process. Those that have moved most come first.
func (r Result) Leading(verdict Verdict) (leading []Change) {
	for _, c := range r.Changes {
		if c.Verdict == verdict && c == r.deciding(c.Task) {
			leading = append(leading, c)
		}
	}
	moved := func(c Change) float64 { return max(c.Low, 1/c.High) }
	slices.SortStableFunc(leading, func(a, b Change) int { return cmp.Compare(moved(b), moved(a)) })
	return leading
}

// IsSettled reports whether more evidence is unlikely to change the verdict: something is worse,
// or every steady figure is either better or known to differ little.
func (r Result) IsSettled() bool {
	const little = 1.15
	isOpen := func(c Change) bool {
		isSteady := slices.ContainsFunc(taskRules, func(r rule) bool { return r.Figure == c.Figure && r.isSteady })
		return isSteady && c.Verdict == Same && (c.High > little || c.Low < 1/little && r.Verdict == Same)
	}
	return r.Verdict == Worse || len(r.Changes) > 0 && !slices.ContainsFunc(r.Changes, isOpen)
}
