package verdict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// drift is the standard deviation of the logarithm of a machine's speed from one run to another.
// The parts of one run cannot show it.
const drift = 0.1

// An estimate is of the logarithm of a figure, or of a ratio of two.
type estimate struct {
	mean, variance float64
	// doubt is variance squared, over its degrees of freedom. That adds up as variances do.
	doubt float64
}

func (e estimate) minus(other estimate) estimate {
	return estimate{e.mean - other.mean, e.variance + other.variance, e.doubt + other.doubt}
}

// interval bounds the ratio, but for some risk.
func (e estimate) interval(risk float64) (low, high float64) {
	const many, widest = 1000, 14 // a ratio of a million is as good as no bound
	freedom := float64(many)
	if e.doubt > 0 {
		freedom = min(freedom, e.variance*e.variance/e.doubt)
	}
	margin := min(distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-risk/2)*math.Sqrt(e.variance), widest)
	return math.Exp(e.mean - margin), math.Exp(e.mean + margin)
}

// trimmedMean is Yuen's estimate. Its variance takes at least two values. It leaves out the few that a burst of noise has spoiled.
func trimmedMean(values []float64) estimate {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	cut := n / 7
	kept := sorted[cut : n-cut]
	for i := range cut {
		sorted[i], sorted[n-1-i] = kept[0], kept[len(kept)-1]
	}
	freedom := float64(len(kept) - 1)
	variance := stat.Variance(sorted, nil) * float64(n-1) / float64(len(kept)) / freedom
	return estimate{stat.Mean(kept, nil), variance, variance * variance / freedom}
}

func (r rule) logOf(p Part, task string) (float64, bool) {
	value, known := r.of(p, task)
	return math.Log(value + r.offset), known
}

// fewestParts is how many it takes to go by their spread.
const fewestParts = 3

// estimate is that of a whole run.
func (r rule) estimate(run Run, task string) estimate {
	var logs []float64
	for _, part := range run.Parts {
		if value, known := r.logOf(part, task); known {
			logs = append(logs, value)
		}
	}
	e := estimate{variance: r.countingVariance(run.Whole.Tasks[task])}
	if len(logs) >= fewestParts {
		e = trimmedMean(logs)
		if r.Figure == Errors { // a few more or fewer are chance, however evenly they came
			e.variance += r.countingVariance(run.Whole.Tasks[task])
		}
	}
	e.mean, _ = r.logOf(run.Whole, task)
	return e
}

// countingVariance is what comes of having only so many requests.
func (r rule) countingVariance(t Reading) float64 {
	switch r.Figure {
	case Errors: // of a count, and at most that of a few
		return 1 / max(float64(t.Errors)+r.offset*float64(t.Requests), 4)
	case P99: // it rests on the slowest few alone
		return r.scatter * r.scatter / (10 + float64(t.Requests)/10)
	default:
		return r.scatter * r.scatter / float64(max(t.Requests, 1))
	}
}

// ratio estimates that of two runs.
func (r rule) ratio(before, after Run, task string, o Options) estimate {
	var paired []float64
	for i := 0; o.Paired && i < min(len(before.Parts), len(after.Parts)); i++ {
		was, wasKnown := r.logOf(before.Parts[i], task)
		now, isKnown := r.logOf(after.Parts[i], task)
		if wasKnown && isKnown {
			paired = append(paired, now-was)
		}
	}
	if len(paired) >= fewestParts {
		return trimmedMean(paired)
	}
	e := r.estimate(after, task).minus(r.estimate(before, task))
	if r.isTimed && !o.Simulated {
		e.variance += drift * drift
	}
	return e
}
