package account

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestARestartIsAChangeLikeAnyOther(t *testing.T) {
	serve := func(p puppet, work time.Duration) {
		for range 60 {
			p.Serve("GET /report", work)
			p.Serve("GET /health", ms)
			p.Idle(100 * ms)
		}
	}
	b, p := newServer(Options{})
	serve(p, 40*ms)
	points := len(b.Frame().Points)
	b.Part(p.peer)
	next := b.server(8, probe.Program{})
	check.Contains(t, b.Frame().Outcome().Text, "The process restarted at 0:08")
	serve(next, 2*ms)

	f := b.Frame()
	check.Equal(t, "the outcome", f.Outcome().Text, "✓ Better since the restart: GET /report p50 40 ms → 2 ms, lag p99 41 ms → 3 ms.")
	check.Equal(t, "the timeline goes on", len(f.Points) > points && f.Points[0].At < f.LastChange().At, true)
	rep := b.Report()
	check.Equal(t, "the report's requests", rep.Requests.Offered, 120)
	near(t, "its duration", rep.Duration, 6100*ms)
}
