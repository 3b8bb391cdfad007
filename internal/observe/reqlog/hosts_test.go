package reqlog

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

func TestHostsAreToldApart(t *testing.T) {
	for name, differ := range map[string]bool{
		"web 1%d": false, "127.0.0.%d:3000": false, "10.0.0.7:300%d": false, "[::1]:300%d": false, "unix:/run/%d.sock": false,
		"%d|shop": false, "node[1%d]:": false, "(shop/1%d):": false, "0a1b2c3d-0000-4000-8000-00000000000%d web 7": false,
		"web-%d 1": true, "10.0.0.%d:3000": true, "http://10.0.0.%d:80": true, "web.%d": true, "app[web.%d]:": true, "pod/web-%d/app": true,
	} {
		if one, two := hostOf(fmt.Sprintf(name, 1)), hostOf(fmt.Sprintf(name, 2)); (one != two) != differ {
			t.Errorf("%s gives the hosts %q and %q; should differ: %v", name, one, two, differ)
		}
	}
}

func saved(t *testing.T, text string) *scenario.Scenario {
	_, m := load(t, text, Auto)
	path := filepath.Join(t.TempDir(), "saved.toml")
	if err := m.Save(path, false); err != nil {
		t.Fatal(err)
	}
	s, warnings, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(path)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return s
}

func TestPodsHaveTheirOwnMachines(t *testing.T) {
	const line = `{"time":{epoch},"method":"GET","url":"{url}","duration_ms":{ms},"pid":1,"hostname":"web-%d"}`
	s := saved(t, lay(fmt.Sprintf(line, 1))+lay(fmt.Sprintf(line, 2)))
	if want := (engine.ClusterSettings{Processes: 2, Machines: engine.OwnMachines}); s.Cluster != want {
		t.Errorf("got %+v, want %+v", s.Cluster, want)
	}
}

// GET /report holds each of four upstreams' loops for 60 ms.
func TestUpstreamsAreReplayedAsACluster(t *testing.T) {
	s := saved(t, sample(t, "real/nginx-replicas.log.gz"))
	rep, err := runner.Run(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	if lag := rep.Lag.P99.Float(); len(rep.Processes) != 4 || s.MachineCount() != 1 || rep.Requests.Completed != 1484 || lag < 50 || lag > 75 {
		t.Errorf("want 1484 requests on 4 processes of one machine, and a lag p99 of about 60 ms:\n%s", rep.Text())
	}
}
