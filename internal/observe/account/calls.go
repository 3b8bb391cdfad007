package account

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/diagnose"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// maxCallRows is how many kinds of call are counted, of all tasks together.
const maxCallRows = 1500

// A callTable is what the units of each task have waited for. One that was only timed counts as the one like it.
type callTable struct {
	rows  map[callKey]*callRow
	units map[int]int // by task
	// These are how long calls were queued behind others: on a connection, and for libuv's threads.
	connectionDelays, threadDelays callDelays
}

// A callAhead is one that others were queued behind. It may be no unit's.
type callAhead struct {
	place *timeline.Place
	from  *sources
}

type callDelays map[callAhead]time.Duration

func (d callDelays) merge(other callDelays) {
	for ahead, delay := range other {
		d[ahead] += delay
	}
}

func (d callDelays) bySite() map[diagnose.CallAhead]time.Duration {
	all := map[diagnose.CallAhead]time.Duration{}
	for ahead, delay := range d {
		site, _ := ahead.from.siteOf(ahead.place)
		all[diagnose.CallAhead{Call: ahead.place.Name, Site: site}] += delay
	}
	return all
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
	class   diagnose.Class

	units, count  int
	inTransaction int // of those calls
	delayed       int // likewise, the ones that queued
	unanswered    int
	parsing       time.Duration
	elapsed       time.Duration
	holding       map[string]time.Duration
	// These are of the latest unit to make the call.
	unit  uint64
	until time.Duration
}

func newCallTable() *callTable {
	return &callTable{rows: map[callKey]*callRow{}, units: map[int]int{}, connectionDelays: callDelays{}, threadDelays: callDelays{}}
}

// row is nil if there are too many.
func (t *callTable) row(key callKey) *callRow {
	if t.rows[key] == nil && len(t.rows) < maxCallRows {
		t.rows[key] = &callRow{holding: map[string]time.Duration{}}
	}
	return t.rows[key]
}

func (t *callTable) add(unit *timeline.Unit, from *sources) {
	t.units[unit.Task]++
	var busyUntil time.Duration
	for i, call := range unit.Calls {
		place := call.Place
		key := callKey{task: unit.Task, name: place.Name, variant: place.Variant}
		if place.Variant == 0 {
			key.place = place
		}
		row := t.row(key)
		if row == nil {
			continue
		}
		if row.place == nil || len(row.place.Frames) == 0 {
			row.place, row.sources, row.class = place, from, classOf(call)
		}
		isAlone := call.From >= busyUntil && (i+1 == len(unit.Calls) || unit.Calls[i+1].From >= call.To)
		busyUntil = max(busyUntil, call.To)
		row.add(unit.ID, call, isAlone)
		switch {
		case call.Behind == nil:
		case row.class == diagnose.Libuv:
			t.threadDelays[callAhead{call.Behind, from}] += call.Queued
		default:
			t.connectionDelays[callAhead{call.Behind, from}] += call.Queued
		}
	}
}

func (r *callRow) add(unit uint64, call timeline.Call, isAlone bool) {
	r.Add(stats.CallSample{Resource: call.Resource, Queued: call.Queued, Waited: call.Waited, NewConnection: call.NewConnection, Alone: isAlone})
	if r.unit != unit {
		r.units, r.unit, r.until = r.units+1, unit, 0
	}
	r.count++
	r.parsing += call.Parsing
	if call.InTransaction {
		r.inTransaction++
	}
	if call.Unanswered {
		r.unanswered++
	}
	if call.Queued >= time.Millisecond {
		r.delayed++
	}
	r.elapsed += max(0, call.To-max(call.From, r.until))
	r.until = max(r.until, call.To)
	if call.Holding != "" {
		r.holding[call.Holding] += call.Waited
	}
	if call.Behind != nil {
		r.NoteBehind(call.Behind.Name, call.Queued)
	}
}

func classOf(call timeline.Call) diagnose.Class {
	if call.Kind == infer.Compute || call.Kind == infer.File {
		return diagnose.Libuv
	}
	if call.Place.Name == infer.Timer {
		return diagnose.Timer
	}
	return map[probe.Protocol]diagnose.Class{
		probe.SQL: diagnose.SQL, probe.MongoDB: diagnose.MongoDB, probe.Redis: diagnose.Redis, probe.HTTP: diagnose.Backend,
	}[call.Place.Protocol]
}

func (t *callTable) merge(other *callTable) {
	for task, units := range other.units {
		t.units[task] += units
	}
	t.connectionDelays.merge(other.connectionDelays)
	t.threadDelays.merge(other.threadDelays)
	for key, theirs := range other.rows {
		if row := t.row(key); row != nil {
			row.merge(theirs)
		}
	}
}

func (r *callRow) merge(other *callRow) {
	r.Merge(&other.CallTally)
	if r.place == nil || len(r.place.Frames) == 0 {
		r.place, r.sources, r.class = other.place, other.sources, other.class
	}
	r.units, r.count, r.elapsed = r.units+other.units, r.count+other.count, r.elapsed+other.elapsed
	r.delayed += other.delayed
	r.unanswered += other.unanswered
	r.parsing += other.parsing
	r.inTransaction += other.inTransaction
	for pool, d := range other.holding {
		r.holding[pool] += d
	}
}

// byTask has each task's calls, with the most time first. Those that nothing tells apart are one.
func (t *callTable) byTask(names []string) map[string][]*diagnose.Call {
	type identity struct {
		task, name string
		variant    int
		site       report.Function
	}
	merged, delays, units := map[identity]*callRow{}, map[identity]time.Duration{}, map[string]int{}
	for task, count := range t.units {
		units[names[task]] += count
	}
	sites, callers := t.sites(), map[identity]report.Function{}
	for key, row := range t.rows {
		id := identity{names[key.task], key.name, key.variant, sites[key].own}
		callers[id] = cmp.Or(callers[id], sites[key].caller)
		if merged[id] == nil {
			merged[id] = &callRow{holding: map[string]time.Duration{}}
		}
		merged[id].merge(row)
		delays[id] += t.connectionDelays[callAhead{row.place, row.sources}]
	}
	calls := map[string][]*diagnose.Call{}
	for id, row := range merged {
		call := row.Call(id.name, units[id.task])
		call.Function, call.File, call.Line = id.site.Name, id.site.File, id.site.Line
		call.Statement, call.Variant = row.place.Statement, id.variant
		calls[id.task] = append(calls[id.task], &diagnose.Call{
			Call: call, Caller: callers[id], Class: row.class, Units: min(row.units, units[id.task]), Count: row.count,
			Delayed: row.delayed, Unanswered: row.unanswered, InTransaction: row.inTransaction, Elapsed: row.elapsed, Parsing: row.parsing, Holding: row.holding, Delays: delays[id],
		})
	}
	for _, list := range calls {
		slices.SortFunc(list, func(a, b *diagnose.Call) int { return cmp.Or(stats.CompareCalls(a.Call, b.Call), a.Variant-b.Variant) })
	}
	return calls
}

type site struct{ own, caller report.Function }

// sites are where each row's calls are made. A helper to which different lines pass their
// own queries or paths says nothing of any one of them, so its callers stand for it.
func (t *callTable) sites() map[callKey]site {
	type helper struct {
		site report.Function
		task int // a path is known to differ only from others of its task's
	}
	sites, helpers := map[callKey]site{}, map[callKey]helper{}
	made := map[helper]map[report.Function]string{} // for each caller, the first in some order
	for key, row := range t.rows {
		var s site
		s.own, s.caller = row.sources.siteOf(row.place)
		sites[key] = s
		if s.caller.Name == "" || row.class != diagnose.SQL && row.class != diagnose.Backend {
			continue
		}
		h, call := helper{site: s.own}, fmt.Sprint(key.name, key.variant)
		if row.class == diagnose.Backend {
			h.task, call = key.task, fmt.Sprintf("%p", key.place)
		}
		if made[h] == nil {
			made[h] = map[report.Function]string{}
		}
		helpers[key], made[h][s.caller] = h, min(cmp.Or(made[h][s.caller], call), call)
	}
	for key, h := range helpers {
		if calls := slices.Compact(slices.Sorted(maps.Values(made[h]))); len(calls) > 1 {
			sites[key] = site{own: sites[key].caller}
		}
	}
	return sites
}
