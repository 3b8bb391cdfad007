package htmlreport

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func pageOf(t *testing.T, s *scenario.Scenario) *Page {
	t.Helper()
	rep, timeline, err := feed.Follow(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	return Of(rep, timeline)
}

func TestTheHeadlineJudgesLagAsTheDashboardDoes(t *testing.T) {
	const service = `version = 1
machine.cores = 2
load = { rate = 4, arrivals = "steady", duration = "30s" }
task = [{ name = "job", cpu = "%s" }]
`
	const cure = `step = [{ at = "10s", set = { "task.job.run" = "pool" } }]`
	for _, c := range []struct {
		cpu, more string
		tone      tone
		want      string
	}{
		{"1ms", "", good, `^Lag ok \(p99 .*\)\. No SLO is set\.$`},
		{"30ms", "", fair, `^Lag fair`},
		{"110ms", "", bad, `^Lag high \(p99 1\d\d ms\)`},
		{"30ms", `loop.lag_threshold = "15ms"`, bad, `^Lag high`},
		{"30ms", `slo.latency_p99 = "1s"`, good, `^SLO met\.$`},
		{"110ms", `slo.latency_p99 = "1s"`, fair, `^SLO met\. Lag is high`},
		{"110ms", `slo.lag_p99 = "20ms"`, bad, `^SLO missed\.$`},
		{"110ms", cure, good, `^Lag ok .* with the final settings; high over the whole run`},
		{"900ms", "pool = { size = 1, queue_limit = 0 }\n" + strings.Replace(cure, "10s", "1s", 1), fair, `^Lag ok .* \d+% of requests were missed`},
	} {
		s, _, err := scenario.Read(strings.NewReader(fmt.Sprintf(service, c.cpu)+c.more), "service")
		if err != nil {
			t.Fatal(err)
		}
		p := pageOf(t, s)
		if !strings.Contains(string(p.Encode()), fmt.Sprintf(`<h1 class="%s">`, c.tone)) || !regexp.MustCompile(c.want).MatchString(p.Verdict) {
			t.Errorf("%s, %s: got %s %q, want %s %s", c.cpu, c.more, p.tone, p.Verdict, c.tone, c.want)
		}
	}
}

func TestThePageListsOnlySettingsThatHadAnEffect(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"t.csv":  "at_ms,task,cpu_ms\n0,job,5\n100,job,7\n",
		"s.toml": "version = 1\nload.trace = 't.csv'\npool.queue_limit = 0\ncosts.spawn = '2ms'\ntask = [{ name = 'job', run = 'pool' }]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, _, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(filepath.Join(dir, "s.toml"))
	if err != nil {
		t.Fatal(err)
	}
	first, rest := settingRows(pageOf(t, s).Runs)
	for key, want := range map[string]bool{
		"load.trace": true, "pool.size": true, "pool.queue_limit": true, "costs.spawn": true, "task.job.run": true,
		"load.rate": false, "loop.chunk_size": false, "loop.shed_lag": false, "load.scale": false, "costs.transfer": false, "task.job.cpu": false,
	} {
		if got := slices.ContainsFunc(slices.Concat(first, rest), func(row []string) bool { return row[0] == key }); got != want {
			t.Errorf("%s is listed: %v, want %v", key, got, want)
		}
	}
}
