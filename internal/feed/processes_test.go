package feed

import (
	"math"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
)

func TestAKilledProcessIsDownInEveryLaneUntilItIsTracedAgain(t *testing.T) {
	// Each pod's first report outlasts a probe, and a restart takes a second.
	settings := []string{"task.report.share=20", "liveness.restart=1s", "liveness.every=500ms"}
	traced, totals := playPreset(t, "../model/preset/liveness-spiral.toml", new(Tracer), settings...), playPreset(t, "../model/preset/liveness-spiral.toml", nil, settings...)
	for i, p := range traced.Snapshot.Processes {
		loop, kills := engine.Lane{Process: i}, float64(p.Restarts)
		down := secondsIn(traced, loop, engine.Killed)
		if kills < 2 || down <= kills-1 || down > kills+1e-6 {
			t.Errorf("process %d was killed %v times, and down for %v s", p.ID, kills, down)
		}
		if got := secondsIn(traced, loop, engine.Running, engine.Collecting); math.Abs(got-p.Busy.Seconds()) > 0.02 {
			t.Errorf("process %d ran for %v s, want %v", p.ID, got, p.Busy)
		}
		if got := secondsIn(totals, loop, engine.Killed); math.Abs(got-down) > Beat.Seconds() {
			t.Errorf("by the beats' totals, process %d was down for %v s, want %v", p.ID, got, down)
		}
	}
}

func TestEachMachineHasItsOwnFreezes(t *testing.T) {
	f := playPreset(t, "../model/preset/cluster-vs-pool.toml", new(Tracer), "cluster.machines=own", "machine.cpu_quota=0.5")
	for i, p := range f.Snapshot.Processes {
		frozen, want := secondsIn(f, engine.Lane{Kind: engine.LaneQuota, Process: i}, engine.Frozen), p.Own.Throttled.Seconds()
		if want == 0 || frozen < want-0.001 || frozen > 1.2*want {
			t.Errorf("process %d was frozen for %v s, and throttled for %v", p.ID, frozen, want)
		}
	}
}

func TestTheLagOfManyProcessesCoversTheWholeSpan(t *testing.T) {
	const processes = 32
	f := playPreset(t, "../model/preset/cluster-vs-pool.toml", nil, "cluster.processes=32", "cluster.machines=own")
	for band, got := range f.Latest.Shape {
		want := 0.0
		for id := 1; id <= processes; id++ {
			want += f.Focus(id).Latest.Shape[band] / processes
		}
		if math.Abs(got-want) > 1e-4 {
			t.Errorf("band %d has %v of the time, and the processes' own have %v", band, got, want)
		}
	}
}
