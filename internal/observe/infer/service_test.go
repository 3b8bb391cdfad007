package infer

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/virtual"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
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
	load     workload.Spec
	handlers []handler
}

// A simulation is both the traffic and the observer of a service's run.
type simulation struct {
	*workload.Generator
	*latencies // for the methods of an observer that do nothing
	handlers   []handler
	random     *rand.Rand
	results    []engine.Result
}

func (*simulation) Lag(_, _ time.Duration) {}

func (s *simulation) Take() engine.Request {
	r := s.Generator.Take()
	h := s.handlers[r.Task]
	vary := func(mean time.Duration) time.Duration {
		return time.Duration(float64(mean) * math.Exp(h.sigma*(s.random.NormFloat64()-h.sigma/2)))
	}
	r.CPU = vary(h.cpu)
	if h.cpu == 0 {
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
		add(t, log, Request{Route: s.handlers[r.Task].name, Start: at(end - took), Duration: took})
	}
	return log
}
