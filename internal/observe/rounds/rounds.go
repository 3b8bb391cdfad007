// Package rounds runs the variants of a real command in turns, on the same traffic.
package rounds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/observe/watch"
)

// Options say how to run them.
type Options struct {
	Watch  watch.Options // for each run, which must have a load and a duration
	Rounds int
	// Progress is told of each run as it begins.
	Progress func(round, variant int)
	// IsSettled is given the reports after each round, and may end the rounds early.
	IsSettled func(reports [][]*report.Report) bool
}

// A RunError says that a variant did not serve its traffic to the end.
type RunError struct {
	Label, What string
	Output      []string
}

func (e *RunError) Error() string {
	const lastLines = 20
	if len(e.Output) == 0 {
		return e.Label + ": " + e.What + ", and wrote nothing"
	}
	return e.Label + ": " + e.What + ". It wrote:\n  " + strings.Join(e.Output[max(0, len(e.Output)-lastLines):], "\n  ")
}

// Run returns each variant's report of each round. It leaves nothing running.
func Run(ctx context.Context, variants []Variant, o Options) ([][]*report.Report, error) {
	for _, v := range variants { // so that bad input costs no run
		if _, _, err := v.prepare(o.Watch); err != nil {
			return nil, err
		}
	}
	reports := make([][]*report.Report, len(variants))
	for round := range o.Rounds {
		o.Watch.Seed = uint64(round + 1)
		for turn := range variants {
			// Every other round goes backwards, so that a machine that slows down is unfair to none.
			if round%2 == 1 {
				turn = len(variants) - 1 - turn
			}
			o.Progress(round, turn)
			rep, err := variants[turn].run(ctx, o.Watch)
			if err != nil {
				return nil, err
			}
			reports[turn] = append(reports[turn], rep)
		}
		if o.IsSettled(reports) {
			break
		}
	}
	return reports, nil
}

func (v Variant) prepare(options watch.Options) (*launch.Command, *watch.Session, error) {
	command, err := launch.New(v.launch)
	if err != nil {
		return nil, nil, err
	}
	options.Set = slices.Concat(options.Set, v.set)
	session, err := watch.New(command, options)
	return command, session, err
}

func (v Variant) run(ctx context.Context, options watch.Options) (*report.Report, error) {
	command, session, err := v.prepare(options)
	if err == nil {
		err = session.Start()
	}
	if err != nil {
		return nil, err
	}
	select {
	case <-command.Done():
	case <-ctx.Done():
	}
	if err := errors.Join(ctx.Err(), session.Close()); err != nil {
		return nil, err
	}
	rep, what := session.Measured(), ""
	switch hasListened, hasLasted := session.Served(); {
	case !hasListened && hasLasted:
		what = strings.TrimSpace("the command never listened for HTTP. " + strings.Join(command.Obstacles(), " "))
	case !hasListened:
		what = fmt.Sprintf("the command ended with status %d before it listened for HTTP", command.Status())
	case !hasLasted:
		what = "the service died under its load, after " + format.Count(rep.Requests.Offered, "request")
	case len(v.set) > 0 && len(session.Unused()) > 0:
		what = session.Unused()[0]
	default:
		return rep, nil
	}
	return nil, &RunError{v.Label, strings.TrimSuffix(what, "."), command.Output()}
}
