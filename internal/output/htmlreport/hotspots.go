package htmlreport

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// How many of one run's a page has.
const (
	maxStalls       = 10
	maxHotspots     = 30
	hotspotsPerTask = 5
)

// culprits are the tables of what held the loop, which are empty unless a run was profiled.
func culprits(runs []Run) (stalls, hotspots table) {
	stalls, hotspots = joinRuns(runs, stallRows), joinRuns(runs, hotspotRows)
	stalls.Left += 3
	hotspots.Left += 2
	return stalls, hotspots
}

func stallRows(rep *report.Report) (rows [][]string) {
	for _, s := range rep.Stalls[:min(len(rep.Stalls), maxStalls)] {
		rows = append(rows, slices.Concat([]string{format.Clock(s.At.Duration())}, hotspotCells(s.Hotspot), []string{s.Lag.String()}))
	}
	return headed(rows, "at", "route", "function", "called from", "self", "lag")
}

func hotspotRows(rep *report.Report) (rows [][]string) {
	for _, h := range report.ByTask(report.TopHotspots(rep.Hotspots, hotspotsPerTask, maxHotspots)) {
		rows = append(rows, hotspotCells(h))
	}
	return headed(rows, "route", "function", "called from", "self")
}

func hotspotCells(h report.Hotspot) []string {
	return []string{h.Route(), h.Label(), h.Caller.Label(), h.Self.String()}
}

func headed(rows [][]string, header ...string) [][]string {
	if rows == nil {
		return nil
	}
	return slices.Insert(rows, 0, header)
}
