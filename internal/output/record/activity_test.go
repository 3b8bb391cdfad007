package record

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestAReplayHasEachStallAndLongPieceOfWork(t *testing.T) {
	x := begin(shop())
	want := x.wait(20 * time.Second)
	x.end()
	var got *feed.Frame
	must(0, must(open(x.Bytes())).Frames(func(f *feed.Frame) { got = f }))

	long := func(f *feed.Frame) []feed.Span {
		return slices.DeleteFunc(slices.Collect(f.Spans(engine.Lane{}, 0, engine.Never)), func(s feed.Span) bool {
			return s.Blurred || s.Level == 0 || s.Length() < 50*time.Millisecond
		})
	}
	alike := func(a, b feed.Span) bool {
		// The few milliseconds that lie in another beat may be blurred.
		return a.Task == b.Task && (a.From-b.From).Abs() < 10*time.Millisecond && (a.To-b.To).Abs() < 10*time.Millisecond
	}
	if len(long(want)) < 10 || !slices.EqualFunc(long(got), long(want), alike) {
		t.Errorf("the replay has\n%v\nand the run\n%v", long(got), long(want))
	}
	if stalls := slices.Collect(want.Stalls); len(stalls) == 0 || !slices.Equal(slices.Collect(got.Stalls), stalls) {
		t.Errorf("the replay's stalls are %v, want %v", slices.Collect(got.Stalls), stalls)
	}
}

func TestAStretchThatNoRecorderWroteIsRefused(t *testing.T) {
	for _, bad := range []track{
		{Lengths: []int64{1}},
		{Lengths: []int64{1}, Kinds: []int{15 * perState}, Levels: []int{1}},
		{Lengths: []int64{-1}, Kinds: []int{0}, Levels: []int{1}},
	} {
		if addStretches(new(feed.Frame), []stretch{{To: feed.Beat, Tracks: []track{bad}}}) {
			t.Errorf("%+v was taken", bad)
		}
	}
}

func TestAClusterIsRecordedWithinTheRateAndKeepsItsKills(t *testing.T) {
	testenv.Slow(t)
	const length, headStart = 40 * time.Second, 5 * time.Second
	for _, processes := range []int{3, 64} {
		x := begin(cluster(processes))
		want := x.wait(length)
		if rate := float64(x.Len()) / (length + headStart).Seconds(); rate > 1.03*totalRate {
			t.Errorf("%d processes take %.0f bytes a second", processes, rate)
		}
		if want.Latest.Figures.Kills() == 0 {
			t.Errorf("none of %d processes was killed lately", processes)
		}
		x.end()
		var got *feed.Frame
		must(0, must(open(x.Bytes())).Frames(func(f *feed.Frame) { got = f }))
		down := func(f *feed.Frame, process int) (total time.Duration) {
			for s := range f.Spans(engine.Lane{Process: process}, 0, length) {
				if s.State == engine.Killed {
					total += s.Length()
				}
			}
			return total
		}
		for i, p := range want.Snapshot.Processes {
			if (down(got, i) - down(want, i)).Abs() > time.Duration(p.Restarts)*feed.Beat {
				t.Errorf("process %d of %d was down for %v, and %v in the replay", p.ID, processes, down(want, i), down(got, i))
			}
		}
	}
}
