package diagnose

import (
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestACallThatIsTakenOutLeavesEachChainWithItsOwnSlot(t *testing.T) {
	const first, second, dropped, last = 0, 1, 2, 3
	calls := engine.Calls{
		{Stage: first}, {Stage: second, Parallel: true},
		{Stage: dropped, Parallel: true, After: 2, Inherits: true}, {Stage: last, Parallel: true, After: 1, Inherits: true},
	}
	want := engine.Calls{calls[0], calls[1], {Stage: last, Parallel: true, After: 2, Inherits: true}}
	check.Equal(t, "the rest", without(calls, func(c engine.Call) bool { return c.Stage == dropped }), want)
}
