package export

import (
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A watched timer is saved as critical, so that the model does not shed it.
func TestATimerOnTheLoopBringsNoPriorityQueue(t *testing.T) {
	for run, ranked := range map[engine.Placement]bool{engine.Inline: false, engine.Pool: true} {
		s, timer := scenario.New(), scenario.NewTask("timer")
		timer.Background, timer.Every, timer.Run, timer.Priority = true, time.Second, run, scenario.Priority(engine.Critical)
		s.Load.Duration, s.Tasks = 2*time.Second, []scenario.Task{scenario.NewTask("page"), timer}
		if text := source(t, s, Options{}); strings.Contains(text, "PriorityQueue") != ranked {
			t.Errorf("for a timer that runs %v, the module is\n%s", run, text)
		}
	}
}
