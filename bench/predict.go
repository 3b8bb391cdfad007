package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// reportRows is how many items the service's report works through. A user has to
// tell tuneloop this, too.
const reportRows = 15_000

// changes are the arguments of --set that turn a recorded setup into another.
func changes(path string, recorded, asked setup) (overrides []string, err error) {
	s, _, err := scenario.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if asked.connections != recorded.connections {
		if len(s.Resources) != 1 {
			return nil, fmt.Errorf("watch saved %d connection pools, and the service should have one", len(s.Resources))
		}
		overrides = append(overrides, fmt.Sprintf("resource.%s.size=%d", s.Resources[0].Name, asked.connections))
	}
	if asked.loginOnWorker {
		work, err := heaviestWork(s, "login", engine.Pool)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, work.Key("run")+"=pool", "pool.size=1")
	}
	if asked.reportInChunks {
		work, err := heaviestWork(s, "report", engine.Chunked)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, work.Key("run")+"=chunked", fmt.Sprint(work.Key("items"), "=", reportRows))
	}
	if asked.speedUp > 0 {
		overrides = append(overrides, fmt.Sprint("load.scale=", asked.speedUp))
	}
	return overrides, nil
}

// heaviestWork is the stage that a user would move, in the route with that word in
// its name.
func heaviestWork(s *scenario.Scenario, word string, to engine.Placement) (heaviest scenario.Work, err error) {
	var most time.Duration
	for work := range s.Work() {
		_, cpu, _ := work.Mean()
		if strings.Contains(work.Task.Name, word) && work.Movable.Has(to) && cpu > most {
			heaviest, most = work, cpu
		}
	}
	if most == 0 {
		err = fmt.Errorf("no route with %q in its name has work that can be moved to %q", word, to)
	}
	return heaviest, err
}

// tuneloop runs one of its commands on a scenario.
func (s *service) tuneloop(overrides []string, args ...string) ([]byte, error) {
	for _, override := range overrides {
		args = append(args, "--set", override)
	}
	return output(s.command(s.lab.ctx, s.lab.tuneloop, args...))
}

// predict runs the model.
func (s *service) predict(path string, overrides []string) (reading, stats.Verdict, error) {
	// A missed SLO fails the command, which still prints its report.
	out, failure := s.tuneloop(overrides, "run", path, "--clock", "virtual", "--json")
	var r report.Report
	if err := json.Unmarshal(out, &r); err != nil {
		return reading{}, stats.Verdict{}, errors.Join(failure, err)
	}
	of := func(d stats.Dist) percentiles { return percentiles{d.P50.Float(), d.P99.Float()} }
	return reading{lag: of(r.Lag), latency: of(r.Latency), health: of(r.Tasks["GET /health"].Latency)}, r.SLO, nil
}

// export gives the service the module that has the model's settings.
func (s *service) export(path string, overrides []string) error {
	_, err := s.tuneloop(overrides, "export", path, "--force", "--out", "tuning.mjs")
	return err
}
