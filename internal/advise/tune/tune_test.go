package tune

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const service = `version = 1
machine.cores = 8
pool.size = 1
load = { rate = 40, duration = "10s", drain = "2s" }
task = [{ name = "job", run = "pool", cpu = "60ms" }, { name = "report", run = "chunked", cpu = "100ms", share = 0 }]
`

func read(t testing.TB, text, settings string) *scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Read(strings.NewReader(text), "test.toml", strings.Fields(settings)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func tuned(t testing.TB, s *scenario.Scenario, options Options) *Result {
	t.Helper()
	options.Threads = max(options.Threads, 2)
	result, err := Tune(context.Background(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// meets runs s with some settings, as a user would check an answer.
func meets(t testing.TB, s *scenario.Scenario, format string, args ...any) bool {
	t.Helper()
	for _, text := range strings.Fields(fmt.Sprintf(format, args...)) {
		setting, err := scenario.ParseSetting(text)
		if err == nil {
			s, err = s.With(setting)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := runner.Run(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	return r.SLO.Met
}

func only(keys ...string) Options { return Options{Only: keys} }

var moving = Options{Placement: true}

func TestTheAnswerIsRepeatableConfirmedAndLeavesTheTrafficAlone(t *testing.T) {
	s := read(t, service, "slo.lag_p99=20ms slo.latency_p99=500ms task.report.share=0.05 loop.chunk_size=1000")
	var texts [2]bytes.Buffer
	var result *Result
	for i := range texts {
		result = tuned(t, s, Options{Threads: 2 + i})
		if err := report.WriteJSON(&texts[i], result); err != nil {
			t.Fatal(err)
		}
	}
	if texts[0].String() != texts[1].String() {
		t.Error("two searches differ")
	}
	if !result.Met || result.Replicas != 1 || result.Before.SLO.Met || len(result.Confirmed) < confirmSeeds {
		t.Fatal(result.Text())
	}
	for _, change := range s.Diff(result.Tuned) {
		if !slices.Contains(Keys(s), change.Key) {
			t.Errorf("it changed %v", change)
		}
	}
	for _, seed := range result.Confirmed {
		if !meets(t, result.Tuned, "seed=%d", seed) {
			t.Errorf("it fails on seed %d", seed)
		}
	}
}

func TestAnAnswerThatWasLuckIsRefuted(t *testing.T) {
	testenv.Slow(t)
	// Find a first seed from which three workers pass four times, and then fail.
	s := read(t, service, "slo.latency_p99=300ms")
	first, run := 0, 0
	for seed := 1; first == 0; seed++ {
		if seed > 200 {
			t.Fatal("three workers are not on the edge of this SLO")
		}
		switch {
		case meets(t, s, "pool.size=3 seed=%d", seed):
			run++
		case run >= searchSeeds:
			first = seed - searchSeeds
		default:
			run = 0
		}
	}
	s.Seed = first
	result := tuned(t, s, only("pool.size"))
	if result.Settings["pool.size"] != int64(4) || slices.Min(result.Confirmed) < first+searchSeeds+confirmSeeds {
		t.Errorf("from seed %d, confirmed on %v:\n%s", first, result.Confirmed, result.Text())
	}

	s.Pool.Size = 3
	if text := tuned(t, s, only("pool.size")).Remarks()[0]; !strings.Contains(text, fmt.Sprint("but on seed ", first+searchSeeds)) {
		t.Errorf("it does not say why settings that met the SLO must change: %s", text)
	}

	result = tuned(t, s, only("pool.batch"))
	if result.Met || result.After.SLO.Met || meets(t, result.Tuned, "") || result.Rows()[0][2] != fmt.Sprint("nearest, seed ", first+searchSeeds) {
		t.Errorf("the nearest miss is not shown missing:\n%s", result.Text())
	}
}

func TestHeadroomHoldsOnFreshSeedsAndNoFurther(t *testing.T) {
	result := tuned(t, read(t, service, "slo.latency_p99=200ms"), Options{})
	h := result.Headroom
	if h.Factor <= 1 || len(h.Confirmed) != headroomSeeds || slices.Min(h.Confirmed) <= slices.Max(result.Confirmed) {
		t.Fatalf("headroom = %+v, after seeds %v", h, result.Confirmed)
	}
	for _, seed := range h.Confirmed {
		if !meets(t, result.Tuned, "load.rate=%v seed=%d", h.Rate, seed) || meets(t, result.Tuned, "load.rate=%v seed=%d", 1.5*h.Rate, seed) {
			t.Errorf("headroom = %+v, but not on seed %d", h, seed)
		}
	}
}

func TestStepsDoNotOverrideTheAnswer(t *testing.T) {
	s := read(t, service+`step = [{ at = "1s", set = { "pool.size" = 1, "load.rate" = 70 } }, { at = "2s", set = { "pool.size" = 2 } }]`, "slo.latency_p99=500ms")
	result := tuned(t, s, Options{})
	if !result.Met || result.Tuned.Pool.Size < 5 || !meets(t, result.Tuned, "") || !slices.Equal(result.Unscripted, []string{"pool.size"}) {
		t.Error(result.Text())
	}
	if got := result.Tuned.Steps; len(got) != 1 || fmt.Sprint(got[0].Set) != "[load.rate=70]" || len(s.Steps[0].Set) != 2 {
		t.Errorf("steps = %v, from %v", got, s.Steps)
	}
}

func TestChunkTimeIsSearchedWhenItSetsTheChunks(t *testing.T) {
	result := tuned(t, read(t, service, "task.job.share=0 task.report.share=1 load.rate=2 loop.chunk_time=100ms slo.lag_p99=30ms"), Options{})
	if !result.Met || len(result.Changes) == 0 || result.Changes[0].Key != "loop.chunk_time" {
		t.Error(result.Text())
	}
}

func TestANarrowSearchClaimsNoMoreThanItTried(t *testing.T) {
	s := read(t, service, "slo.latency_p99=500ms")
	result := tuned(t, s, only(" Pool.Batch"))
	if result.Met || !strings.HasPrefix(result.Verdict(), "Changing only pool.batch, no") || !meets(t, s, "%s", strings.Join(result.Wider, " ")) {
		t.Error(result.Text())
	}
	if _, err := Tune(t.Context(), s, only("load.rate")); err == nil || !strings.Contains(err.Error(), "pool.size") {
		t.Errorf("err = %v", err)
	}
}

func TestCandidatesAreSettingsAndNotRuns(t *testing.T) {
	// Its own one worker, then two, then three.
	result := tuned(t, read(t, service, "slo.latency_p99=2s"), only("pool.size"))
	if result.Candidates != 3 || result.Runs < 1+searchSeeds+confirmSeeds {
		t.Error(result.Text())
	}
}

func TestWithoutAnSLOItSaysHowToAddOne(t *testing.T) {
	if _, err := Tune(t.Context(), read(t, service, ""), Options{}); err == nil || !strings.Contains(err.Error(), "[slo]") {
		t.Errorf("err = %v", err)
	}
}

func TestNeitherAGrowingQueueNorSheddingPasses(t *testing.T) {
	testenv.Slow(t)
	// 2.4 workers' worth: two would meet each of these SLOs for the length of the run.
	for _, settings := range []string{
		"slo.latency_p99=1m load.drain=1m pool.queue_limit=10000",
		"slo.lag_p99=50ms pool.queue_limit=5",
	} {
		if result := tuned(t, read(t, service, settings), Options{}); result.Settings["pool.size"] != int64(3) {
			t.Errorf("%s:\n%s", settings, result.Text())
		}
	}
	if !growing([]int{0, 1, 2, 3, 5, 6, 8, 9}) || growing([]int{0, 9, 2, 3, 0, 0, 9, 12}) {
		t.Error("growing cannot tell a climb from a burst")
	}
}

func TestTooMuchForOneMachineCountsReplicas(t *testing.T) {
	result := tuned(t, read(t, service, "load.rate=100 task.job.cpu=200ms slo.latency_p99=3s"), Options{})
	if result.Met || result.Replicas != 3 || !result.After.SLO.Met || !strings.Contains(result.Reason, "cores of work") {
		t.Error(result.Text())
	}
}

func TestItSaysWhenMovingATaskSavesReplicas(t *testing.T) {
	testenv.Slow(t)
	result := tuned(t, read(t, service, "load.rate=50 task.job.cpu=200ms task.job.run=inline slo.latency_p99=1s"), Options{})
	if result.Replicas < 10 || result.PlacementReplicas != 2 || !slices.Contains(result.Placement, "task.job.run=pool") {
		t.Error(result.Text())
	}
}

func TestReplicasDoNotPassByMissingARareSlowTask(t *testing.T) {
	testenv.Slow(t)
	// Stalls take 20% of the time, so lag p99 needs over 20 replicas, and one replica's
	// own run would mostly have none.
	s := read(t, service, "task.job.run=inline task.job.cpu=1ms task.report.run=inline task.report.cpu=2s task.report.share=0.0025 slo.lag_p99=50ms")
	if result := tuned(t, s, Options{}); result.Met || result.Replicas > 0 && result.Replicas <= 20 || result.Placement == nil {
		t.Error(result.Text())
	}
}

func TestATraceIsSharedAmongReplicas(t *testing.T) {
	rows := "at_ms,task,cpu_ms\n"
	for i := range 300 {
		rows += fmt.Sprintf("%d,job,30\n", 20*i)
	}
	s := read(t, service, "machine.cores=1 slo.latency_p99=100ms")
	s.Load.Trace = filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(s.Load.Trace, []byte(rows), 0o644); err != nil {
		t.Fatal(err)
	}
	if result := tuned(t, s, Options{}); result.Replicas != 2 || result.After.Requests.Completed != 300 {
		t.Error(result.Text())
	}
}

func TestATaskSlowerThanItsSLOIsHopeless(t *testing.T) {
	testenv.Slow(t)
	for settings, reason := range map[string]string{
		"slo.latency_p99=50ms":                     "100% of requests (mostly job) take over 50 ms",
		"task.job.slo_p99=70ms task.job.wait=20ms": "100% of job's requests take over 70 ms",
		"slo.lag_p99=0.1ms":                        "Even an idle loop has a lag p99 of 1.1 ms",
		"task.job.run=inline slo.lag_p99=2ms":      "Even with 13 replicas, lag_p99",
	} {
		result := tuned(t, read(t, service, settings), Options{})
		if result.Met || result.Replicas != 0 || !strings.Contains(result.Reason, reason) || result.Runs > 600 {
			t.Error(result.Text())
		}
	}
}

func TestTasksMoveOnlyWhenAllowed(t *testing.T) {
	testenv.Slow(t)
	s := read(t, service, "task.job.run=inline task.job.items=500 load.rate=5 slo.lag_p99=20ms")
	if result := tuned(t, s, Options{}); result.Met || !slices.Contains(result.Placement, "task.job.run=chunked") || result.Tuned.Tasks[0].Run != s.Tasks[0].Run {
		t.Error(result.Text())
	}
	if result := tuned(t, s, moving); !result.Met || result.Settings["task.job.run"] != "chunked" {
		t.Error(result.Text())
	}
	s = read(t, service, "task.job.run=inline slo.lag_p99=20ms slo.latency_p99=1s")
	if result := tuned(t, s, moving); !result.Met || result.Settings["task.job.run"] != "pool" || result.Settings["pool.size"] != int64(3) {
		t.Error(result.Text())
	}
}

func TestARareTaskThatBlocksIsMoved(t *testing.T) {
	testenv.Slow(t)
	// It is a sliver of the requests, and many tasks are busier.
	text := "version = 1\nmachine.cores = 4\nload = { rate = 200, duration = '20s' }\nslo.lag_p99 = '50ms'\n"
	for i := range 9 {
		text += fmt.Sprintf("[[task]]\nname = 'page%d'\ncpu = '1ms'\nshare = 100\n", i)
	}
	result := tuned(t, read(t, text+"[[task]]\nname = 'rare'\ncpu = '300ms'\n", ""), moving)
	if !result.Met || result.Settings["task.rare.run"] != "pool" {
		t.Error(result.Text())
	}
}

func TestItStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_, err := Tune(ctx, read(t, service, "slo.latency_p99=50ms"), Options{Progress: func(Progress) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestANearestMissHasNoChangeWithoutEffect(t *testing.T) {
	s := read(t, `version = 1
machine.cores = 2
slo.lag_p99 = "5ms"
load = { rate = 10, duration = "2s" }
task = [{ name = "list", run = "chunked", cpu = "100ms", items = 200 }, { name = "block", run = "inline", cpu = "30ms" }]
`, "")
	l, err := newTuner(t.Context(), s, only(scenario.ChunkSize, "loop.chunk_time"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	// A climb gets here if it turns the size for one goal or seed, and the time for another.
	bySize, byTime := scenario.Setting{Key: scenario.ChunkSize, Value: "50"}, scenario.Setting{Key: "loop.chunk_time", Value: "200us"}
	nearest := l.solve(s, l.full, l.scope, bySize, byTime)
	if nearest.passed || !slices.Equal(nearest.changes, []scenario.Setting{byTime}) {
		t.Errorf("the nearest settings are %v, and passed is %v; want only %v, and a miss", nearest.changes, nearest.passed, byTime)
	}
}

func shop(b *testing.B) *scenario.Scenario {
	text, err := os.ReadFile("../../../config.toml")
	if err != nil {
		b.Fatal(err)
	}
	return read(b, string(text), "machine.cores=2")
}

// On two cores this should take under 3 s.
func BenchmarkTuneDefault(b *testing.B) {
	s := shop(b)
	for b.Loop() {
		tuned(b, s, Options{})
	}
}

// Each setting gets a whole run: 30 s at 100 requests a second. Two cores should
// try 500 a second or more.
func BenchmarkTrySettings(b *testing.B) {
	s := shop(b)
	l, err := newLab(context.Background(), s, nil, 2)
	if err != nil {
		b.Fatal(err)
	}
	defer l.close()
	var settings []*scenario.Scenario
	for _, size := range s.Ladder(scenario.ChunkSize, false) {
		settings = append(settings, read(b, string(s.Encode(".", scenario.Comments{})), "pool.size=2 loop.chunk_size="+size))
	}
	settings = settings[:4]
	for b.Loop() {
		l.Each(len(settings), func(i int) { l.judge(settings[i], l.full, s.Seed, toTheEnd) })
	}
	b.ReportMetric(float64(l.runs.Load())/b.Elapsed().Seconds(), "settings/s")
}
