package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// knownMisses are the figures that are out of tolerance; docs/accuracy.md says
// why. Each is held to the share of Node's figure that the model reaches, and
// must leave this list once it is within tolerance.
var knownMisses = map[string]float64{"mixed: export mean": 0.73}

func TestTimingMatchesNode(t *testing.T) {
	cases, err := findCases("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, recorded := range cases {
		t.Run(recorded.name, func(t *testing.T) {
			r, err := recorded.run(runner.Virtual)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range r.figures {
				floor, known := knownMisses[recorded.name+": "+c.name]
				switch {
				case known && c.within():
					t.Errorf("%s is now within tolerance: take it off the list of known misses", c.name)
				case known && c.model >= floor*c.node && c.model < c.node:
					t.Logf("known miss: %s = %.3f, Node had %.3f ± %.3f", c.name, c.model, c.node, c.tolerance)
				case !c.within():
					t.Errorf("%s = %.3f, Node had %.3f ± %.3f", c.name, c.model, c.node, c.tolerance)
				}
			}
		})
	}
}

func TestAServiceIsHeldToItsTimeouts(t *testing.T) {
	cases, err := findCases("testdata", "db-timeout")
	if err != nil {
		t.Fatal(err)
	}
	r, err := cases[0].run(runner.Virtual)
	if err != nil {
		t.Fatal(err)
	}
	r.figures, r.model.Requests.TimedOut = nil, 20
	cases[0].compare(r)
	if !slices.ContainsFunc(r.figures, func(c comparison) bool { return !c.within() }) {
		t.Errorf("20 timeouts passed for Node's %d", r.node.Requests.TimedOut)
	}
}

// Node's loop was 7% busy. One that is slowed by every thread on its core is twice that.
func TestWorkersThatOutnumberTheCoresLeaveTheLoopIdle(t *testing.T) {
	s, _, err := scenario.Read(strings.NewReader(`version = 1
machine.cores = 2
load.rate = 50
pool = { size = 4, queue_limit = 20 }
task = [{ name = "heavy", run = "pool", cpu = "60ms" }]`), "crowded.toml")
	if err != nil {
		t.Fatal(err)
	}
	r, err := runner.Run(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	if r.Requests.Rejected == 0 || math.Abs(r.LoopUtilization-0.07) > 0.025 {
		t.Errorf("the loop was %.3f busy, with %d requests rejected", r.LoopUtilization, r.Requests.Rejected)
	}
}

func TestASummaryCountsOnlyLongTimes(t *testing.T) {
	var s summary
	s.add("case", []comparison{
		{name: "short", millis: true, node: 9, model: 90},
		{name: "count", node: 100, model: 900},
		{name: "near", millis: true, node: 10, model: 10.1, spread: 3},
		{name: "far", millis: true, node: 200, model: 100, spread: 4},
		{name: "between", millis: true, node: 50, model: 55},
	})
	if got, want := s.cells(), "3 | 10.0% (2.0%) | 50% (30%) | case: far"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
