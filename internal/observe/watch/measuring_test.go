//go:build linux

package watch

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// A measurement is a finished run of a program that has its own client.
type measurement struct {
	subject
	*report.Report
	env []string
}

// onEachNode runs a program in testdata to its end, on each Node whose hooks the probe can use.
func onEachNode(t *testing.T, program string, test func(*testing.T, measurement)) {
	testenv.EachNode(t, func(t *testing.T, env []string) {
		if strings.Contains(t.Name(), "/v22.13.") {
			return
		}
		t.Parallel()
		s := startWith(t, Options{}, env, "node "+program)
		s.ends(0)
		test(t, measurement{s, s.Report(), env})
	})
}

// agrees checks a route's latency against what the client printed. That also has the client's own waits for a core.
func (m measurement) agrees(path string) {
	var client map[string]struct{ Mean, P99 float64 }
	check.Must(m.t, json.Unmarshal([]byte(m.says(`client (.*)`)), &client))
	isNear := func(got stats.Millis, want float64) bool { return 0.7*want <= got.Float() && got.Float() <= 1.1*want }
	if got, want := m.Tasks["GET "+path].Latency, client[path]; !isNear(got.Mean, want.Mean) || !isNear(got.P99, want.P99) {
		m.t.Errorf("%s has a mean of %v and a p99 of %v, and its client %+v", path, got.Mean, got.P99, want)
	}
}

// predicted is the report of the saved scenario, with a setting.
func (m measurement) predicted(key, value string) *report.Report {
	s, rows, err := m.Predict()
	check.Must(m.t, err)
	s, err = s.With(scenario.Setting{Key: key, Value: value})
	check.Must(m.t, err)
	rep, err := runner.Run(m.t.Context(), s, runner.Options{Clock: runner.Virtual, Trace: rows})
	check.Must(m.t, err)
	return rep
}

func TestAnIdleServerIsIdle(t *testing.T) {
	onEachNode(t, "measuring/idle.cjs", func(t *testing.T, m measurement) {
		saved, _, _ := m.saved()
		work := m.predicted("load.scale", "1").LoopUtilization
		if m.LoopUtilization > 0.15 || work > 0.03 {
			t.Errorf("the loop is %v busy, and %v in a model with the tasks %v", m.LoopUtilization, work, saved.TaskNames())
		}
	})
}

func TestTheApplicationReadsItsOwnLoadTruly(t *testing.T) {
	onEachNode(t, "measuring/reads-its-load.cjs", func(t *testing.T, m measurement) {
		if asleep, busy := m.number("asleep for"), m.number("busy for"); asleep < 880 || busy < 480 || busy > 650 {
			t.Errorf("it slept for %d ms of 1000, and was then busy for %d of 500", asleep, busy)
		}
	})
}

func TestLatencyHasTheWaitInTheSocket(t *testing.T) {
	onEachNode(t, "measuring/wait-in-socket.cjs", func(_ *testing.T, m measurement) { m.agrees("/health") })
}

func TestLatencyHasTheWaitToBeAccepted(t *testing.T) {
	onEachNode(t, "measuring/new-connections.cjs", func(t *testing.T, m measurement) {
		m.agrees("/work")
		saved, _, _ := m.saved()
		check.Equal(t, "its connections", saved.Task("GET /work").Connection, scenario.NewConnection)
	})
}

func TestARequestThatIsHungUpOnKeepsItsRouteAndItsWork(t *testing.T) {
	onEachNode(t, "measuring/hang-up.cjs", func(t *testing.T, m measurement) {
		check.Equal(t, "completed", m.Tasks["GET /report"].Requests.Completed, 0)
		check.Equal(t, "the longest stall", m.Stalls[0].Task, "GET /report")
		saved, _, _ := m.saved()
		if work := stage(t, saved.Task("GET /report"), "after").CPU; work < 20*ms { // it spins by the clock, also while it has no core
			t.Errorf("its saved work is %v", work)
		}
	})
}

func TestAwaitsCostWhatTheyDoWithoutTheProbe(t *testing.T) {
	onEachNode(t, "measuring/many-awaits.cjs", func(t *testing.T, m measurement) {
		const alone = `const sum = async () => { for (let i = 0; i < 1e6; i++) await i };
			sum().then(sum).then(sum).then(sum).then(() => console.log(process.cpuUsage().user / 4))`
		cmd := exec.Command("env", "node", "-e", alone)
		cmd.Env = m.env
		out, err := cmd.Output()
		check.Must(t, err)
		bare, err := time.ParseDuration(strings.TrimSpace(string(out)) + "us")
		check.Must(t, err)
		if got := m.Tasks["GET /sum"].CPU.Duration(); got > 2*bare {
			t.Errorf("a million awaits take %v, and %v without the probe", got, bare)
		}
	})
}

func TestRequestsThatTimedOutInAQueueAreSavedWithTheirWork(t *testing.T) {
	onEachNode(t, "measuring/pool-timeouts.cjs", func(t *testing.T, m measurement) {
		missed := func(size string) float64 {
			counts := m.predicted("resource.pg.size", size).Requests
			return float64(counts.Missed()) / float64(counts.Offered)
		}
		if six, fourteen := missed("6"), missed("14"); six < 0.1 || fourteen > 0 {
			t.Errorf("%v would miss with 6 connections, and %v with 14", six, fourteen)
		}
		check.Contains(t, m.Text(), "timed out waiting for pg")
	})
}

func TestAStreamedBodyIsSavedInPieces(t *testing.T) {
	onEachNode(t, "measuring/streamed-upload.cjs", func(t *testing.T, m measurement) {
		model := m.predicted("load.scale", "1")
		if whole := model.Tasks["POST /upload"].CPU; model.Lag.P99 > whole/3 {
			t.Errorf("an upload takes %v of the model's loop, whose lag p99 is %v", whole, model.Lag.P99)
		}
	})
}

// The oldest Node follows no callback, as any does once the probe's budget is spent.
func TestAWaitInTheSocketCountsThoughTheBlockWasNotFollowed(t *testing.T) {
	testenv.EachNode(t, func(t *testing.T, env []string) {
		t.Parallel()
		s := startWith(t, Options{}, env, "node measuring/block-after-a-reply.cjs")
		s.ends(0)
		measurement{s, s.Report(), env}.agrees("/health")
	})
}
