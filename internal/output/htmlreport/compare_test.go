package htmlreport

import (
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/advise/compare"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func TestAPageListsEveryRunAndPlotsTheBest(t *testing.T) {
	const service = `version = 1
machine.cores = 4
load = { rate = 20, duration = "10s", drain = "1s" }
task = [{ name = "job", run = "pool", cpu = "80ms" }]
`
	vary := []string{"pool.size=1,2,3", "pool.queue_limit=0,1,50"}
	grid, err := compare.NewGrid([]string{"pool"}, vary, nil, func(name string, values []string) (*scenario.Scenario, []string, error) {
		return scenario.Read(strings.NewReader(service), name, values...)
	})
	if err != nil {
		t.Fatal(err)
	}
	c, err := grid.Run(t.Context(), compare.Options{Clock: runner.Virtual, Timelines: true})
	if err != nil {
		t.Fatal(err)
	}
	if p := OfComparison(c); len(p.Summary) != 10 || len(p.Runs) != 8 || p.Runs[0].Label != c.Best || !strings.Contains(string(p.Encode()), "The best is "+c.Best) {
		t.Errorf("%s: %d rows, %d plotted", p.Verdict, len(p.Summary), len(p.Runs))
	}
}
