package compare

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// watched is a recording of 100 requests to one route.
func watched(route string, p99, length time.Duration) Run {
	group := stats.Group{Requests: stats.Counts{Offered: 100, Completed: 100}, Latency: stats.Dist{P50: stats.Millis(p99 / 2), P99: stats.Millis(p99)}}
	return Run{Report: &report.Report{Clock: feed.Watch, Figures: stats.Figures{
		Duration: stats.Millis(length), Requests: group.Requests, Latency: group.Latency, Tasks: map[string]stats.Group{route: group},
	}}}
}

func TestRecordingsStandAsTheyWereMeasured(t *testing.T) {
	recordings := map[string]Run{"before": watched("GET /old", 400*time.Millisecond, time.Minute), "after": watched("GET /new", 200*time.Millisecond, 20*time.Second)}
	g, err := NewGrid([]string{"before", "after"}, nil, recordings, nil)
	if err != nil {
		t.Fatal(err)
	}
	c, err := g.Run(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[[p50 / p99 before after] [GET /new – 100 ms / 200 ms] [GET /old 200 ms / 400 ms –]]"
	if got := fmt.Sprint(c.TaskRows()); got != want || c.Best != "after" {
		t.Errorf("the best is %s, with rows %s", c.Best, got)
	}
	if len(c.Notes) != 2 || !strings.Contains(c.Notes[0], "sockets") || !strings.Contains(c.Notes[1], "lasted from 20 s") {
		t.Errorf("got notes %q", c.Notes)
	}
}
