package feed_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// simulate calls see with each beat's frame of a preset.
func simulate(t *testing.T, preset string, length time.Duration, see func(*feed.Frame)) {
	s, _, err := scenario.ReadFile("../model/preset/"+preset+".toml", "machine.cores=2")
	if err != nil {
		t.Fatal(err)
	}
	run, err := feed.Simulate(s)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = run.Close() }()
	for range length / feed.Beat {
		run.Advance(feed.Beat)
		see(run.Frame())
	}
}

func TestAWaterfallsRowsAddUpToItsLatency(t *testing.T) {
	for _, preset := range []string{"n-plus-one", "fan-out", "transaction", "chunking", "crashing-workers", "container", "gc", "overload"} {
		seen := 0
		simulate(t, preset, 6*time.Second, func(f *feed.Frame) {
			for _, w := range f.Latest.Slowest {
				seen++
				var sum time.Duration
				for _, row := range w.Rows {
					sum += row.Took
				}
				if sum != w.Took {
					t.Fatalf("%s: the rows add up to %v: %+v", preset, sum, w)
				}
			}
		})
		if seen == 0 {
			t.Errorf("%s has no waterfall", preset)
		}
	}
}

func TestAWaterfallIsOfTheSlowestAndStandsStill(t *testing.T) {
	var shown feed.Waterfall
	var shownAt time.Duration
	changes := 0
	simulate(t, "n-plus-one", 30*time.Second, func(f *feed.Frame) {
		i := slices.IndexFunc(f.Latest.Slowest, func(w feed.Waterfall) bool { return w.Task == "page" })
		if i < 0 || f.Latest.Slowest[i].ID == shown.ID {
			return
		}
		next, stayed := f.Latest.Slowest[i], f.Latest.At-shownAt
		if changes > 0 && (stayed < time.Second || stayed < 4*time.Second && next.Took <= shown.Took*3/2) {
			t.Errorf("one of %v gave way to one of %v after %v", shown.Took, next.Took, stayed)
		}
		if p50 := f.Latest.Figures.Tasks["page"].Latency.P50.Duration(); next.Took < p50*99/100 {
			t.Errorf("it took %v, and the median %v", next.Took, p50)
		}
		shown, shownAt, changes = next, f.Latest.At, changes+1
	})
	queries := slices.IndexFunc(shown.Rows, func(r feed.WaterfallRow) bool { return r.Part == engine.PartIO })
	if row := shown.Rows[queries]; changes < 3 || row.Stage != "query" || row.Calls != 8 || row.Took != 32*time.Millisecond || len(row.Bars) != 8 {
		t.Errorf("after %d changes it is %+v", changes, shown)
	}
}
