// Accuracy runs the scenarios that were recorded with real Node on both clocks,
// and prints the tables of docs/accuracy.md. Run it from the top of the
// repository, on a quiet machine with two cores:
//
//	go run ./internal/simulate/accuracy [-live=false] [-all] [CASE...]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func main() {
	dir := flag.String("dir", "internal/simulate/accuracy/testdata", "where the recordings are")
	live := flag.Bool("live", true, "run the live clock too, which takes real time")
	all := flag.Bool("all", false, "list every figure instead of a row for each case")
	flag.Parse()
	log.SetFlags(0)

	cases, err := findCases(*dir, flag.Args()...)
	if err != nil {
		log.Fatal(err)
	}
	clocks := []runner.Clock{runner.Virtual}
	if *live {
		clocks = append(clocks, runner.Live)
	}
	if !*all {
		fmt.Println("| Case | Clock | Lag p99, ms (Node) | Loop busy (Node) | Furthest figure (Node) | Of its tolerance |")
		fmt.Println("|---|---|--:|--:|---|--:|")
	}
	summaries := make([]summary, len(clocks))
	for _, c := range cases {
		for i, clock := range clocks {
			r, err := c.run(clock)
			if err != nil {
				log.Fatal(err)
			}
			summaries[i].add(c.name, r.figures)
			if *all {
				printFigures(c.name, clock, r.figures)
			} else {
				printRow(c.name, clock, r)
			}
		}
	}
	fmt.Printf("\n| Clock | Figures of %d ms or more | Median error (Node's spread) | Worst error (Node's spread) | Worst figure |\n", leastMillis)
	fmt.Println("|---|--:|--:|--:|---|")
	for i, s := range summaries {
		if len(s.errors) > 0 {
			fmt.Printf("| %s | %s |\n", clocks[i], s.cells())
		}
	}
}

func printFigures(name string, clock runner.Clock, figures []comparison) {
	for _, c := range figures {
		fmt.Printf("%-20s %-8s %-18s %9.3f  Node %9.3f  %3.0f%% of its tolerance\n", name, clock, c.name, c.model, c.node, 100*c.used())
	}
}

func printRow(name string, clock runner.Clock, r *result) {
	worst := slices.MaxFunc(r.figures, func(a, b comparison) int { return cmp.Compare(a.used(), b.used()) })
	lag, busy := fmt.Sprintf("%.1f", r.model.Lag.P99.Float()), fmt.Sprintf("%.2f", r.model.LoopUtilization)
	if r.node.Lag.P99 > 0 { // it was recorded
		lag += fmt.Sprintf(" (%.1f)", r.node.Lag.P99.Float())
		busy += fmt.Sprintf(" (%.2f)", r.node.LoopUtilization)
	}
	fmt.Printf("| %s | %s | %s | %s | %s %.4g (%.4g) | %.0f%% |\n",
		name, clock, lag, busy, worst.name, worst.model, worst.node, 100*worst.used())
}
