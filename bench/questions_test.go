package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

func TestAnAnswerSaysWhatIsWrongWithIt(t *testing.T) {
	measured := reading{lag: percentiles{1, 60}, latency: percentiles{100, 200}, health: percentiles{1, 10}}
	met := stats.Verdict{Checks: []stats.Check{{ID: stats.LagCheck, Met: true, Limit: stats.Millis(50 * time.Millisecond)}}}
	for _, c := range []struct {
		answer answer
		want   string
	}{
		{answer{predicted: reading{lag: percentiles{1, 84}, latency: percentiles{123, 127}}}, "| 123 / 100 | 127 / 200 | 84 / 60 | yes |"},
		{answer{predicted: reading{lag: percentiles{1, 85}, latency: percentiles{124, 126}}}, "**no**: p50, p99, lag p99 |"},
		{answer{predicted: reading{lag: percentiles{1, 49}, latency: measured.latency}, slo: met}, `**no**: a false "met" for lag_p99 |`},
		{answer{predicted: reading{lag: measured.lag, health: percentiles{4, 30}}, question: question{aboutHealth: true}}, "| 4 / 1 | 30 / 10 | 60 / 60 | **no**: p99 |"},
		{answer{predicted: measured, question: question{advice: "--flag"}}, "**no**: no advice names `--flag` |"},
	} {
		c.answer.measured = measured
		if got := answerTable([]answer{c.answer}); !strings.HasSuffix(got, c.want+"\n") {
			t.Errorf("got\n%swant it to end with %s", got, c.want)
		}
	}
}

func TestTheLoadGeneratorsLinesAreRead(t *testing.T) {
	const lines = "health      100   p50     2.5   p99    79.8\nall 497 p50 86.4 p99 435\n"
	if got, err := readLoad(lines + "errors 0\n"); err != nil || got != (reading{latency: percentiles{86.4, 435}, health: percentiles{2.5, 79.8}}) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, out := range []string{lines + "errors 3\n", "all 497 p50 86.4 p99 435\n"} {
		if _, err := readLoad(out); err == nil {
			t.Errorf("%q gave figures", out)
		}
	}
}

func TestAQuestionMovesTheHeaviestStageThatCanMove(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved.toml")
	const saved = `version = 1
[[resource]]
name = "db"
size = 5
[[task]]
name = "POST /login"
cpu = "70ms"
[[task]]
name = "GET /report"
stage = [{cpu = "1ms"}, {run = "io", use = "db", wait = "9ms"}, {cpu = "80ms", movable = []}, {cpu = "50ms"}]
`
	if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := changes(path, usual, setup{connections: 2, loginOnWorker: true, reportInChunks: true, speedUp: 2})
	want := []string{
		"resource.db.size=2", "task.POST /login.run=pool", "pool.size=1",
		"task.GET /report.stage.4.run=chunked", "task.GET /report.stage.4.items=15000", "load.scale=2",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
