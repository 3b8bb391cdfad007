package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/advice"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

const (
	// advicePatience bounds how long trying cures delays the report.
	advicePatience = 10 * time.Second
	// noticeableLag makes a stall worth naming and, at p99, calls for advice.
	noticeableLag = stats.Millis(50 * time.Millisecond)
)

// Report is the account of the whole run so far. Once the command has ended, the
// first call also tries cures on its traffic, which can take some seconds.
func (s *Session) Report() *report.Report {
	rep, collectorToBlame := s.measured()
	select {
	case <-s.Done():
		// With the heap to blame, a cure would only move some route out of the collector's way.
		if s.options.Profile && !collectorToBlame && rep.Requests.Completed > 0 {
			s.tried.Do(func() { s.cures, s.curesErr = s.tryCures(&rep.Figures) })
			rep.Advice = append(rep.Advice, s.cures...)
		}
	default:
	}
	switch {
	case s.curesErr != nil:
		rep.Notes = append(rep.Notes, "No cure was tried: "+s.curesErr.Error()+".")
	case slices.ContainsFunc(rep.Advice, func(a report.Advice) bool { return a.Set != nil }):
		rep.Notes = append(rep.Notes, "Advice with --set comes from replaying these requests on the model, and has the model's figures. Its settings apply to the scenario that --out saves.")
	}
	return rep
}

// advice is what the measurements alone show. The collector is to blame if the heap is
// near its limit, and the collector held the loop for longer in stalls than any route did. So it
// is if it collects heavily, since it then marks in small steps that count as the routes' time.
func (c *cluster) advice(names []string, lag stats.Millis, profiled bool) (all []report.Advice, collectorToBlame bool) {
	all = append([]report.Advice{}, c.heapAdvice()...)
	worst, _ := c.findings.stalled.culprit(names)
	heavy := slices.ContainsFunc(c.accounts, func(a *account) bool { return a.heapUse.collectsHeavily(a.now - a.began) })
	if len(all) > 0 && all[0].ID == heapLimitAdvice && (heavy || worst.Name == "" || worst.Name == report.Collector) {
		return all, true
	}
	blocked := report.Advice{ID: "what-blocks", Value: lag.Float(), Threshold: noticeableLag.Float(), Unit: "ms"}
	switch {
	case lag <= noticeableLag:
		return all, false
	case !profiled:
		blocked.Text = fmt.Sprintf("Lag p99 is %v. Watch with --profile to name the functions that block, and to try cures.", lag)
	case worst.Name == "":
		return all, false
	case worst.Name == report.Collector:
		blocked.Text = fmt.Sprintf("Lag p99 is %v, and the garbage collector holds the loop longest in the stalls. Allocate less, or keep less on the heap.", lag)
	case worst.Name == outside:
		blocked.Text = fmt.Sprintf("Lag p99 is %v, and in the stalls the loop is mostly outside JavaScript, as when the process waits for a core. Check the machine's load and its CPU quota.", lag)
	default:
		who := worst.Task
		if who == "" {
			who = "background work"
		}
		blocked.Text = fmt.Sprintf("Lag p99 is %v, and %s holds the loop longest in the stalls. Look first at %s.", lag, who, worst.Describe())
	}
	return append(all, blocked), false
}

// tryCures replays the traffic on the virtual clock, as it would be saved. It returns
// the advice whose settings were found to help, if the process itself needs any.
func (s *Session) tryCures(measured *stats.Figures) ([]report.Advice, error) {
	dir, err := os.MkdirTemp("", "tuneloop-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "watched.toml")
	if _, err := s.Save(path, false); err != nil {
		return nil, err
	}
	saved, rows, err := readModel(path)
	if err != nil {
		return nil, err
	}
	saved.SLO = scenario.New().SLO // the file's is a guess, which nobody has set
	if !advice.Needed(saved, measured) {
		return nil, nil
	}

	tooLong := fmt.Errorf("it would take over %s; save the requests with --out, for tuneloop tune", format.Duration(advicePatience))
	ctx, cancel := context.WithTimeoutCause(context.Background(), advicePatience, tooLong)
	defer cancel()
	options := runner.Options{Clock: runner.Virtual, Trace: rows}
	replay, err := runner.Run(ctx, saved, options)
	if err == nil {
		advice.Add(ctx, replay, saved, options)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	cures := slices.DeleteFunc(replay.Advice, func(a report.Advice) bool { return a.Set == nil })
	if len(cures) > 0 {
		cures[0].Text = strings.TrimSpace("Replayed on the model: " + cures[0].Text + " " + saved.Caveat)
	}
	return cures, nil
}
