package feed

import (
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

func TestALongTimelineIsBoundedAndKeepsItsWorst(t *testing.T) {
	var timeline Timeline
	const beats, stall = 100_000, 12_345
	for i := 1; i <= beats; i++ {
		p := Point{At: time.Duration(i) * Beat}
		if i == stall {
			p.Lag = stats.Millis(time.Second)
		}
		timeline.Add(&Frame{History: History{Points: []Point{p}}})
	}
	i := slices.IndexFunc(timeline.moments, func(m Moment) bool { return m.Lag.Duration() == time.Second })
	if n := len(timeline.moments); n > maxMoments || n < maxMoments/2 || i < 0 || (timeline.moments[i].At-stall*Beat).Abs() > timeline.step {
		t.Errorf("%d moments, with the stall in number %d", n, i)
	}
}

func TestATimelineFollowsMergedChangesAndOutlastsAReset(t *testing.T) {
	var timeline Timeline
	look := func(points int, changes ...time.Duration) (marks []time.Duration) {
		f := Frame{History: History{Points: make([]Point, points)}}
		for _, at := range changes {
			f.Changes = append(f.Changes, Change{At: at})
		}
		timeline.Add(&f)
		for _, c := range timeline.Changes() {
			marks = append(marks, c.At)
		}
		return marks
	}
	got := [][]time.Duration{look(1, 1), look(2), look(3, 3), look(4, 4), look(0), look(1, 6)}
	if want := [][]time.Duration{{1}, {}, {3}, {4}, {4}, {4, 6}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("marks at %d, want %d", got, want)
	}
}
