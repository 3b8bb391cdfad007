package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// output is what the command prints, on one line. Its exit status may be 0 or 1.
func output(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("tuneloop", args...)
	out, err := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
		t.Fatalf("%v: %v", args, err)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func runReport(t *testing.T, file string, settings []string) (r report.Report) {
	t.Helper()
	args := []string{"run", file, "--clock", "virtual", "--json"}
	for _, setting := range settings {
		args = append(args, "--set", setting)
	}
	if err := json.Unmarshal([]byte(output(t, args...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// Each of these situations once got a confident wrong answer.
func TestHardCasesGetTheirRealCure(t *testing.T) {
	testenv.Slow(t)
	for _, tc := range []struct {
		name         string
		advice, tune string // what each must say
		cured        bool   // by following the advice to its end
	}{
		{"full-connection-pool", `waiting for an I/O slot.*io.concurrency=\d\d`, `meet the SLO.*as fast as before.*io.concurrency=\d\d$`, true},
		{"eager-shedding", `shed because of lag.*loop.shed_lag=(0s|\d00ms|1s)`, `meet the SLO.*loop.shed_lag=`, true},
		{"timeout-counts-queue", `pool.size=4.*pool.run_timeout does not`, `pool.timeout = 10s causes the miss`, false},
		{"worker-churn", `start afresh.*pool.(min_size|idle_timeout)=`, "", true},
		{"one-job", `batch would be over.*loop.yield=immediate`, `batch is .*over after.*loop.yield=immediate$`, true},
		{"four-at-once", `batch would be over after 1.0 s`, `(tasks_per_worker|pool.size)=4$`, true},
		{"long-jobs", `task.job.run=pool.*task.job.run=chunked`, `task.job.run=pool.*if it works through a list`, true},
		{"dear-hand-off", `^[^=]*pool.batch=`, `pool.batch=\d+$`, true},
		{"throttled", `machine.cpu_quota at`, `machine.cpu_quota = 0.5 causes`, false},
		{"spike", `would be refused.*loop.shed_lag=`, `turn away.*loop.shed_lag=`, true},
		{"heavy-route", `would be refused.*task.images.concurrency=`, `turn away.*task.images.concurrency=`, true},
		{"rare-task", `No request came to test export's p99`, `100% of export's requests take over 100 ms.*Each run lasts`, false},
		{"two-chunked-tasks", `^$`, "", true},
		{"quota-loop", `CPU quota`, "", false},
		{"saturated-loop", `loop has work for 1\d\d% of its time.*20 to db, not 10 to db.*cluster.processes=2$`, "", true},
		{"lock-order", `more slots only make it rarer\. $`, `^[^=]*ended in a deadlock[^=]*$`, false},
		{"n-plus-one", `50 calls, one after another.*repeat=1`, "", true},
		{"long-transaction", `order keeps its slot.*resource.db.size=.*keep=false`, "", true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join("testdata", "advice", tc.name+".toml")
			r := runReport(t, file, nil)
			var said string
			for _, a := range r.Advice {
				said += a.Text + " " + strings.Join(a.Set, " ")
			}
			if !regexp.MustCompile(tc.advice).MatchString(said) {
				t.Errorf("the advice is %q, want %s", said, tc.advice)
			}
			if r = followAdvice(t, file, r); r.SLO.Met != tc.cured {
				t.Errorf("at the end of the advice, the SLO is %v: %v", r.SLO, r.Advice)
			}
			if tc.tune == "" {
				return
			}
			answer := output(t, "tune", file)
			if !regexp.MustCompile(tc.tune).MatchString(answer) || strings.Contains(answer, "replicas would") {
				t.Errorf("tune says %q, want %s and no replicas", answer, tc.tune)
			}
		})
	}
}

// followAdvice takes the first setting offered, until the SLO is met or none is left.
func followAdvice(t *testing.T, file string, r report.Report) report.Report {
	t.Helper()
	var settings []string
	for range 10 {
		i := slices.IndexFunc(r.Advice, func(a report.Advice) bool { return a.Set != nil })
		if i < 0 || r.SLO.Met && len(r.SLO.Checks) > 0 {
			return r
		}
		settings = append(settings, r.Advice[i].Set...)
		r = runReport(t, file, settings)
	}
	t.Fatalf("the advice does not end: %v", settings)
	return r
}

func TestALongStringStaysOnItsWorker(t *testing.T) {
	testenv.Slow(t)
	answer := output(t, "tune", "testdata/advice/strings.toml", "--placement", "--set", "task.serialise.payload_kind=string")
	if !strings.Contains(answer, "meet the SLO") || strings.Contains(answer, "task.serialise.run") {
		t.Error(answer)
	}
}

func TestARunSaysWhatItCouldNotShow(t *testing.T) {
	for want, args := range map[string]string{
		"Requests can deadlock on db and redis":    "lock-order.toml --set resource.db.size=50",
		"No request came for export":               "absent-task.toml",
		"export comes every 60 min, and came once": "absent-task.toml --set task.export.every=1h",
		"^$": "lock-order.toml --set resource.db.size=50 --set task.a.concurrency=49",
	} {
		file, settings, _ := strings.Cut(strings.ReplaceAll(args, "--set ", ""), " ")
		notes := strings.Join(runReport(t, "testdata/advice/"+file, strings.Fields(settings)).Notes, " ")
		if !regexp.MustCompile(want).MatchString(notes) {
			t.Errorf("%s: the notes are %q, want %s", args, notes, want)
		}
	}
}

// p99 is flat until the connections run out, so a few seeds say nothing of the rest.
func TestAnAnswerAtAnEdgeHoldsOnFreshSeedsAndAtItsHeadroom(t *testing.T) {
	testenv.Slow(t)
	const file, seeds = "testdata/advice/connections-at-the-edge.toml", 100
	var list []string
	for seed := range seeds {
		list = append(list, strconv.Itoa(1000+seed))
	}
	for _, headroom := range []string{"1", "1.5"} {
		answer := strings.Fields(output(t, "tune", file, "--headroom", headroom))
		table := output(t, "compare", file, "--csv", "--set", answer[len(answer)-1], "--set", "load.scale="+headroom, "--vary", "seed="+strings.Join(list, ","))
		if met := strings.Count(table, ",true,"); met < seeds-seeds/50 {
			t.Errorf("at %s times the traffic, %s meets the SLO on %d seeds of %d", headroom, answer[len(answer)-1], met, seeds)
		}
	}
}

func TestTuneWeighsAProcessAgainstAWorkerAndCountsConnections(t *testing.T) {
	testenv.Slow(t)
	for scenario, want := range map[string]string{
		"testdata/advice/saturated-loop.toml": "2 replicas would, as processes on this one machine.*would be 20 to db, and are now 10 to db",
		"pool-sizing":                         `Another process would do in place of those workers \(cluster.processes=2\)`,
	} {
		if answer := output(t, "tune", scenario, "--set", "machine.cores=4", "--set", "pool.size=1"); !regexp.MustCompile(want).MatchString(answer) {
			t.Errorf("tune says %q, want %s", answer, want)
		}
	}
}

func TestReplicasAreCountedWithoutAStepThatSetsThem(t *testing.T) {
	testenv.Slow(t)
	answer := output(t, "tune", "testdata/advice/step-removes-processes.toml")
	if want := `2 replicas would.*out of the steps.*--set cluster.processes=2$`; !regexp.MustCompile(want).MatchString(answer) {
		t.Errorf("tune says %q, want %s", answer, want)
	}
}
