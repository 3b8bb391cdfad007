package timeline

import (
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// A Pause is one of the garbage collector's.
type Pause struct {
	At, Took time.Duration
	Major    bool
	Live     uint64 // as in [probe.Paused]
	// InSteps marks a scavenge that came while a driver parsed a reply. A large reply causes
	// the longest scavenges, since its rows are all still alive, and they lengthen just the
	// stall that no setting can split. So such a pause stays in the driver's step.
	InSteps bool
}

func (p Pause) period() period { return period{p.At, p.At + p.Took} }

func (t *Timeline) pause(f *probe.Paused) {
	isInOrder := len(t.pauses) == 0 || f.From >= t.pauses[len(t.pauses)-1].At
	if f.From >= 0 && f.At >= f.From && isInOrder {
		t.pauses = keepAbout(append(t.pauses, Pause{At: f.From, Took: f.At - f.From, Major: f.Major, Live: f.Live}), maxPauses)
		t.loop.untoldPauses++
	}
}

// tellPauses hands on the pauses that had ended by an instant.
func (t *Timeline) tellPauses(by time.Duration) {
	t.loop.untoldPauses = min(t.loop.untoldPauses, len(t.pauses))
	for _, pause := range t.pauses[len(t.pauses)-t.loop.untoldPauses:] {
		if pause.At+pause.Took > by {
			return
		}
		t.loop.untoldPauses--
		// A collection that waited for a core was not itself that long.
		pause.Took -= t.stolenIn(pause.period())
		t.update.Pauses = append(t.update.Pauses, pause)
	}
}

// pausesIn are those that overlap a period.
func (t *Timeline) pausesIn(p period) []Pause {
	first := sort.Search(len(t.pauses), func(i int) bool { return t.pauses[i].period().to > p.from })
	end := sort.Search(len(t.pauses), func(i int) bool { return t.pauses[i].At >= p.to })
	return t.pauses[first:max(first, end)]
}

func (t *Timeline) pausedIn(p period) (paused time.Duration) {
	for _, pause := range t.pausesIn(p) {
		paused += p.overlap(pause.period())
	}
	return min(paused, p.length())
}

// claimScavenges marks those in a driver's slice as [Pause.InSteps], and returns their time.
func (t *Timeline) claimScavenges(p period) (took time.Duration) {
	pauses := t.pausesIn(p)
	for i := range pauses {
		if !pauses[i].Major {
			pauses[i].InSteps = true
			took += p.overlap(pauses[i].period())
		}
	}
	return min(took, p.length())
}
