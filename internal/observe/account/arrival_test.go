package account

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// afterATimer has a timer hold the loop for 200 ms from the instant 2 s, and then reads four requests of 1 ms.
func afterATimer(options Options) *Book {
	b, p := newServer(options)
	p.Idle(time.Second)
	polled := p.Now
	p.Hold(probe.Nobody, 200*ms)
	for range 4 {
		unit := p.Begin("GET /health", polled)
		p.Hold(unit, ms)
		p.End(unit, 200)
	}
	p.Idle(time.Second)
	return b
}

func TestTheKernelSaysHowLongARequestSatInItsSocket(t *testing.T) {
	b := afterATimer(Options{Arrivals: func(port int, _, _ time.Duration) (time.Duration, bool) {
		return 2*time.Second + time.Duration(port)*10*ms, true
	}})
	health := b.Report().Tasks["GET /health"]
	near(t, "the longest latency", health.Latency.Max, 191*ms)
	cause := health.Breakdown.Causes()[0]
	if cause.Part != engine.PartLoop || cause.Behind != infer.Background {
		t.Errorf("the first cause is %+v", cause)
	}

	model, err := b.Traffic().Model("node", nil)
	check.Must(t, err)
	near(t, "the longest that is saved", model.Fit.Observed.Max, 191*ms)
	_, trace := b.saved(t)
	check.Contains(t, trace, "\n10,GET /health,1,0\n20,GET /health,1,0\n30,GET /health,1,0\n40,GET /health,1,0\n")
}

func TestWithoutTheKernelArrivalsAreSpreadOverTheBlock(t *testing.T) {
	latency := afterATimer(Options{}).Report().Tasks["GET /health"].Latency
	if mean := latency.Mean.Duration(); mean < 80*ms || mean > 120*ms || latency.Max.Duration() > 204*ms {
		t.Errorf("latency is %+v, want a mean of about half the block", latency)
	}
}

func TestTheWorkOfNoRequestIsDrawnAsBackground(t *testing.T) {
	f := afterATimer(Options{}).Frame()
	held := map[string]time.Duration{}
	for span := range f.Spans(engine.Lane{}, 0, engine.Never) {
		if span.State == engine.Running && span.Level > 0 {
			held[f.Tasks()[span.Task]] += span.Length()
		}
	}
	check.Equal(t, "the loop's lane", held, map[string]time.Duration{infer.Background: 200 * ms, "GET /health": 4 * ms})
	check.Equal(t, "its runs in the figures", f.Latest.Figures.Tasks[infer.Background].Requests.Offered, 1)
}
