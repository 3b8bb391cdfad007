package verdict

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

var routes = []string{"GET /a", "GET /b", "GET /c", "GET /d"}

// measure serves 100 requests a second. The machine's speed changes each second, by about a tenth, so those of one second are alike.
func measure(random *rand.Rand, seconds int, change func(*Request)) Run {
	var log Log
	for second := range time.Duration(seconds) {
		speed := math.Exp(0.08 * random.NormFloat64())
		for i := range 100 {
			took := time.Duration(float64(10*time.Millisecond) * speed * math.Exp(0.2*random.NormFloat64()))
			r := Request{Task: i % len(routes), Latency: took, CPU: took / 2, Calls: 20}
			if r.Task == 0 {
				change(&r)
			}
			log.Add(second*time.Second, r)
		}
	}
	return log.Run(0, routes)
}

func unchanged(*Request) {}

func TestRunsThatAreAlikeSeldomDiffer(t *testing.T) {
	random, wrong := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 200 {
		if Judge(measure(random, 10, unchanged), measure(random, 10, unchanged), Options{Paired: i%2 == 0}).Verdict != Same {
			wrong++
		}
	}
	if wrong > 2 {
		t.Errorf("%d of 200 verdicts were false", wrong)
	}
}

func TestADifferenceIsFoundInItsOwnRouteAndFigure(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, tc := range map[string]struct {
		change  func(*Request)
		paired  bool
		verdict Verdict
		figure  Figure
	}{
		"a quarter slower":       {func(r *Request) { r.Latency += r.Latency / 4 }, true, Worse, P50},
		"one more call":          {func(r *Request) { r.Calls++ }, true, Worse, Calls},
		"far slower":             {func(r *Request) { r.Latency *= 47 }, false, Worse, P50},
		"quicker, for more work": {func(r *Request) { r.Latency, r.CPU = r.Latency/3, 3*r.CPU }, false, Better, P50},
		"quicker, by refusing":   {func(r *Request) { r.Latency, r.Failed = r.Latency/3, random.IntN(3) == 0 }, false, Worse, Errors},
	} {
		result := Judge(measure(random, 30, unchanged), measure(random, 30, tc.change), Options{Paired: tc.paired})
		leading := result.Leading(tc.verdict)
		if result.Verdict != tc.verdict || len(leading) != 1 || leading[0].Subject() != "GET /a "+tc.figure.Label() {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestRunsWithNoPartsCompareAsFarAsTheyCan(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for factor, want := range map[float64]Verdict{1.2: Same, 3: Worse} {
		before, after := measure(random, 5, unchanged), measure(random, 5, func(r *Request) { r.Latency = time.Duration(factor * float64(r.Latency)) })
		check.Equal(t, "the verdict", Judge(Run{Whole: before.Whole}, Run{Whole: after.Whole}, Options{}).Verdict, want)
	}
}

func TestALogIsBounded(t *testing.T) {
	for forgets, want := range map[bool]int{false: 1000, true: mostSpans} {
		log := Log{Forgets: forgets}
		for second := range time.Duration(1000) {
			log.Add(second*time.Second, Request{Latency: time.Millisecond})
		}
		run := log.Run(0, routes)
		check.Equal(t, "requests, and parts", []int{run.Whole.Tasks["GET /a"].Requests, len(run.Parts)}, []int{want, mostParts})
		check.Equal(t, "it has too many spans", len(log.spans) > mostSpans, false)
	}
}
