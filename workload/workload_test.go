package workload_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

const ms = time.Millisecond

func spec(arrivals workload.Arrivals, rate float64) workload.Spec {
	return workload.Spec{Arrivals: arrivals, Rate: rate, BurstSize: 3, Clients: 2, Tasks: []workload.Task{{Share: 1, CPU: 10 * ms}}}
}

func drain(g *workload.Generator) (requests []engine.Request) {
	for due, more := g.Peek(); more && due != engine.Never; due, more = g.Peek() {
		requests = append(requests, g.Take())
	}
	return requests
}

func dues(requests []engine.Request) (at []int64) {
	for _, r := range requests {
		at = append(at, r.Due.Milliseconds())
	}
	return at
}

func TestArrivals(t *testing.T) {
	for _, tc := range []struct {
		name   string
		spec   workload.Spec
		change float64 // the rate from 250 ms on
		want   []int64
	}{
		{"steady", spec(workload.Steady, 10), 10, []int64{0, 100, 200, 300, 400}},
		{"a new rate takes over in mid-gap", spec(workload.Steady, 10), 20, []int64{0, 100, 200, 275, 325, 375, 425, 475}},
		{"from silence", spec(workload.Steady, 0), 10, []int64{250, 350, 450}},
		{"to silence", spec(workload.Steady, 10), 0, []int64{0, 100, 200}},
		{"bursts keep the mean rate", spec(workload.Burst, 10), 10, []int64{0, 0, 0, 300, 300, 300}},
		{"closed clients wait", spec(workload.Closed, 10), 10, []int64{0, 0}},
	} {
		g := workload.New(tc.spec, 1, 500*ms)
		tc.spec.Rate = tc.change
		g.Change(250*ms, tc.spec) // before any is taken, as if the loop were blocked
		if got := dues(drain(g)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: due at %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestAClosedClientAsksAgainWhenAnswered(t *testing.T) {
	g := workload.New(spec(workload.Closed, 0), 1, time.Second)
	drain(g)
	g.Answered(70 * ms)
	if got := dues(drain(g)); !slices.Equal(got, []int64{70}) {
		t.Errorf("due at %v", got)
	}
	g.Answered(2 * time.Second)
	if _, more := g.Peek(); more {
		t.Error("a client asked again after the end")
	}
}

func TestSteadyTrafficDoesNotDrift(t *testing.T) {
	if n := len(drain(workload.New(spec(workload.Steady, 3), 1, time.Hour))); n != 10800 {
		t.Errorf("%d requests in an hour at 3 a second", n)
	}
}

func TestDistributionsHaveTheirMeanAndSpread(t *testing.T) {
	for distribution, wantCV := range map[workload.Distribution]float64{workload.Fixed: 0, workload.Exponential: 1, workload.Lognormal: math.Sqrt(math.Exp(0.25) - 1)} {
		s := spec(workload.Poisson, 1000)
		s.Tasks[0].Distribution, s.Tasks[0].Sigma = distribution, 0.5
		requests := drain(workload.New(s, 1, 50*time.Second))
		var sum, squares float64
		for _, r := range requests {
			x := float64(r.CPU) / float64(10*ms)
			sum, squares = sum+x, squares+x*x
		}
		n := float64(len(requests))
		if cv := math.Sqrt(squares*n/(sum*sum) - 1); math.Abs(n/50_000-1) > 0.02 || math.Abs(sum/n-1) > 0.02 || math.Abs(cv-wantCV) > 0.03 {
			t.Errorf("%v: %v requests, mean %.3f of nominal, variation %.3f, want %.3f", distribution, n, sum/n, cv, wantCV)
		}
	}
}

func TestSharesAndPriorities(t *testing.T) {
	s := spec(workload.Steady, 1000)
	s.Mix = workload.Mix{engine.High: 1, engine.Low: 3}
	s.Tasks = []workload.Task{{Share: 4}, {Share: 0}, {Share: 1, Priority: new(engine.Critical)}}
	var got [3][engine.Priorities]float64
	for _, r := range drain(workload.New(s, 1, 20*time.Second)) {
		got[r.Task][r.Priority] += 1.0 / 20_000
	}
	for task, want := range [3][engine.Priorities]float64{{0, 0.2, 0, 0.6}, {}, {0.2, 0, 0, 0}} {
		for p := range want {
			if math.Abs(got[task][p]-want[p]) > 0.05*want[p] {
				t.Errorf("task %d, priority %d: %.3f of the traffic, want %.3f", task, p, got[task][p], want[p])
			}
		}
	}
}

func TestTheMixChangesOnlyPriorities(t *testing.T) {
	s := spec(workload.Poisson, 100)
	s.Tasks = append(s.Tasks, workload.Task{Share: 1, CPU: ms, Distribution: workload.Exponential})
	before := drain(workload.New(s, 5, time.Second))
	s.Mix = workload.Mix{engine.Low: 1}
	after := drain(workload.New(s, 5, time.Second))
	for i := range after {
		after[i].Priority = engine.Normal
	}
	if !slices.Equal(before, after) || slices.Equal(dues(before), dues(drain(workload.New(s, 6, time.Second)))) {
		t.Error("requests should depend on the seed, and not on the mix")
	}
}
