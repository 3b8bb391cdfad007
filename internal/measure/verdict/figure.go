package verdict

import (
	"math"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// A Figure is one of those by which runs are judged. Times are in milliseconds, and lower is always better.
type Figure string

// The figures. The last two are the process's, and the rest a task's.
const (
	Errors Figure = "errors" // as a share
	P50    Figure = "p50"
	P99    Figure = "p99"
	CPU    Figure = "cpu"
	Calls  Figure = "calls"
	Lag    Figure = "lag" // its p99
	Memory Figure = "memory"
)

// A rule says how to judge a figure.
type rule struct {
	Figure
	// tier is lower for those that decide a task's verdict first. Errors lead, so that shedding load is no win.
	tier int
	// isSteady is set for those that say most with the least noise. They get most of the risk.
	isSteady bool
	isTimed  bool // it depends on how fast the machine is just then
	// least is the smallest difference that matters: between runs that took turns, and between any others.
	least, leastApart float64
	// scatter is the standard deviation of its logarithm from one request, which stands in for parts.
	scatter float64
	// offset is added to it for ratios, since it may be 0.
	offset float64
}

var (
	taskRules = []rule{
		{Figure: Errors, tier: 0, least: 0.01, leastApart: 0.02, offset: 0.002},
		{Figure: P50, tier: 1, isSteady: true, isTimed: true, least: 0.1, leastApart: 1, scatter: 0.7},
		{Figure: P99, tier: 1, isTimed: true, least: 2, leastApart: 10, scatter: 1},
		{Figure: CPU, tier: 2, isSteady: true, isTimed: true, least: 0.1, leastApart: 1, scatter: 0.7},
		{Figure: Calls, tier: 2, isSteady: true, least: 0.5, leastApart: 0.5, scatter: 0.1, offset: 0.1},
	}
	processRules = []rule{
		{Figure: Lag, tier: 0, isTimed: true, least: 5, leastApart: 10},
		{Figure: Memory, tier: 1, isTimed: true, least: 32 << 20, leastApart: 64 << 20},
	}
)

// of reports false if a part does not have the figure.
func (r rule) of(p Part, task string) (value float64, known bool) {
	t := p.Tasks[task]
	switch r.Figure {
	case Errors:
		return float64(t.Errors) / float64(max(t.Requests, 1)), t.Requests > 0
	case Calls:
		return t.Calls, t.Requests > t.Errors
	case P50:
		value = t.P50.Float()
	case P99:
		value = t.P99.Float()
	case CPU:
		value = t.CPU.Float()
	case Lag:
		value = p.Lag.Float()
	case Memory:
		value = float64(p.Memory)
	}
	return value, value > 0
}

// Label is the figure's name for a person.
func (f Figure) Label() string {
	switch f {
	case CPU:
		return "CPU time"
	case Lag:
		return "lag p99"
	default:
		return string(f)
	}
}

// Format writes one of its values.
func (f Figure) Format(value float64) string {
	switch f {
	case Errors:
		return format.Percent(value)
	case Calls:
		return strconv.FormatFloat(math.Round(10*value)/10, 'f', -1, 64)
	case Memory:
		return format.Bytes(uint64(value))
	default:
		return format.Duration(time.Duration(value * float64(time.Millisecond)))
	}
}
