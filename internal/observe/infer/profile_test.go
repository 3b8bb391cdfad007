package infer

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

func profiled() Options {
	return Options{Profile: &Profile{Pools: []engine.Resource{{Name: "pg", Size: 2}}, Threads: 4, Machine: report.Machine{Cores: 2}}}
}

// pages are 20 requests that query for 5 ms. The first seemed to take 50 ms more.
func pages(t *testing.T, took time.Duration) *Log {
	log := new(Log)
	for i := range 20 {
		query := Step{Activity: Activity{Kind: Query, Target: "pg"}, Took: 5 * ms}
		if i == 0 {
			query.Took, query.Unsure = 55*ms, 53*ms
		}
		steps := []Step{{Took: ms}, query, {Activity: Activity{Kind: Driver, Target: "pg"}, Took: ms}, {Took: 3 * ms}}
		add(t, log, Request{Route: "GET /page", Start: at(time.Duration(i) * time.Second), Duration: took, Steps: steps})
	}
	return log
}

func TestAProfileIsSavedWithoutItsLag(t *testing.T) {
	log := pages(t, 10*ms)
	add(t, log, Request{Route: Background, Start: at(1500 * ms), Duration: 200 * ms, Steps: []Step{{Took: 200 * ms}}})
	m, path := model(t, log, profiled()), filepath.Join(t.TempDir(), "saved.toml")
	if m.Caveat != "" || m.Requests != 20 || m.Fit.Model.Max.Duration() > 11*ms {
		t.Errorf("%d requests have the fit %+v: %s", m.Requests, m.Fit, m.Caveat)
	}
	if err := m.Save(path, false); err != nil {
		t.Fatal(err)
	}
	if rows := read(t, TracePath(path)); strings.Count(rows, "before=1 pg=0/5 pg_reply=1 after=3\n") != 20 {
		t.Errorf("the trace is\n%s", rows)
	}
	s, warnings, err := scenario.Reader{Survey: new(trace.Cache).Survey}.ReadFile(path)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	if page, timer := s.Tasks[0], s.Tasks[1]; page.Share != 20 || timer.Share != 1 || !timer.Background {
		t.Errorf("the tasks are %+v", s.Tasks)
	}
}

func TestARouteOrALagThatTheModelMissesIsACaveat(t *testing.T) {
	log := pages(t, 10*ms)
	for i := range 10 {
		add(t, log, Request{Route: "GET /rare", Start: at(time.Duration(i)*time.Second + 500*ms), Duration: 9 * ms, Steps: []Step{{Took: ms}}})
	}
	options := profiled()
	options.Lag = func(yield func(time.Time, time.Duration) bool) { yield(at(time.Second), 80*ms) }
	caveat := model(t, log, options).Caveat
	for _, want := range []string{"its lag at p99 is", "its p50 for GET /rare is 1 ms"} {
		if !strings.Contains(caveat, want) {
			t.Errorf("no %q in %q", want, caveat)
		}
	}
}
