package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A prediction is right if it is within these shares of what was measured, plus
// the slack in milliseconds.
const (
	toleranceP50 = 0.20
	toleranceP99 = 0.35
	slack        = 3
)

// An answer is the model's reply to a question, beside the real one.
type answer struct {
	question
	number              int
	predicted, measured reading
	slo                 stats.Verdict // the model's
	advised             bool          // watch's advice had the question's words
}

// latency is the one that the question asks about.
func (a answer) latency(r reading) percentiles {
	if a.aboutHealth {
		return r.health
	}
	return r.latency
}

// A pair is one figure from the model and from the service.
type pair struct {
	name                           string
	predicted, measured, tolerance float64
}

func (p pair) agrees() bool {
	return math.Abs(p.predicted-p.measured) <= p.tolerance*p.measured+slack
}

func (a answer) pairs() []pair {
	predicted, measured := a.latency(a.predicted), a.latency(a.measured)
	return []pair{
		{"p50", predicted.P50, measured.P50, toleranceP50},
		{"p99", predicted.P99, measured.P99, toleranceP99},
		{"lag p99", a.predicted.lag.P99, a.measured.lag.P99, toleranceP99},
	}
}

// faults says what is wrong with the answer.
func (a answer) faults() (faults []string) {
	for _, p := range a.pairs() {
		if !p.agrees() {
			faults = append(faults, p.name)
		}
	}
	measured := map[string]float64{stats.LagCheck: a.measured.lag.P99, stats.LatencyCheck: a.measured.latency.P99}
	for _, check := range a.slo.Checks {
		if check.Met && measured[check.ID] > check.Limit.Float() {
			faults = append(faults, `a false "met" for `+check.ID)
		}
	}
	if a.advice != "" && !a.advised {
		faults = append(faults, "no advice names `"+a.advice+"`")
	}
	return faults
}

func answerTable(answers []answer) string {
	var out strings.Builder
	out.WriteString("| Predicted / measured, in ms | p50 | p99 | Lag p99 | Holds |\n|---|---|---|---|---|\n")
	for _, a := range answers {
		fmt.Fprintf(&out, "| %d. %s |", a.number, a.text)
		for _, p := range a.pairs() {
			fmt.Fprintf(&out, " %s / %s |", number(p.predicted), number(p.measured))
		}
		faults := a.faults()
		verdict := holds(len(faults) == 0)
		if len(faults) > 0 {
			verdict += ": " + strings.Join(faults, ", ")
		}
		fmt.Fprintf(&out, " %s |\n", verdict)
	}
	return out.String()
}
