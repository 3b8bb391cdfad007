package runner

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

type sampleCounter struct {
	OnEvent
	lags int
}

func (c *sampleCounter) Lag(_, _ time.Duration) { c.lags++ }

func TestSkippingIdleTimeChangesNoFigure(t *testing.T) {
	rng, rows, at := rand.New(rand.NewPCG(1, 2)), "at_ms,task,cpu_ms,wait_ms\n", 0.0
	for range 60 {
		at += rng.Float64() * []float64{20, 3000, 90_000}[rng.IntN(3)]
		rows += fmt.Sprintf("%.3f,a,%.3f,%.3f\n", at, 80*rng.Float64(), 30*rng.Float64())
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	const text = `version = 1
load.trace = "t.csv"
machine.cores = 2
[[task]]
name = "a"
[[step]]
at = "200s"
set = { "pool.size" = 3 }
`
	for settings, skips := range map[string]bool{
		"task.a.run=inline loop.shed_lag=600us":                   true,
		"task.a.run=chunked machine.cpu_quota=0.2":                true,
		"task.a.run=pool pool.min_size=0 pool.idle_timeout=20s":   true,
		"task.a.run=pool task.a.crash_rate=0.5 pool.startup=5s":   true,
		"task.a.run=spawn pool.timeout=50ms machine.cores=1":      true,
		"task.a.run=io costs.timer_slack=0s costs.timer_grain=0s": true,
		"task.a.run=io loop.lag_threshold=500us":                  false, // each alert is an event
	} {
		s, _, err := scenario.Read(strings.NewReader(text), filepath.Join(dir, "s.toml"), strings.Fields(settings)...)
		if err != nil {
			t.Fatal(err)
		}
		run := func(skip bool) (any, int) {
			counter := &sampleCounter{OnEvent: func(engine.Event) {}}
			r, err := Run(t.Context(), s, Options{Clock: Virtual, Observer: counter, SkipIdle: skip})
			if err != nil {
				t.Fatal(err)
			}
			return r, counter.lags
		}
		want, all := run(false)
		got, simulated := run(true)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", settings, got, want)
		}
		if skips != (simulated < all/2) {
			t.Errorf("%s: %d of %d samples were simulated", settings, simulated, all)
		}
		t.Log(settings, simulated, all)
	}
}
