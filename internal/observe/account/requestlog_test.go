package account

import (
	"fmt"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestPredictionsHaveTheLatestTrafficOnceTheLogIsFull(t *testing.T) {
	const steps, requests = 100, 2 * maxSteps / 100
	var r requestLog
	for i, calls := time.Duration(0), make([]infer.Step, steps); i < requests; i++ {
		r.add(logged{start: i * time.Second, scaledSteps: unscaled(calls)})
	}
	check.Equal(t, "requests to save", r.clone().answered, requests/2)
	latest := r.latest().requests
	check.Equal(t, "the first to replay", latest[0].start, (requests-1)*time.Second-predictedSpan)
	check.Equal(t, "how many", len(latest), 61)
}

func TestBackgroundWorkCrowdsNoTrafficOutOfAPrediction(t *testing.T) {
	var r requestLog
	r.add(logged{})
	for i := range time.Duration(predictedSteps) {
		r.add(logged{start: i * 100 * ms, task: background})
	}
	check.Equal(t, "requests", r.latest().answered, 1)
}

func TestPredictionsHaveTheProcessesOfTheLatestTraffic(t *testing.T) {
	var r requestLog
	for i := range time.Duration(600) {
		r.add(logged{start: i * time.Second, serving: int32(1 + 3*(i/500))})
	}
	check.Equal(t, "processes to save and to predict with", []int{r.clone().processes(), r.latest().processes()}, []int{1, 4})
}

func TestTheModelShedsOnlyWhatIsInsideAdmit(t *testing.T) {
	priorities := func(admitted string, shedLag float64) (got []scenario.Priority) {
		b, p := newServer(Options{})
		p.Next.Live = &probe.Live{Module: true, Knobs: map[string]any{scenario.ShedLag: shedLag, fmt.Sprintf("task.%s.concurrency", admitted): 0.0}}
		p.Idle(time.Second)
		p.Answer("GET /page", 200, ms)
		p.Answer("GET /report", 200, ms)
		p.settle()
		saved, _ := b.saved(t)
		return []scenario.Priority{saved.Task("GET /page").Priority, saved.Task("GET /report").Priority}
	}
	check.Equal(t, "by a route's name", priorities("GET /report", 20), []scenario.Priority{scenario.Priority(engine.Critical), scenario.FromMix})
	check.Equal(t, "by another", priorities("report", 20), []scenario.Priority{scenario.FromMix, scenario.FromMix})
	check.Equal(t, "with no shedding", priorities("GET /report", 0), []scenario.Priority{scenario.FromMix, scenario.FromMix})
}
