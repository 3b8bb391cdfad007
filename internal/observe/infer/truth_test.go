package infer

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/workload"
)

var (
	health = handler{"health", 3, ms / 10, 0, 0}
	query  = handler{"query", 5, 0, 20 * ms, 0.05}
	render = handler{"render", 2, 40 * ms, 0, 0.03}
	parse  = handler{"parse", 3, 8 * ms, 0, 0.2}
)

func open(rate float64, handlers ...handler) service {
	return service{workload.Spec{Rate: rate}, handlers}
}

func closed(clients int, handlers ...handler) service {
	return service{workload.Spec{Arrivals: workload.Closed, Clients: clients}, handlers}
}

func TestServicesAreRecoveredFromTheirLogs(t *testing.T) {
	seeds := uint64(2)
	if testing.Short() {
		seeds = 1
	}
	all, exact := []viewpoint{client, server, proxy}, []viewpoint{client, server}
	for _, tc := range []struct {
		name    string
		service service
		from    []viewpoint // whole seconds are not enough for some
		// How far a route's mean may be from the truth, as a share of it. A loop that
		// is never free hides the waits, so they go unchecked at 0.
		cpu, wait float64
	}{
		{"a loop 8% busy", open(10, health, query, render), all, 0.1, 0.1},
		{"a loop 50% busy", open(60, health, query, render), all, 0.1, 0.1},
		{"a loop 90% busy", open(110, health, query, render), all, 0.1, 0.3},
		{"overload", open(150, health, query, render), exact, 0.1, 0},
		{"bursts", service{workload.Spec{Arrivals: workload.Burst, Rate: 50, BurstSize: 10}, []handler{health, query, render}}, all, 0.1, 0.1},
		{"ten clients", closed(10, health, query, render), all, 0.1, 0},
		{"1000 a second", open(1000, health, handler{"query", 5, 0, 8 * ms, 0.4}, handler{"parse", 0.5, 6 * ms, 0, 0.2}), all, 0.1, 0.1},
		{"costs that vary", open(80, health, handler{"query", 5, 0, 30 * ms, 0.8}, handler{"render", 2, 30 * ms, 0, 0.8}), all, 0.3, 0.2},
		{"costs that vary widely", open(60, health, handler{"query", 5, 0, 15 * ms, 1.3}, handler{"render", 2, 15 * ms, 0, 1.3}), exact, 0.1, 0.2},
		{"waits longer than the work", open(100, health, query, parse, handler{"upstream", 2, 0, 300 * ms, 0.05}), all, 0.1, 0.1},
		{"a rare slow upstream", open(60, health, query, render, handler{"upstream", 0.2, 0, 300 * ms, 0.02}), all, 0.1, 0.2},
		{"two that hold the loop", open(80, health, query, parse, handler{"report", 0.3, 200 * ms, 0, 0.2}), all, 0.1, 0.1},
		{"a rare long block", open(200, health, query, handler{"export", 0.005, 1500 * ms, 0, 0.2}), all, 0.1, 0.1},
		{"nothing holds the loop", open(100, health, query, handler{"upstream", 0.3, 0, 100 * ms, 0.03}), all, 0.1, 0.1},
		{"only waits, which vary", open(100, health, handler{"query", 5, 0, 20 * ms, 0.8}, handler{"cache", 5, 0, 4 * ms, 1}), all, 0.1, 0.1},
		{"three clients that wait", closed(3, query, handler{"upstream", 1, 0, 100 * ms, 0.3}), all, 0.1, 0.1},
		{"five clients whose waits vary", closed(5, handler{"query", 1, 0, 20 * ms, 1.2}, handler{"upstream", 1, 0, 50 * ms, 1.2}), all, 0.1, 0.1},
		{"nothing waits", open(40, parse, render), exact, 0.1, 0.1},
		{"one route that waits", open(15, query), exact, 0.1, 0.1},
		{"one route that works", open(15, render), exact, 0.1, 0.1},
		{"a wait and then work", open(50, health, query, handler{"page", 2, 30 * ms, 30 * ms, 0.1}), exact, 0.2, 0.2},
		{"a wait and a little work", open(100, health, query, handler{"page", 5, 8 * ms, 60 * ms, 0.3}), exact, 0.3, 0.1},
	} {
		for seed := range seeds {
			results := tc.service.run(seed)
			for _, from := range tc.from {
				t.Run(fmt.Sprintf("%s/%s/seed %d", tc.name, from.name, seed), func(t *testing.T) {
					m := model(t, tc.service.log(t, results, from), Options{})
					for i, h := range tc.service.handlers {
						got := taskNamed(t, m, h.name)
						cpu, wait := means(results, i)
						if !near(got.CPU, cpu, tc.cpu) || tc.wait > 0 && !near(got.Wait, wait, tc.wait) {
							t.Errorf("%s has cpu %v and wait %v, want %v and %v: %s", h.name, got.CPU, got.Wait, cpu, wait, got.verdict())
						}
					}
					// A server's log lacks the time in the socket, and so cannot be held to this.
					if seen, got := m.Fit.Observed.P99, m.Fit.Model.P99; from.name == client.name && !near(got, seen.Duration(), 0.25) {
						t.Errorf("the model's p99 is %v, want %v", got, seen)
					}
				})
			}
		}
	}
}

func means(results []engine.Result, task int) (cpu, wait time.Duration) {
	var n time.Duration
	for _, r := range results {
		if r.Task == task {
			n, cpu, wait = n+1, cpu+r.CPU, wait+r.Wait
		}
	}
	return cpu / n, wait / n
}

// near also allows for the network, and the millisecond that a log rounds to.
func near(got stats.Millis, want time.Duration, share float64) bool {
	return math.Abs(float64(got.Duration()-want)) <= share*float64(want)+float64(blur)
}

// Together, the logs look like a loop on which requests finish during renders.
func TestProcessesAreJudgedApart(t *testing.T) {
	s, log := open(60, health, query, render), new(Log)
	for process := range uint64(3) {
		for _, r := range s.run(process) {
			end, took := server.see(r)
			add(t, log, Request{Route: s.handlers[r.Task].name, Process: fmt.Sprint(process), Start: at(end - took), Duration: took})
		}
	}
	m := model(t, log, Options{})
	if got := taskNamed(t, m, "render"); m.Processes != 3 || !near(got.CPU, 40*ms, 0.05) {
		t.Errorf("%d processes, and render has cpu %v; want 3 and 40ms", m.Processes, got.CPU)
	}
	wantNote(t, m, "served by 3 processes")
}
