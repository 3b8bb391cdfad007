package observed

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

const ms = time.Millisecond

// A handler is the truth about a route, which its log does not tell.
type handler struct {
	name      string
	share     float64
	cpu, wait time.Duration // means
	sigma     float64       // of the logarithm of both
}

// A service is simulated to get a log whose right answer is known.
type service struct {
	name     string
	load     workload.Spec
	handlers []handler
}

// A simulation is both the traffic and the observer of a service's run.
type simulation struct {
	*workload.Generator
	*latencies
	handlers []handler
	random   *rand.Rand
	results  []engine.Result
}

func (s *simulation) Take() engine.Request {
	r := s.Generator.Take()
	h := s.handlers[r.Task]
	vary := func(mean time.Duration) time.Duration {
		return time.Duration(float64(mean) * math.Exp(h.sigma*(s.random.NormFloat64()-h.sigma/2)))
	}
	if r.CPU = vary(h.cpu); h.cpu == 0 {
		r.Wait = vary(h.wait)
	}
	return r
}

// Ended puts the wait of a handler that also works first, as a query comes before
// a render. The engine would put it last, so the request is dated back instead.
func (s *simulation) Ended(r engine.Result) {
	if h := s.handlers[r.Task]; h.cpu > 0 && h.wait > 0 {
		r.Wait, r.Due, r.Waited = h.wait, r.Due-h.wait, 0
	}
	s.results = append(s.results, r)
}

// run returns a minute of requests, in the order that they finished.
func (s service) run(seed uint64) []engine.Result {
	truth := scenario.New()
	for _, h := range s.handlers {
		truth.Tasks = append(truth.Tasks, scenario.NewTask(h.name))
		s.load.Tasks = append(s.load.Tasks, workload.Task{Share: h.share})
	}
	sim := &simulation{Generator: workload.New(s.load, seed, time.Minute), handlers: s.handlers, random: rand.New(rand.NewPCG(seed, 0))}
	e := virtual.New(engine.Config{Settings: truth.Settings(), Source: sim, Observer: sim}, virtual.Machine{Cores: 1})
	defer e.Stop()
	e.RunUntil(time.Hour)
	return sim.results
}

// A viewpoint is what one kind of log keeps of a request.
type viewpoint struct {
	name   string
	timing Timing
	see    func(engine.Result) (end, took time.Duration)
}

var (
	// A client sees the whole latency, and the network's share too.
	client = viewpoint{"client", Exact, func(r engine.Result) (end, took time.Duration) {
		network := 200*time.Microsecond + time.Duration(r.Luck%300_000)
		return r.At + network, r.At + network - r.Due
	}}
	// A server sees a request only once its loop has read it, and counts in milliseconds.
	server = viewpoint{"server", Exact, func(r engine.Result) (end, took time.Duration) {
		return r.At.Truncate(ms), r.At.Truncate(ms) - (r.Due + r.Waited).Truncate(ms)
	}}
	// A proxy sees the whole latency, but dates it to the second.
	proxy = viewpoint{"proxy", EndSecond, func(r engine.Result) (end, took time.Duration) {
		return r.At.Truncate(time.Second), r.At.Truncate(ms) - r.Due.Truncate(ms)
	}}
)

func (s service) log(t testing.TB, results []engine.Result, from viewpoint) *Log {
	t.Helper()
	log := &Log{Timing: from.timing}
	for _, r := range results {
		end, took := from.see(r)
		if err := log.Add(Request{Route: s.handlers[r.Task].name, Start: time.Unix(0, 0).Add(end - took), Duration: took}); err != nil {
			t.Fatal(err)
		}
	}
	return log
}

func poisson(rate float64) workload.Spec { return workload.Spec{Rate: rate} }
func clients(n int) workload.Spec        { return workload.Spec{Arrivals: workload.Closed, Clients: n} }

var (
	health = handler{"health", 3, ms / 10, 0, 0}
	query  = handler{"query", 5, 0, 20 * ms, 0.05}
	render = handler{"render", 2, 40 * ms, 0, 0.03}
	shop   = []handler{health, query, render}
)

var services = []service{
	{"a loop 8% busy", poisson(10), shop},
	{"a loop 50% busy", poisson(60), shop},
	{"a loop 90% busy", poisson(110), shop},
	{"overload", poisson(150), shop},
	{"bursts", workload.Spec{Arrivals: workload.Burst, Rate: 50, BurstSize: 10}, shop},
	{"ten clients", clients(10), shop},
	{"costs that vary", poisson(80), []handler{health, {"query", 5, 0, 30 * ms, 0.8}, {"render", 2, 30 * ms, 0, 0.8}}},
	{"costs that vary widely", poisson(60), []handler{health, {"query", 5, 0, 15 * ms, 1.3}, {"render", 2, 15 * ms, 0, 1.3}}},
	{"waits longer than the work", poisson(100), []handler{health, query, {"upstream", 2, 0, 300 * ms, 0.05}, {"parse", 3, 10 * ms, 0, 0.2}}},
	{"two that hold the loop", poisson(80), []handler{health, query, {"parse", 3, 8 * ms, 0, 0.2}, {"report", 0.3, 200 * ms, 0, 0.2}}},
	{"a rare long block", poisson(200), []handler{health, query, {"export", 0.005, 1500 * ms, 0, 0.2}}},
	{"nothing holds the loop", poisson(100), []handler{health, query, {"upstream", 0.3, 0, 100 * ms, 0.03}}},
	{"nothing holds the loop, and waits vary", poisson(100), []handler{health, {"query", 5, 0, 20 * ms, 0.8}, {"cache", 5, 0, 4 * ms, 1}, {"upstream", 0.3, 0, 100 * ms, 0.5}}},
	{"three clients that only wait", clients(3), []handler{query, {"upstream", 1, 0, 100 * ms, 0.3}}},
	{"five clients whose waits vary", clients(5), []handler{{"query", 1, 0, 20 * ms, 1.2}, {"upstream", 1, 0, 50 * ms, 1.2}}},
	{"a rare slow upstream", poisson(60), []handler{health, query, render, {"upstream", 0.2, 0, 300 * ms, 0.02}}},
	{"nothing waits", poisson(40), []handler{{"parse", 3, 8 * ms, 0, 0.2}, render}},
	{"one route that waits", poisson(15), []handler{query}},
	{"one route that works", poisson(15), []handler{render}},
	{"1000 a second", poisson(1000), []handler{health, {"query", 5, 0, 8 * ms, 0.4}, {"parse", 0.5, 6 * ms, 0, 0.2}}},
	{"a wait and then work", poisson(50), []handler{health, query, {"both", 2, 30 * ms, 30 * ms, 0.1}}},
	{"a wait and a little work", poisson(100), []handler{health, query, {"both", 5, 8 * ms, 60 * ms, 0.3}}},
}
