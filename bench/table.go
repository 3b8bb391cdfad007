package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A row is one line of the table.
type row struct {
	what, ours, peer, target string
	verdict                  string
}

func holds(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

// A contest is one figure, taken of tuneloop and of a peer.
type contest struct {
	what         string
	peer         peer
	ours, theirs float64
	format       func(float64) string
}

func (c contest) atLeast(times float64) row {
	return c.row("at least "+multiple(times), c.ours >= times*c.theirs)
}

func (c contest) atMost(times float64) row {
	return c.row("at most "+multiple(times), c.ours <= times*c.theirs)
}

func (c contest) row(target string, met bool) row {
	if !c.peer.found() {
		return row{c.what, c.format(c.ours), c.peer.name + " is not installed", target, "not compared"}
	}
	theirs := fmt.Sprintf("%s %s: %s", c.peer.name, c.peer.version, c.format(c.theirs))
	return row{c.what, c.format(c.ours), theirs, target, holds(met) + ", " + multiple(c.ours/c.theirs)}
}

func markdown(rows []row) string {
	var out strings.Builder
	out.WriteString("| What | tuneloop | Peer | Target | Holds |\n|---|---|---|---|---|\n")
	for _, r := range rows {
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", r.what, r.ours, r.peer, r.target, r.verdict)
	}
	return out.String()
}

// number rounds to three digits, which is more than any figure here is good for.
func number(x float64) string {
	var rounded float64
	_, _ = fmt.Sscan(fmt.Sprintf("%.3g", x), &rounded) // it reads what was just written
	return humanize.Commaf(rounded)
}

func multiple(x float64) string      { return number(x) + "×" }
func percent(share float64) string   { return number(100*share) + "%" }
func millis(ms float64) string       { return number(ms) + " ms" }
func megabytes(bytes int64) string   { return number(float64(bytes)/1e6) + " MB" }
func elapsed(d time.Duration) string { return millis(d.Seconds() * 1000) }

// quantile is the least value that the given share of the values do not exceed.
func quantile[T cmp.Ordered](values []T, share float64) T {
	sorted := slices.Sorted(slices.Values(values))
	for i, value := range sorted {
		if float64(i+1) >= share*float64(len(sorted)) {
			return value
		}
	}
	panic("no values")
}

func median[T cmp.Ordered](values []T) T { return quantile(values, 0.5) }
