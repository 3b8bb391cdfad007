// Package audit looks for reasons why a live run's figures are not the workload's
// doing, such as other programs on the machine.
package audit

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/engine/live"
	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	// shortestAudit is the least time that the system's counts, in hundredths of a
	// second, can speak for.
	shortestAudit = 400 * time.Millisecond
	// caveatTime is how long a doubt is shown after its cause has gone.
	caveatTime = 4 * time.Second
)

// A Reading is the state of a live run. Its totals count from the start.
type Reading struct {
	live.Audit
	Now, Busy time.Duration
	NextDue   time.Duration // of the first request that the loop has yet to read
	Rate      float64       // of arrivals, if they do not wait for answers
	Intake    time.Duration // the least that the loop spends on a request

	coreTimes
}

// An Auditor keeps the doubts about one run. Its zero value has none.
type Auditor struct {
	last                              Reading
	flood, overhead, crowd, suspended doubt
	floodEnded                        time.Duration
}

// Resume ignores what other programs have done since the last reading.
func (a *Auditor) Resume() { a.last.coreTimes = readCoreTimes() }

// ReadAt is when the last reading was taken.
func (a *Auditor) ReadAt() time.Duration { return a.last.Now }

// Add judges the time since the last reading.
func (a *Auditor) Add(r Reading) {
	r.coreTimes = readCoreTimes()
	a.add(r)
}

// A doubt is one such reason.
type doubt struct {
	text        string        // a sentence, on the latest time that it held
	total, last time.Duration // how long it has held, and until when
}

func (a *Auditor) add(r Reading) {
	span := r.Now - a.last.Now
	raise := func(d *doubt, text string, args ...any) {
		*d = doubt{fmt.Sprintf(text, args...), d.total + span, r.Now}
	}
	const itself = "These figures are limited by tuneloop itself"
	if r.Rate*r.Intake.Seconds() > 1 {
		a.floodEnded = r.Now
		raise(&a.flood, itself+": its loop takes in at most %s requests a second, at %s each, and was sent %s.",
			format.Number(1/r.Intake.Seconds()), format.Duration(r.Intake), format.Number(r.Rate))
	} else if r.NextDue < a.floodEnded {
		raise(&a.flood, "%s", a.flood.text) // the backlog outlasts the rate
	}
	if share, limited := r.workShare(a.last); limited && span >= shortestAudit {
		raise(&a.overhead, itself+": the steps are so small that they get only %s of the loop's time; --clock virtual is exact.", format.Percent(share))
	}
	if r.Skipped > a.last.Skipped {
		raise(&a.suspended, "tuneloop was stopped, asleep or without a core for %s, which the run's clock leaves out.", format.Duration(r.Skipped))
	} else if others := r.crowding(a.last.coreTimes); others > 0 && span >= shortestAudit {
		raise(&a.crowd, "Other programs took %.1f of this machine's %s, so lag, latency and advice are in doubt.",
			others, format.Count(r.cores, "core"))
	}
	a.last = r
}

// workShare is how much of the loop's time since before went to the scenario's
// work, and whether the engine's own bookkeeping is what held the loop back.
func (r Reading) workShare(before Reading) (share float64, limited bool) {
	const (
		saturated, enough = 0.9, 0.7
		// With longer steps, lost time is a wait for a core, which Node has too.
		smallStep = 2 * time.Microsecond
	)
	busy, work := r.Busy-before.Busy, r.Work-before.Work
	share = float64(work) / float64(max(busy, 1))
	return share, float64(busy) > saturated*float64(r.Now-before.Now) && share < enough && work < smallStep*time.Duration(r.Steps-before.Steps)
}

// Caveat is the weightiest doubt that has held lately, or "".
func (a *Auditor) Caveat() string {
	for _, d := range []doubt{a.flood, a.overhead, a.suspended, a.crowd} {
		if d.text != "" && a.last.Now-d.last < caveatTime {
			return d.text
		}
	}
	return ""
}

// Crowded reports whether the caveat is that other programs took the cores.
func (a *Auditor) Crowded() bool { return a.crowd.text != "" && a.Caveat() == a.crowd.text }

// Notes lists every doubt of the run.
func (a *Auditor) Notes() (notes []string) {
	for _, d := range []doubt{a.flood, a.overhead, a.crowd} {
		if d.text != "" {
			notes = append(notes, fmt.Sprintf("%s That held for %s of the run.", d.text, format.Percent(float64(d.total)/float64(max(a.last.Now, 1)))))
		}
	}
	if a.suspended.text != "" {
		notes = append(notes, a.suspended.text)
	}
	return notes
}
