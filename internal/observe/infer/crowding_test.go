package infer

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// poisson is 600 instants, that far apart on average.
func poisson(gap time.Duration) (instants []time.Duration) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Duration(0)
	for range 600 {
		now += time.Duration(random.ExpFloat64() * float64(gap))
		instants = append(instants, now.Truncate(ms))
	}
	return instants
}

// sharing is how long each query of 20 ms takes on a server with that capacity.
func sharing(starts []time.Duration, capacity float64) []time.Duration {
	const grain = 100 * time.Microsecond
	took, left := make([]time.Duration, len(starts)), map[int]float64{}
	for now, next := time.Duration(0), 0; next < len(starts) || len(left) > 0; now += grain {
		for ; next < len(starts) && starts[next] <= now; next++ {
			left[next] = float64(20 * ms)
		}
		done := float64(grain) * min(1, capacity/float64(len(left)))
		for i := range left {
			took[i], left[i] = took[i]+grain, left[i]-done
		}
		maps.DeleteFunc(left, func(_ int, work float64) bool { return work <= 0 })
	}
	return took
}

func TestAServersCapacityIsFittedFromHowItsCallsSlowedDown(t *testing.T) {
	for capacity, want := range map[float64]int{2: 2, 1000: 0} {
		log, starts := new(Log), poisson(13*ms)
		for i, took := range sharing(starts, capacity) {
			query := Step{Activity: Activity{Kind: Query, Target: "pg", Call: "SELECT posts"}, Took: took}
			add(t, log, Request{Route: "GET /", Start: at(starts[i]), Duration: took, Steps: []Step{query}})
		}
		s, _ := model(t, log, Options{Profile: &Profile{Pools: []engine.Resource{{Name: "pg", Size: 100}}, Threads: 4}}).InMemory()
		check.Equal(t, "capacity", s.Resources[0].Capacity, want)
		check.Equal(t, "the query alone", s.Tasks[0].Stages[0].Wait.Round(ms), 20*ms)
	}
}

func TestAWaitForAConnectionWithNoSpanIsNoFixedDelay(t *testing.T) {
	const query = 40 * ms
	for name, isInSpan := range map[string]bool{"within the query's span": true, "before it": false} {
		log, free := new(Log), make([]time.Duration, 2)
		for _, asked := range poisson(24 * ms) {
			slices.Sort(free)
			began := max(asked, free[0])
			free[0] = began + query
			if isInSpan {
				began = asked
			}
			call := Call{Name: "find parcels", Target: Target{Name: "mongodb"}, Start: at(began), Duration: free[0] - began}
			add(t, log, Request{Route: "GET /", Start: at(asked), Duration: free[0] - asked, Calls: []Call{call}})
		}
		m := model(t, log, Options{})
		call := m.Tasks[0].Calls[0]
		if m.Resources[0].Size != 2 || call.Name != "find parcels" || call.Wait.P90.Duration() != query || call.Queued.Mean.Duration() < query/2 || m.Caveat != "" {
			t.Errorf("%s: the call is %+v, on %+v. %s", name, call, m.Resources, m.Caveat)
		}
	}
}
