package main

import (
	"fmt"
	"slices"
)

// leastMillis is the smallest of Node's figures that a summary counts. Below it,
// a fraction of a millisecond is a large share, and says little of the model.
const leastMillis = 10

// A summary is how far many figures are from Node's, and how far Node's own runs
// were from each other, as shares of Node's figure.
type summary struct {
	errors, spreads []float64
	furthest        string // the figure with the largest error
}

func (s *summary) add(caseName string, figures []comparison) {
	for _, c := range figures {
		if !c.millis || c.node < leastMillis {
			continue
		}
		if len(s.errors) == 0 || c.relativeError() > slices.Max(s.errors) {
			s.furthest = caseName + ": " + c.name
		}
		s.errors = append(s.errors, c.relativeError())
		s.spreads = append(s.spreads, c.spread/c.node)
	}
}

// cells describes a summary that is not empty, as part of a table's row.
func (s *summary) cells() string {
	return fmt.Sprintf("%d | %.1f%% (%.1f%%) | %.0f%% (%.0f%%) | %s", len(s.errors),
		100*median(s.errors), 100*median(s.spreads), 100*slices.Max(s.errors), 100*slices.Max(s.spreads), s.furthest)
}

func median(values []float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
