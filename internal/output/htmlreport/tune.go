package htmlreport

import (
	"context"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// OfTuning is the page for a search. It makes the runs again, for their timelines.
func OfTuning(ctx context.Context, r *tune.Result) (*Page, error) {
	p := &Page{Title: r.Before.Title(), Verdict: r.Verdict(), tone: bad, Summary: r.Rows(), Notes: r.Remarks()}
	for _, rerun := range r.Reruns() {
		rep, timeline, err := feed.Follow(ctx, rerun.Scenario, runner.Options{Clock: runner.Virtual, Trace: rerun.Trace})
		if err != nil {
			return nil, err
		}
		p.Runs = append(p.Runs, Run{rerun.Label, rep, timeline})
	}
	if r.Met {
		last := p.Runs[len(p.Runs)-1]
		after := judge(&last.Report.Figures, last.Timeline)
		p.Verdict, p.tone = p.Verdict+after.caution(), good
		if after.caution() != "" {
			p.tone = fair
		}
	}
	if flags := r.Flags(); flags != "" && len(p.Runs) > 1 {
		p.Notes = append(p.Notes, "To try it: "+flags)
	}
	return p, ctx.Err()
}
