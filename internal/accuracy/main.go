// Accuracy runs the scenarios that were recorded with real Node on both clocks,
// and prints the table of docs/accuracy.md. Run it from the top of the
// repository, on a quiet machine with two cores:
//
//	go run ./internal/accuracy [-live=false] [-all] [CASE...]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/tuneloop/tuneloop/internal/runner"
)

func main() {
	dir := flag.String("dir", "internal/accuracy/testdata", "where the recordings are")
	live := flag.Bool("live", true, "run the live clock too, which takes real time")
	all := flag.Bool("all", false, "list every figure instead of a row for each case")
	flag.Parse()
	log.SetFlags(0)

	names, err := caseNames(*dir)
	if err != nil {
		log.Fatal(err)
	}
	if flag.NArg() > 0 {
		names = flag.Args()
	}
	clocks := []runner.Clock{runner.Virtual}
	if *live {
		clocks = append(clocks, runner.Live)
	}
	if !*all {
		fmt.Println("| Case | Clock | Lag p99, ms (Node) | Loop busy (Node) | Within tolerance | Furthest figure (Node) | Of its tolerance |")
		fmt.Println("|---|---|--:|--:|--:|---|--:|")
	}
	for _, name := range names {
		for _, clock := range clocks {
			figures, err := runCase(*dir, name, clock)
			if err != nil {
				log.Fatal(err)
			}
			if *all {
				printFigures(name, clock, figures)
			} else {
				printRow(name, clock, figures)
			}
		}
	}
}

func printFigures(name string, clock runner.Clock, figures []comparison) {
	for _, c := range figures {
		fmt.Printf("%-20s %-8s %-18s %9.3f  Node %9.3f  %3.0f%% of its tolerance\n", name, clock, c.name, c.model, c.node, 100*c.used())
	}
}

func printRow(name string, clock runner.Clock, figures []comparison) {
	named, within := map[string]comparison{}, 0
	for _, c := range figures {
		if named[c.name] = c; c.within() {
			within++
		}
	}
	lag, busy := named["lag p99"], named["utilization"]
	worst := slices.MaxFunc(figures, func(a, b comparison) int { return cmp.Compare(a.used(), b.used()) })
	fmt.Printf("| %s | %s | %.1f (%.1f) | %.2f (%.2f) | %d of %d | %s %.4g (%.4g) | %.0f%% |\n",
		name, clock, lag.model, lag.node, busy.model, busy.node, within, len(figures), worst.name, worst.model, worst.node, 100*worst.used())
}
