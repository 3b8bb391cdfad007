package account

import (
	"cmp"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	// shortestRun is the least for which a timer's job is taken to hold the loop, so that its runs are not too many to keep.
	shortestRun = 2 * time.Millisecond
	// longestGap is the most time between two samples of a job that has been running all along.
	longestGap = 250 * time.Millisecond
)

// A timerJob is some code that has been followed in a timer's callback. Its runs that were not followed
// may be too short to show as holds, and would then seem to be the requests' work.
type timerJob struct {
	isOfUnits bool           // it has run for one, so not all its runs are background work
	cause     timeline.Cause // of those runs
	run       time.Duration  // how long it last held the loop
	owed      time.Duration  // the time in its samples that has yet to make a run
	in        period         // in which it did that work
}

// adoptTimerJobs gives background the samples of such jobs, and as many runs as those stand for.
func (p *process) adoptTimerJobs(samples []sample) {
	var owing []*timerJob
	for i, s := range samples {
		if s.isAdopted || !isInTimer(s.stack) {
			continue
		}
		if s.task != unknown {
			p.learnTimerJob(s)
			continue
		}
		job := p.culprits.jobs[jobOf(s)]
		if job == nil || job.isOfUnits || job.run == 0 || job.run >= diagnose.LongHold || !p.counts(s.at) {
			continue
		}
		if s.at-job.in.to > longestGap {
			p.addRuns(job)
			job.in.from = s.at - s.length
		}
		job.in.to = s.at
		job.owed += s.within(s.length)
		samples[i].task = background
		owing = append(owing, job)
	}
	for _, job := range owing {
		p.addRuns(job)
	}
}

// jobOf is the outermost of the application's functions in a sample or, in a library's timer, the innermost of any.
func jobOf(s sample) report.Function {
	code := ownCodeOf(s.stack)
	return cmp.Or(code.entry, code.site)
}

// learnTimerJob takes a sample of a timer's callback that was followed.
func (p *process) learnTimerJob(s sample) {
	c, code := &p.culprits, jobOf(s)
	if c.jobs == nil || len(c.jobs) == maxSites {
		c.jobs = map[report.Function]*timerJob{}
	}
	if c.jobs[code] == nil {
		c.jobs[code] = new(timerJob)
	}
	job := c.jobs[code]
	job.isOfUnits = job.isOfUnits || s.task != background
	job.cause = p.service.findings.leavers.causeOf(s)
	job.run = cmp.Or(p.peer.timeline.HoldAt(s.at, diagnose.LongHold), job.run)
}

// addRuns spreads what a job is owed evenly, as a timer would. Its samples fall at random, and would make them bunch.
func (p *process) addRuns(job *timerJob) {
	run := max(job.run, shortestRun)
	count, in := job.owed/run, job.in
	for i := range count {
		p.addBackground(timeline.Work{At: max(0, in.from+(in.to-in.from)*i/count), Step: infer.Step{Took: run}, Cause: job.cause, InSpell: true})
		job.owed -= run
		job.in.from = in.to
	}
}
