package main

import (
	"testing"

	"github.com/tuneloop/tuneloop/internal/runner"
)

// knownMisses are the figures that are out of tolerance; docs/accuracy.md says
// why. Each is held to the share of Node's figure that the model reaches, and
// must leave this list once it is within tolerance.
var knownMisses = map[string]float64{"mixed: export mean": 0.73}

func TestTimingMatchesNode(t *testing.T) {
	names, err := caseNames("testdata")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no recordings: %v", err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			figures, err := runCase("testdata", name, runner.Virtual)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range figures {
				floor, known := knownMisses[name+": "+c.name]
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
