package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// maxCallRows is how many kinds of call are counted, of all tasks together.
const maxCallRows = 1500

// A callTable is what the units of each task have waited for. One that was only timed counts as the one like it.
type callTable struct {
	rows  map[callKey]*callRow
	units [taskCount]int
}

type callKey struct {
	task    int
	name    string
	variant int
	place   *timeline.Place // if the variant does not tell it from others
}

type callRow struct {
	stats.CallTally
	place   *timeline.Place
	sources *sources
}

func newCallTable() *callTable { return &callTable{rows: map[callKey]*callRow{}} }

func (t *callTable) add(unit *timeline.Unit, from *sources) {
	t.units[unit.Task]++
	var busyUntil time.Duration
	for i, call := range unit.Calls {
		place := call.Place
		key := callKey{task: unit.Task, name: place.Name, variant: place.Variant}
		if place.Variant == 0 {
			key.place = place
		}
		row := t.rows[key]
		if row == nil && len(t.rows) == maxCallRows {
			continue
		} else if row == nil {
			row = new(callRow)
			t.rows[key] = row
		}
		if row.place == nil || len(row.place.Frames) == 0 {
			row.place, row.sources = place, from
		}
		isAlone := call.From >= busyUntil && (i+1 == len(unit.Calls) || unit.Calls[i+1].From >= call.To)
		busyUntil = max(busyUntil, call.To)
		row.Add(stats.CallSample{Resource: call.Resource, Queued: call.Queued, Waited: call.Waited, NewConnection: call.NewConnection, Alone: isAlone})
		if call.Behind != nil {
			row.NoteBehind(call.Behind.Name, call.Queued)
		}
	}
}

// byTask has each task's calls, with the most time first. Those that nothing tells apart are one.
func (t *callTable) byTask(names []string) map[string][]stats.Call {
	type identity struct {
		task, name string
		variant    int
		site       report.Function
	}
	merged, statements, units := map[identity]*stats.CallTally{}, map[identity]string{}, map[string]int{}
	for task, name := range names {
		units[name] += t.units[task]
	}
	for key, row := range t.rows {
		id := identity{names[key.task], key.name, key.variant, row.sources.siteOf(row.place)}
		if merged[id] == nil {
			merged[id], statements[id] = new(stats.CallTally), row.place.Statement
		}
		merged[id].Merge(&row.CallTally)
	}
	calls := map[string][]stats.Call{}
	for id, tally := range merged {
		call := tally.Call(id.name, units[id.task])
		call.Function, call.File, call.Line = id.site.Name, id.site.File, id.site.Line
		call.Statement, call.Variant = statements[id], id.variant
		calls[id.task] = append(calls[id.task], call)
	}
	for _, list := range calls {
		slices.SortFunc(list, func(a, b stats.Call) int { return cmp.Or(stats.CompareCalls(a, b), a.Variant-b.Variant) })
	}
	return calls
}
