package feed

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

func TestWhatCountsAsWorse(t *testing.T) {
	figures := func(lag, latency time.Duration, missRate float64) *Summary {
		return &Summary{Measured: true, Lag: stats.Millis(lag * time.Millisecond), Latency: stats.Millis(latency * time.Millisecond), MissRate: missRate}
	}
	before := figures(100, 100, 0)
	for name, tc := range map[string]struct {
		predicted, after *Summary
		worse            bool
		figure           Figure
	}{
		"noise":                      {nil, figures(130, 140, 0.01), false, 0},
		"slower":                     {nil, figures(100, 300, 0), true, Latency},
		"a trade":                    {nil, figures(5, 300, 0), false, 0},
		"misses are no fair trade":   {nil, figures(5, 5, 0.3), true, Misses},
		"a trade that was predicted": {figures(5, 280, 0), figures(5, 300, 0), false, 0},
		"a trade that was not":       {figures(5, 90, 0), figures(5, 300, 0), true, Latency},
		"only short of it":           {figures(5, 10, 0), figures(100, 100, 0), false, 0},
	} {
		change := Change{Before: *before, After: *tc.after, Predicted: tc.predicted}
		if figure, worse := (&History{Changes: []Change{change}}).Worsened(); worse != tc.worse || figure != tc.figure {
			t.Errorf("%s: worse is %v, in figure %d", name, worse, figure)
		}
	}
}
