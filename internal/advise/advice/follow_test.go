package advice_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "200")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// randomScenario is two seconds of a service with stages and a resource.
func randomScenario(t *rapid.T) string {
	var text strings.Builder
	// Each of the values is as likely, with | between them.
	set := func(key, values string) {
		fmt.Fprintf(&text, "%s = %s\n", key, rapid.SampledFrom(strings.Split(values, "|")).Draw(t, key))
	}
	work := func() {
		set("run", `"inline"|"chunked"|"pool"|"io"|"threadpool"|"spawn"`)
		set("cpu", `"100us"|"2ms"|"10ms"|"60ms"`)
		set("wait", `"0s"|"5ms"|"80ms"`)
		set("items", "20|50")
	}
	set("version", "1")
	set("machine", "{ cores = 2 }|{ cores = 4 }|{ cores = 4, cpu_quota = 1 }")
	set("load.rate", "10|25|50")
	set("load.arrivals", `"poisson"|"burst"`)
	set("load.duration", `"2s"`)
	set("load.drain", `"2s"`)
	set("loop.chunk_size", "5|100")
	set("loop.yield", `"immediate"|"timeout"|"microtask"`)
	set("loop.shed_lag", `"0s"|"0s"|"20ms"`)
	set("pool.size", "1|2|8")
	set("pool.queue_limit", "5|200")
	set("pool.timeout", `"0s"|"0s"|"300ms"`)
	set("slo.lag_p99", `"0s"|"20ms"|"100ms"`)
	set("slo.latency_p99", `"0s"|"0s"|"300ms"`)
	set("resource", `[{ name = "db", size = 1 }]|[{ name = "db", size = 4 }]|[{ name = "db", size = 2, timeout = "100ms" }]`)
	for i := range rapid.IntRange(1, 3).Draw(t, "tasks") {
		fmt.Fprintf(&text, "[[task]]\nname = 't%d'\n", i)
		set("share", "1|5")
		set("slo_p99", `"0s"|"100ms"|"500ms"`)
		stages := rapid.IntRange(0, 2).Draw(t, "stages")
		if stages == 0 {
			work()
		}
		for range stages {
			text.WriteString("[[task.stage]]\n")
			work()
			set("use", "'none'|'db'|'db'\nkeep = true|'db'\nrepeat = 3|'db'\nparallel = 3")
		}
	}
	return text.String()
}

func follow(s *scenario.Scenario, a report.Advice) (*scenario.Scenario, error) {
	var settings []scenario.Setting
	for _, text := range a.Set {
		setting, err := scenario.ParseSetting(text)
		if err != nil {
			return nil, err
		}
		settings = append(settings, setting)
	}
	return s.With(settings...)
}

func TestFollowingAdviceNeverHarmsNeverGoesRoundAndIsNeverSilent(t *testing.T) {
	testenv.Slow(t)
	scenarios, followed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s, _, err := scenario.Read(strings.NewReader(randomScenario(t)), "random.toml")
		if err != nil {
			t.Fatal(err)
		}
		scenarios++
		visited := map[string]bool{}
		for now := advised(t, s); ; followed++ {
			checkExplained(t, s, now)
			settings := fmt.Sprint(now.Settings)
			if visited[settings] {
				t.Fatalf("the advice has gone round to %v", settings)
			}
			visited[settings] = true

			offers := slices.DeleteFunc(slices.Clone(now.Advice), func(a report.Advice) bool { return a.Set == nil })
			if len(offers) == 0 {
				return
			}
			taken := offers[rapid.IntRange(0, 11).Draw(t, "advice")%len(offers)]
			if s, err = follow(s, taken); err != nil {
				t.Fatal(err)
			}
			before := now
			now = advised(t, s)
			for _, goal := range cure.Stated(s, before.SLO) {
				if after := goal.Find(cure.Stated(s, now.SLO)); goal.Met && !after.Met {
					t.Fatalf("%q took %v to %v", taken.Text, goal.Check, after.Check)
				}
			}
			if worstExcess(s, now) > worstExcess(s, before) {
				t.Fatalf("%q made the worst target worse: %v, then %v", taken.Text, before.SLO.Checks, now.SLO.Checks)
			}
		}
	})
	if !t.Failed() && followed < scenarios/2 {
		t.Errorf("only %d pieces of advice were followed, which proves little", followed)
	}
}

func worstExcess(s *scenario.Scenario, r *report.Report) (worst float64) {
	for _, goal := range cure.Stated(s, r.SLO) {
		worst = max(worst, goal.Excess())
	}
	return worst
}

// checkExplained checks that each missed target has a line on its cause.
func checkExplained(t *rapid.T, s *scenario.Scenario, r *report.Report) {
	for _, goal := range cure.Stated(s, r.SLO) {
		why := goal.Diagnose(s, &r.Figures).Text
		says := func(a report.Advice) bool { return strings.HasPrefix(a.Text, why) }
		if goal.Missed() && (why == goal.String()+"." || !slices.ContainsFunc(r.Advice, says)) {
			t.Fatalf("%v is not explained by %v", goal.Check, r.Advice)
		}
	}
}
