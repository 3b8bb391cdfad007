package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// The exhaustive search shares nothing with the tuner: it has its own lists of
// values and its own sum of the cost, and asks only whether a run meets the SLO.
var everyValue = map[string]string{
	"pool.size":            "1 2 3 4 5 6 7 8",
	"pool.queue_limit":     "0 10 20 50 100 200 500 1000 10000",
	"pool.batch":           "1 2 5 10 20 50 100",
	"loop.chunk_size":      "2 5 10 20 50 100 200 500 1000",
	"loop.chunks_per_turn": "1 2 4 0",
	"loop.concurrency":     "1 2 4 8 0",
	"io.threads":           "1 2 3 4 6 8 12 16 24 32",
}

// A combination is one value for each key.
type combination struct {
	settings                string
	workers, changes, steps int
}

func (c combination) price() [3]int { return [3]int{c.workers, c.changes, c.steps} }

func (c combination) with(s *scenario.Scenario, key, value string) combination {
	c.settings += " " + key + "=" + value
	values := strings.Fields(everyValue[key])
	own, at := slices.Index(values, fmt.Sprint(s.Values()[key])), slices.Index(values, value)
	if key == "pool.size" {
		c.workers = at + 1
	} else if at != own {
		c.changes, c.steps = c.changes+1, c.steps+max(at-own, own-at)
	}
	return c
}

// combinations lists them all, the cheapest first.
func combinations(s *scenario.Scenario, keys []string) []combination {
	all := []combination{{}}
	for _, key := range keys {
		var longer []combination
		for _, c := range all {
			for value := range strings.FieldsSeq(everyValue[key]) {
				longer = append(longer, c.with(s, key, value))
			}
		}
		all = longer
	}
	slices.SortStableFunc(all, func(a, b combination) int { return cmp.Or(a.workers-b.workers, a.changes-b.changes, a.steps-b.steps) })
	return all
}

func TestTheAnswerHoldsAndNothingCheaperAlwaysDoes(t *testing.T) {
	testenv.Slow(t)
	for _, tc := range []struct{ settings, only string }{
		{"slo.latency_p99=150ms pool.queue_limit=0", "pool.size pool.queue_limit"},
		{"slo.latency_p99=600ms pool.size=7", "pool.size pool.batch"},
		{"slo.latency_p99=200ms task.job.run=threadpool task.job.cpu=1ms task.job.wait=150ms", "io.threads"},
		{"slo.lag_p99=30ms slo.latency_p99=400ms task.report.share=0.05 loop.chunk_size=1000", "pool.size loop.chunk_size"},
		{"slo.lag_p99=15ms slo.latency_p99=2s task.report.share=0.1 loop.chunk_size=500 pool.size=4", "loop.chunk_size loop.chunks_per_turn loop.concurrency"},
		{"slo.lag_p99=3ms slo.latency_p99=700ms task.report.share=0.1 loop.chunk_size=1000", "pool.size loop.chunk_size loop.chunks_per_turn loop.concurrency"},
	} {
		t.Run(tc.only, func(t *testing.T) {
			t.Parallel()
			s, keys := read(t, service, tc.settings), strings.Fields(tc.only)
			result := tuned(t, s, only(keys...))
			if !result.Met || len(result.Changes) == 0 {
				t.Fatal(result.Text())
			}
			var found combination
			for _, key := range keys {
				found = found.with(s, key, fmt.Sprint(result.Tuned.Values()[key]))
			}

			// misses counts the seeds that a combination fails on, up to a number.
			const seeds = 150
			misses := func(c combination, most int) (n int) {
				for seed := 1; seed <= seeds && n < most; seed++ {
					if !meets(t, s, "%s seed=%d", c.settings, seed) {
						n++
					}
				}
				return n
			}
			if n := misses(found, seeds); n > seeds/50 {
				t.Errorf("it found %+v, which fails on %d seeds of %d", found, n, seeds)
			}
			for _, c := range combinations(s, keys) {
				if c.price() == found.price() {
					break
				}
				if misses(c, 1) == 0 {
					t.Fatalf("it found %+v, but %+v is cheaper and never fails", found, c)
				}
			}
		})
	}
}
