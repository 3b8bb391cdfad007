package advice

import (
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestAdviceForARealProcessSetsOnlyWhatActs(t *testing.T) {
	// The login stalls the loop, and the pages are short of connections.
	s, _, err := scenario.Read(strings.NewReader(`version = 1
		machine.cores = 4
		load = { rate = 50, duration = "20s" }
		resource = [{ name = "db", size = 2 }]
		task = [
			{ name = "login", share = 2, cpu = "80ms" },
			{ name = "page", share = 98, stage = [{ run = "io", wait = "38ms", use = "db" }] },
		]`), "real.toml")
	if err != nil {
		t.Fatal(err)
	}
	for acting, want := range map[string]string{"resource.db.size": "resource.db.size=", "priority.aging": ""} {
		a, err := Within(t.Context(), s, scenario.Reach{acting: "", scenario.PoolSize: "there is no pool"}, Options{})
		if err != nil || a == nil {
			t.Fatalf("with %s: %v, %v", acting, a, err)
		}
		if set := strings.TrimRight(strings.Join(a.Set, " "), "0123456789"); set != want || (a.After == nil) != (want == "") {
			t.Errorf("with %s it sets %q: %s", acting, a.Set, a.Text)
		}
		if !strings.Contains(a.Text, "With login on the worker pool") || !strings.HasSuffix(a.Text, noKnob) {
			t.Errorf("with %s it does not say what else would help: %s", acting, a.Text)
		}
	}
}

func TestALongerQueueIsOfferedOnlyIfItEndsTheMissesAndWithItsCost(t *testing.T) {
	for load, want := range map[string]string{
		`{ rate = 15, duration = "60s" }`:                                     "",
		`{ rate = 5, duration = "60s", arrivals = "burst", burst_size = 40 }`: "but latency p99 would rise from",
	} {
		s, _, err := scenario.Read(strings.NewReader(`version = 1
			machine.cores = 4
			pool = { size = 1, queue_limit = 10 }
			task = [{ name = "login", run = "pool", cpu = "90ms" }]
			load = `+load), "real.toml")
		if err != nil {
			t.Fatal(err)
		}
		a, err := Within(t.Context(), s, scenario.Reach{"pool.queue_limit": ""}, Options{})
		if err != nil || a == nil {
			t.Fatalf("with %s: %v, %v", load, a, err)
		}
		if (a.Set == nil) != (want == "") || !strings.Contains(a.Text, want) {
			t.Errorf("with %s it sets %q: %s", load, a.Set, a.Text)
		}
	}
}
