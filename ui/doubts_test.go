package ui

import (
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestWhatIfRepeatsTheDoubtsAboutAModel(t *testing.T) {
	u := watchSteerable(t, 120, 40)
	process := u.feed.(*steerable)
	process.model = process.model.Clone()
	process.model.Caveat = "Do not trust this scenario: its p99 is far off."
	u.hit("w")
	<-u.page.(*whatIfPage).done
	u.sees("latency p99", "Do not trust this scenario")
}

func TestACapOnANameThatIsNoRoutesIsNotPredicted(t *testing.T) {
	s := scenario.New()
	s.Tasks = []scenario.Task{scenario.NewTask("GET /report")}
	s.Take(scenario.Values{"task.report.concurrency": "4"})
	if unknownCap(s, "task.report.concurrency") == nil || unknownCap(s, "task.GET /report.concurrency") != nil {
		t.Error("only the cap on report limits no request of the model")
	}
}
