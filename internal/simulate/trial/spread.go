package trial

import (
	"context"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// Spread runs s with its CPU times at each end of their uncertainty. It returns nil if
// they have none, if ctx ends first, or if s cannot be run.
func Spread(ctx context.Context, s *scenario.Scenario, options runner.Options) *report.Range {
	if s.Uncertainty == 0 {
		return nil
	}
	lab := NewLab(ctx, len(s.Tasks), scenario.UsableCores())
	defer lab.Fail(nil)
	scales := [...]float64{1 - s.Uncertainty, 1 + s.Uncertainty}
	var ends [len(scales)]*stats.Figures
	lab.Each(len(scales), func(i int) { ends[i] = lab.Figures(s.WithCPUScale(scales[i]), options) })
	low, high := ends[0], ends[1]
	if low == nil || high == nil {
		return nil
	}
	bounds := func(a, b stats.Millis) report.Bounds { return report.Bounds{min(a, b), max(a, b)} }
	misses := func(f *stats.Figures) bool { return stats.TooMany(f.Requests.Missed(), f.Requests.Offered) }
	spread := &report.Range{
		Uncertainty: s.Uncertainty, Lag: bounds(low.Lag.P99, high.Lag.P99), Latency: bounds(low.Latency.P99, high.Latency.P99),
		Tasks: map[string]report.Bounds{}, Overloaded: misses(high) && !misses(low), Missing: misses(low),
	}
	for name, task := range low.Tasks {
		spread.Tasks[name] = bounds(task.Latency.P99, high.Tasks[name].Latency.P99)
	}
	return spread
}
