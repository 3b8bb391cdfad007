package infer

import (
	"strconv"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// timersIn is 16 s of four processes, of which so many stall for 100 ms in each second.
func timersIn(t *testing.T, processes int) *Log {
	log := new(Log)
	work := func(route string, process int, from, took time.Duration) {
		add(t, log, Request{Route: route, Process: strconv.Itoa(process), Start: at(from), Duration: took, Steps: []Step{{Took: took}}})
	}
	for p := range 4 {
		for i := range time.Duration(16) {
			start := i*time.Second + time.Duration(p)*200*ms
			work("GET /health", p, start, ms)
			if p < processes {
				work(Background, p, start+10*ms, 99*ms+i%3*ms)
			}
		}
	}
	return log
}

func TestAClustersBackgroundWorkKeepsItsTotalAndIsNotInLockstep(t *testing.T) {
	for name, timers := range map[string]int{"in every process": 4, "in a leader": 1} {
		m := model(t, timersIn(t, timers), Options{Cluster: engine.ClusterSettings{Processes: 4}, Profile: &Profile{Threads: 4, Machine: report.Machine{Cores: 2}}})
		s, rows := m.InMemory()
		r, err := runner.Run(t.Context(), s, runner.Options{Clock: runner.Virtual, Trace: rows})
		if err != nil {
			t.Fatal(err)
		}
		// At once, four runs would share the two cores.
		if timer := r.Tasks[Background]; max(timer.Requests.Offered-16*timers, 16*timers-timer.Requests.Offered) > 2 || timer.Latency.Max.Duration() > 110*ms {
			t.Errorf("%s: %d runs take up to %v", name, timer.Requests.Offered, timer.Latency.Max)
		}
	}
}

func TestSheddingDoesNotCureATimer(t *testing.T) {
	traced, _ := savedBothWays(t, withStalls(t, 1500, 1800, 2100, 2400, 2700))
	s, err := traced.With(scenario.Setting{Key: scenario.ShedLag, Value: "1ms"})
	if err != nil {
		t.Fatal(err)
	}
	r, err := runner.Run(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	if long := r.Tasks[Background+longSuffixes[0]].Requests; long.Completed != 5 || r.Requests.Rejected == 0 {
		t.Errorf("the timer's runs are %+v, and the requests %+v", long, r.Requests)
	}
}

func TestLagThatWasNotKeptIsNotCompared(t *testing.T) {
	none := func(func(time.Time, time.Duration) bool) {}
	m := model(t, withStalls(t, 1500, 3500, 5500), Options{Profile: &Profile{Threads: 4, Machine: report.Machine{Cores: 2}}, Lag: none})
	if m.Lag != (Fit{}) {
		t.Errorf("the fit is %+v", m.Lag)
	}
}
