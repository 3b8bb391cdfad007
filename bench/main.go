// Bench measures tuneloop beside its peers, and prints the table that
// docs/performance.md holds. From the top of the repository:
//
//	go -C bench run .            every row, in about fifteen minutes
//	go -C bench run . pool lag   only these
//	go -C bench run . questions  that page's table of predictions for a real service
//	go -C bench run . animation  the README's animation
//
// The exit status is 1 if a measurement failed. A missed target is a result, and
// a peer that is not installed is a row that says so.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A benchmark measures one row of the table, or a few that share their runs.
type benchmark struct {
	name    string
	measure func(*lab) ([]row, error)
}

var benchmarks = []benchmark{
	{"probe", probeCost},
	{"load", loadCost},
	{"virtual", virtualClock},
	{"tune", tuning},
	{"pool", livePool},
	{"release", besideRelease},
	{"cpu", dashboardCPU},
	{"lag", idleLag},
	{"start", firstFrame},
	{"key", keyToFrame},
	{"requests", moreRequests},
	{"trace", moreTraceRows},
	{"log", moreLogLines},
	{"crowd", crowdedDashboard},
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "questions" {
		os.Exit(questionsCommand(os.Args[2:]))
	}
	command := filmBookshop
	if !slices.Equal(os.Args[1:], []string{"animation"}) {
		chosen, err := choose(os.Args[1:])
		if err != nil {
			fmt.Fprintln(os.Stderr, "bench:", err)
			os.Exit(2)
		}
		command = func() error { return run(chosen, os.Stdout) }
	}
	if err := command(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose returns the named benchmarks in the table's order, or all if none is named.
func choose(names []string) (chosen []benchmark, err error) {
	var known []string
	for _, b := range benchmarks {
		known = append(known, b.name)
		if len(names) == 0 || slices.Contains(names, b.name) {
			chosen = append(chosen, b)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no row %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// run prints whatever could be measured, even if something else could not.
func run(chosen []benchmark, out io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer l.close()

	var table []row
	var failures error
	for i, b := range chosen {
		fmt.Fprintf(os.Stderr, "%d/%d %s\n", i+1, len(chosen), b.name)
		rows, err := b.measure(l)
		if ctx.Err() != nil {
			failures = errors.New("interrupted")
			break
		}
		if err != nil {
			rows, failures = nil, errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
		}
		table = append(table, rows...)
	}
	_, err = fmt.Fprintf(out, "%s\n\n%s", l.describe(), markdown(table))
	return errors.Join(failures, err)
}
