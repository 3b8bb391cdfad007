package feed_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

var (
	soakLength = flag.Duration("soak", 3*time.Second, "how long TestSoak sends requests")
	soakSeed   = flag.Uint64("soak.seed", 1, "decides which knobs TestSoak turns")
)

// TestSoak keeps a live run overloaded, crashing and being killed while its knobs turn at random.
func TestSoak(t *testing.T) {
	testenv.SkipIfShort(t, "it runs on the live clock")
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	base, _, err := scenario.ReadFile("testdata/soak.toml")
	if err != nil {
		t.Fatal(err)
	}
	ended := &ledger{OnEvent: func(engine.Event) {}}
	run, err := feed.Start(base, runner.Options{Clock: runner.Live, Until: *soakLength, Observer: ended, Tracer: new(feed.Tracer)})
	if err != nil {
		t.Fatal(err)
	}
	const interval = 50 * time.Millisecond
	user := &fiddler{Rand: rand.New(rand.NewPCG(*soakSeed, 0)), base: base}
	var quarters [4]footprints
	frames, last := time.Tick(interval), time.Now()
	for f := run.Frame(); !f.Ended; f = run.Frame() {
		now := <-frames
		run.Advance(now.Sub(last))
		last = now
		if quarter := int(4 * f.Snapshot.Now / *soakLength); quarter < len(quarters) {
			quarters[quarter].add(f, min(*soakLength/40, 5*time.Second))
			err = user.fiddle(run, f, time.Duration(ended.latency.Load()))
		} else {
			err = carryOn(run, f, base)
		}
		if err != nil {
			t.Error(err)
			break
		}
	}
	if err := run.Close(); err != nil {
		t.Fatal(err)
	}

	report := run.Report()
	counts := report.Requests
	t.Logf("seed %d, %d changes, %d crashes, %d kills, %d attempts, %+v", *soakSeed, user.changes, report.Crashes, report.Kills(), report.Attempts, counts)
	if !ended.balances() || uint64(counts.Offered) != ended.count || counts.Unfinished > 0 {
		t.Errorf("not every request ended once: %d ended, and the last was #%d", ended.count, ended.last)
	}
	if counts.Completed == 0 || counts.Rejected+counts.TimedOut == 0 || report.Crashes == 0 {
		t.Error("the run should have had answers, overload and crashes")
	}
	if report.Kills() == 0 || report.Attempts <= counts.Offered || report.Resources["db"].Utilization == 0 {
		t.Error("the run should have had kills, retries and a resource in use")
	}
	t.Run("nothing leaks", func(t *testing.T) { checkFlat(t, quarters) })
}

// A ledger checks, in constant memory, that requests 1 to n each ended once.
type ledger struct {
	runner.OnEvent
	count, last uint64
	difference  uint64       // between the sums of the squares of the IDs, and of 1 to count
	latency     atomic.Int64 // of the latest
}

func (l *ledger) Ended(r engine.Result) {
	l.count, l.last = l.count+1, max(l.last, r.ID)
	l.latency.Store(int64(r.At - r.Due))
	l.difference += r.ID*r.ID - l.count*l.count
}

func (l *ledger) balances() bool { return l.count == l.last && l.difference == 0 }

// A fiddler is a user who cannot leave the dashboard alone.
type fiddler struct {
	*rand.Rand
	base    *scenario.Scenario
	changes int
}

func (u *fiddler) fiddle(run *feed.Run, f *feed.Frame, latency time.Duration) error {
	// Left to wander, the knobs would reach requests that take an hour.
	const changesInARow, mostSteps = 40, 3
	u.changes++
	switch {
	case latency > time.Second:
		// On a busy machine the loop could fall ever further behind. The engine keeps
		// room for the most requests that were ever open, which would look like a leak.
		calm := u.base.Clone()
		calm.Load.Rate /= 20
		return carryOn(run, f, calm)
	case u.changes%changesInARow == 0:
		return carryOn(run, f, u.base)
	case f.Paused || u.IntN(50) == 0:
		return run.Do(feed.Pause)
	case u.IntN(5000) == 0:
		return run.Do(feed.Reset)
	}
	s := f.Scenario
	knobs := slices.DeleteFunc(s.Knobs(), func(k scenario.Knob) bool { return !k.Live() || strings.HasPrefix(k.Key, "machine.") })
	key, direction := knobs[u.IntN(len(knobs))].Key, u.IntN(2)
	for range 1 + u.IntN(mostSteps) {
		setting, err := s.Turned(key, direction)
		if err != nil {
			return err
		}
		if next, err := s.With(setting); err == nil { // or it contradicts another knob
			s = next
		}
	}
	return run.Set(s)
}

func carryOn(run *feed.Run, f *feed.Frame, s *scenario.Scenario) error {
	if f.Paused {
		if err := run.Do(feed.Pause); err != nil {
			return err
		}
	}
	return run.Set(s)
}

// footprints are readings of what the process holds.
type footprints struct {
	next                  time.Duration
	rss, heap, goroutines []int
}

func (p *footprints) add(f *feed.Frame, every time.Duration) {
	if f.Snapshot.Now < p.next {
		return
	}
	p.next = f.Snapshot.Now + every
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	p.rss, p.heap = append(p.rss, int(f.Process.RSS)), append(p.heap, int(memory.HeapAlloc))
	p.goroutines = append(p.goroutines, runtime.NumGoroutine())
}

// checkFlat compares the last quarter with the second: in the first, the timelines
// are still filling. It goes by the least reading of each, which a leak raises and
// a burst of work does not.
func checkFlat(t *testing.T, quarters [4]footprints) {
	const megabyte = 1_000_000
	for i, q := range quarters {
		if len(q.rss) == 0 {
			testenv.SkipAloud(t, fmt.Sprintf("the soak's leak check: the machine was too busy to take a reading in quarter %d", i+1))
		}
		t.Logf("quarter %d: RSS %.1f to %.1f MB, live heap %.1f to %.1f MB, %d to %d goroutines", i+1,
			float64(slices.Min(q.rss))/megabyte, float64(slices.Max(q.rss))/megabyte,
			float64(slices.Min(q.heap))/megabyte, float64(slices.Max(q.heap))/megabyte, slices.Min(q.goroutines), slices.Max(q.goroutines))
	}
	check := func(what string, before, after []int, slack int) {
		if from, to := slices.Min(before), slices.Min(after); to > from+slack {
			t.Errorf("%s grew from %d to %d", what, from, to)
		}
	}
	second, last := quarters[1], quarters[3]
	check("the live heap", second.heap, last.heap, 3*megabyte)
	check("the number of goroutines", second.goroutines, last.goroutines, 20)
	if *soakLength >= 4*feed.Memory { // until then, the runtime is still asking the system for room
		check("RSS", second.rss, last.rss, 10*megabyte)
	}
}
