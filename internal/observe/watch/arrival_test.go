package watch

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/watch/timeline"
)

// afterATimer is a profile in which a timer holds the loop for 200 ms, and then four
// requests of 1 ms are read.
func afterATimer() *Session {
	const nobody, incoming, timer, first = 0, 1, 3, 1
	s := noCommand()
	s.options.Profile = true
	p := s.puppet(7)
	p.idle(time.Second)
	part := &timeline.Part{Threads: 1}
	run := func(owner, kind int64, took time.Duration) {
		from := p.Now
		p.Now += micros(took)
		part.Slices = append(part.Slices, owner, from.d().Microseconds(), p.Now.d().Microseconds(), kind, 1, 0, 0, first)
	}
	run(nobody, timer, 200*ms)
	p.Beats, p.Due = []heartbeat{{p.Due, p.Now, p.Idle}}, p.Now+micros(engine.LagInterval)
	for id := range int64(4) {
		run(id+1, incoming, ms)
		p.answer("/health", 200, ms, ms)
		p.Requests.ID, p.Requests.Earliest = append(p.Requests.ID, id+1), append(p.Requests.Earliest, 0)
	}
	p.Now, p.Idle, p.Timeline = p.Due, p.Idle+micros(6*ms), part
	p.idle(engine.LagInterval)
	p.Timeline = nil
	p.idle(time.Second)
	return s
}

func TestAProfileCountsTheWaitInTheSocketAsSavingDoes(t *testing.T) {
	s := afterATimer()
	rep := s.Report()
	health := rep.Tasks["GET /health"]
	// The backlog lasts 210 ms, so the first of four came an eighth of that into it.
	near(t, "the longest latency", health.Latency.Max, 201*ms-210*ms/8)
	cause := health.Breakdown.Causes()[0]
	if cause.Part != engine.PartLoop || cause.Behind != infer.Background {
		t.Errorf("the first cause is %+v", cause)
	}
	contains(t, rep.Notes[0], "an estimate of the time that a request sat in its socket")

	model, err := s.model((*requestLog).clone)
	must(t, err)
	near(t, "the longest that is saved", model.Fit.Observed.Max, health.Latency.Max.Duration())
}

func TestARouteWithNoIOShowsNone(t *testing.T) {
	s := start(t, Options{Profile: true}, "node server.mjs")
	s.get("/health", "/health", "/health")
	s.counts(3)
	for _, cause := range s.Report().Tasks["GET /health"].Breakdown.Causes() {
		if cause.Part == engine.PartIO {
			t.Errorf("it has %+v", cause)
		}
	}
}

func TestTheWorkOfNoRequestIsDrawnAsBackground(t *testing.T) {
	f := afterATimer().Frame()
	held := map[string]time.Duration{}
	for span := range f.Spans(engine.Lane{}, 0, engine.Never) {
		if span.State == engine.Running && span.Level > 0 {
			held[f.Tasks()[span.Task]] += span.Length()
		}
	}
	equal(t, "the loop's lane", held, map[string]time.Duration{infer.Background: 200 * ms, "GET /health": 4 * ms})
	equal(t, "its runs in the figures", f.Latest.Figures.Tasks[infer.Background].Requests.Offered, 1)
}
