package cure

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestAWalkFindsTheBestStepInFewTries(t *testing.T) {
	for name, tc := range map[string]struct {
		badness     []float64 // of each step, where it was 10 before, and 0 is enough
		tried, best string
	}{
		"it stops at enough":                {[]float64{9, 8, 7, 0, 0, 0}, "0 1 3", "3"},
		"it goes back for what it skipped":  {[]float64{9, 8, 3, 20, 30}, "0 1 3 2", "2"},
		"it tries the last before it quits": {[]float64{10, 10, 10, 10, 10, 10, 10, 10, 5}, "0 1 3 8", "8"},
		"it gives up on what does harm":     {[]float64{12, 13, 14, 15, 16, 17, 1}, "0 1 3", ""},
	} {
		var c Cure
		for i := range tc.badness {
			c.Steps = append(c.Steps, []scenario.Setting{{Value: strconv.Itoa(i)}})
		}
		var tried []string
		best := c.Walk(10, func(step []scenario.Setting) (float64, bool) {
			tried = append(tried, step[0].Value)
			i, _ := strconv.Atoi(step[0].Value)
			return tc.badness[i], tc.badness[i] == 0
		})
		check.Equal(t, name, []string{strings.Join(tried, " "), append(best, scenario.Setting{})[0].Value}, []string{tc.tried, tc.best})
	}
}

func TestTheMildestCureComesFirstAndRefusingLast(t *testing.T) {
	const text = `version = 1
task = [{name = "health"}, {name = "report", run = "chunked", cpu = "100ms", items = 5000}]`
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml")
	check.Must(t, err)
	cures := For(s, new(stats.Figures), Finding{Cause: scenario.WaitsForLoop, Queue: engine.QueueLoop, Task: "health", Behind: "report"})
	keys := map[string]int{}
	for i, c := range cures {
		keys[c.Key] = i + 1
	}
	order := []int{0, keys[scenario.ChunkSize], keys["task.report.run"], keys[scenario.ShedLag]}
	for i := range order[1:] {
		if order[i] >= order[i+1] {
			t.Fatalf("the cures are in the order %v", keys)
		}
	}
	if keys["task.health.concurrency"] > 0 {
		t.Error("it would refuse the task that suffers")
	}
}
