package watch

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

func TestPredictionsHaveTheLatestTrafficOnceTheLogIsFull(t *testing.T) {
	const steps, requests = 1000, 2 * maxSteps / 1000
	var r requestLog
	for i, calls := time.Duration(0), make([]infer.Step, steps); i < requests; i++ {
		r.addRequest(0, 1, request{start: i * time.Second, steps: calls}, other)
	}
	equal(t, "requests to save", r.clone().answered, requests/2)
	latest := r.latest().requests
	equal(t, "the first to replay", latest[0].start, (requests-1)*time.Second-predictedSpan)
	equal(t, "how many", len(latest), 61)
}

func TestBackgroundWorkCrowdsNoTrafficOutOfAPrediction(t *testing.T) {
	var r requestLog
	r.addRequest(0, 1, request{}, other)
	for i := range time.Duration(predictedRequests) {
		r.addRequest(0, 1, request{start: i * 100 * ms}, background)
	}
	equal(t, "requests", r.latest().answered, 1)
}

func TestPredictionsHaveTheProcessesOfTheLatestTraffic(t *testing.T) {
	var r requestLog
	for i := range time.Duration(600) {
		r.addRequest(0, 1+3*int(i/500), request{start: i * time.Second}, other)
	}
	equal(t, "processes to save and to predict with", []int{r.clone().processes(), r.latest().processes()}, []int{1, 4})
}

func TestTheModelShedsOnlyWhatIsInsideAdmit(t *testing.T) {
	priorities := func(admitted string, shedLag float64) (got []scenario.Priority) {
		s := noCommand()
		p := s.puppet(7).listen()
		p.Live = &live{Module: true, Knobs: map[string]any{scenario.ShedLag: shedLag, fmt.Sprintf("task.%s.concurrency", admitted): 0.0}}
		p.idle(time.Second)
		p.answer("/page", 200, ms, 0)
		p.answer("/report", 200, ms, 0)
		p.send()
		saved, _ := savedScenario(t, s)
		return []scenario.Priority{saved.Task("GET /page").Priority, saved.Task("GET /report").Priority}
	}
	equal(t, "by a route's name", priorities("GET /report", 20), []scenario.Priority{scenario.Priority(engine.Critical), scenario.FromMix})
	equal(t, "by another", priorities("report", 20), []scenario.Priority{scenario.FromMix, scenario.FromMix})
	equal(t, "with no shedding", priorities("GET /report", 0), []scenario.Priority{scenario.FromMix, scenario.FromMix})
}

func TestAChangeIsNotBlamedForTheBlockThatItWaitedFor(t *testing.T) {
	s := noCommand()
	p := s.puppet(7).listen()
	p.Live = &live{Knobs: map[string]any{"resource.pg.size": 2.0}}
	p.idle(3 * time.Second)
	p.block(time.Second, "")
	to, err := s.Frame().Scenario.With(scenario.Setting{Key: "resource.pg.size", Value: "3"})
	must(t, err)
	must(t, s.Set(to))
	p.block(5*time.Second, "")
	p.Live = &live{Applied: 1, Knobs: map[string]any{"resource.pg.size": 3.0}}
	p.idle(3 * time.Second)

	frame := s.Frame()
	change := frame.LastChange()
	equal(t, "when it took effect", change.At.Round(100*ms), 9*time.Second)
	if _, worse := frame.Worsened(); worse || !change.After.Measured {
		t.Errorf("lag p99 was %v, and is %v", change.Before.Lag, change.After.Lag)
	}
}

func TestAdviceGivesTheModelsCaveatOnce(t *testing.T) {
	s := noCommand()
	p := s.puppet(7).listen()
	for i := range 10 {
		p.idle(time.Second)
		if i == 5 { // no request is to blame, so the model lacks it
			p.block(3*time.Second, "")
			p.idle(time.Second)
		}
		p.block(200*ms, "GET /work")
		p.answer("/work", 200, 200*ms, 0)
	}
	p.idle(time.Second)
	cures, err := s.tryCures(&s.Report().Figures)
	must(t, err)
	equal(t, "caveats", strings.Count(cures[0].Text, "Do not trust"), 1)
}
