package compare

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// recordedNotes say how runs differ when some are recordings, whose requests compare
// did not choose.
func recordedNotes(runs []Run) (notes []string) {
	differIn := func(trait func(*report.Report) bool) bool {
		return slices.ContainsFunc(runs, func(run Run) bool { return trait(run.Report) != trait(runs[0].Report) })
	}
	watched := func(r *report.Report) bool { return r.Clock == feed.Watch }
	if slices.ContainsFunc(runs, func(run Run) bool { return watched(run.Report) }) {
		notes = append(notes, "A watched server's clients also waited in their sockets, for as long as the lag. Its latency has that wait, unless an earlier release recorded it without --profile.")
	}
	if differIn(watched) {
		notes = append(notes, "Some of these runs are of a real process, and some of the model.")
	} else if differIn(func(r *report.Report) bool { return r.Clock == string(runner.Virtual) }) {
		notes = append(notes, "These runs are on different clocks.")
	}
	if least, most := extremes(runs, func(r *report.Report) int { return r.Requests.Offered }); most-least > most/10 {
		notes = append(notes, fmt.Sprintf("The runs had from %d to %d requests, so their traffic was not the same.", least, most))
	}
	if least, most := extremes(runs, func(r *report.Report) stats.Millis { return r.Duration }); most-least > most/4 {
		notes = append(notes, fmt.Sprintf("The runs lasted from %v to %v. Idle time lowers the lag and done/s.", least, most))
	}
	return notes
}

func extremes[T int | stats.Millis](runs []Run, figure func(*report.Report) T) (least, most T) {
	figures := make([]T, len(runs))
	for i, run := range runs {
		figures[i] = figure(run.Report)
	}
	return slices.Min(figures), slices.Max(figures)
}

// TaskRows has each task's latency and each resource's wait in every run, with a
// header. It is nil unless a run is a recording.
func (c *Comparison) TaskRows() [][]string {
	if !c.recorded {
		return nil
	}
	header := []string{"p50 / p99"}
	tasks, resources := map[string]stats.Group{}, map[string]stats.Resource{}
	for _, run := range c.Runs {
		header = append(header, run.Label)
		maps.Copy(tasks, run.Report.Tasks)
		maps.Copy(resources, run.Report.Resources)
	}
	rows := [][]string{header}
	add := func(name string, figures func(*report.Report) (d stats.Dist, known bool)) {
		row := []string{name}
		for _, run := range c.Runs {
			cell := format.None
			if d, known := figures(run.Report); known {
				cell = fmt.Sprintf("%v / %6v", d.P50, d.P99)
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		add(name, func(r *report.Report) (stats.Dist, bool) {
			return r.Tasks[name].Latency, r.Tasks[name].Requests.Completed > 0
		})
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		add("waiting for "+name, func(r *report.Report) (stats.Dist, bool) {
			resource, known := r.Resources[name]
			return resource.Wait, known
		})
	}
	if len(rows) == 1 {
		return nil
	}
	return rows
}
