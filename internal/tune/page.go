package tune

import (
	"context"

	"github.com/tuneloop/tuneloop/internal/page"
	"github.com/tuneloop/tuneloop/internal/runner"
)

// Page is the result for a browser. It makes both runs again, for their timelines.
func (r *Result) Page(ctx context.Context) (*page.Page, error) {
	before, err := page.Follow(ctx, "before", r.own, runner.Options{Clock: runner.Virtual, Trace: r.ownTrace})
	if err != nil {
		return nil, err
	}
	p := &page.Page{Title: r.Before.Title(), Verdict: r.Verdict(), Met: r.Met, Summary: r.Rows(), Notes: r.Remarks(), Runs: []page.Run{before}}
	if r.oneRun() {
		p.Runs[0].Label = asItIs
		return p, ctx.Err()
	}
	after, err := page.Follow(ctx, r.afterTitle(), r.Tuned, runner.Options{Clock: runner.Virtual, Trace: r.trace})
	if err != nil {
		return nil, err
	}
	p.Runs = append(p.Runs, after)
	if flags := r.Flags(); flags != "" {
		p.Notes = append(p.Notes, "To try it: "+flags)
	}
	return p, ctx.Err()
}
