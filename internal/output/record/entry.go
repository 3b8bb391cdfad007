package record

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// maxWaterfalls is how many tasks have their slowest request recorded.
const maxWaterfalls = 12

// An entry is a report, or how a frame differs from the one before.
type entry struct {
	Report   *report.Report `json:",omitzero"`
	Spectrum stats.Spectrum `json:",omitzero"` // the report's, which its own JSON leaves out

	Now      time.Duration        `json:",omitzero"`
	Scenario *scenario.Flat       `json:",omitzero"` // if it changed
	Frame    *feed.Frame          `json:",omitzero"` // less the lists below; nil if it was spared
	Behind   time.Duration        `json:",omitzero"` // if so, how long since the last that was not
	Points   splice[feed.Point]   `json:",omitzero"`
	Events   splice[engine.Event] `json:",omitzero"`
	Changes  splice[feed.Change]  `json:",omitzero"`
	Activity []stretch            `json:",omitzero"` // since the entry before
	Own      []*engine.Snapshot   `json:",omitzero"` // the Frame's processes', which their JSON leaves out
	Detail   *feed.Detail         `json:",omitzero"` // now and then
}

// A splice makes a list from the one before: old[From:To], then Add.
type splice[T any] struct {
	From, To int `json:",omitzero"`
	Add      []T `json:",omitzero"`
}

func newSplice[T any](old, list []T) splice[T] {
	var s splice[T]
	kept := func() []T { return old[s.From:s.To] }
	if len(list) > 0 {
		s.From = max(0, slices.IndexFunc(old, func(item T) bool { return reflect.DeepEqual(item, list[0]) }))
	}
	for s.To = s.From; s.To < len(old) && len(kept()) < len(list) && reflect.DeepEqual(old[s.To], list[len(kept())]); {
		s.To++
	}
	s.Add = append(s.Add, list[len(kept()):]...)
	return s
}

// apply reports false if s cannot have been made from old.
func (s splice[T]) apply(old *[]T) bool {
	const longest = 1000 // above any list of a history
	if s.From < 0 || s.From > s.To || s.To > len(*old) || s.To-s.From+len(s.Add) > longest {
		return false
	}
	if s.To < len(*old) {
		*old = slices.Clone(*old) // an earlier frame has what Add would overwrite
	}
	*old = append((*old)[s.From:s.To], s.Add...)
	return true
}

// newEntry has all of f. Before the first frame of a segment comes the zero Frame.
func newEntry(before, f *feed.Frame) *entry {
	rest := *f
	rest.History = feed.History{Latest: f.Latest}
	rest.Latest.Events, rest.Latest.Point = nil, feed.Point{At: f.Latest.At} // the lists have them
	rest.Paused, rest.Speed, rest.Ended = false, 0, false                    // these are the player's to say
	rest.Latest.Slowest = f.Latest.Slowest[:min(len(f.Latest.Slowest), maxWaterfalls)]
	if !keepsOwnStates(&f.Snapshot) {
		rest.Latest.Details = nil
	}
	e := &entry{
		Now: f.Snapshot.Now, Frame: &rest, Own: ownStates(&f.Snapshot),
		Points: newSplice(before.Points, f.Points), Events: newSplice(before.Events, f.Events), Changes: newSplice(before.Changes, f.Changes),
	}
	if f.Scenario != before.Scenario {
		e.Scenario = f.Scenario.Flatten()
	}
	return e
}

// apply returns the frame that comes after before.
func (e *entry) apply(before *feed.Frame) (*feed.Frame, error) {
	f := *before
	if e.Frame != nil {
		f = *e.Frame
		f.Scenario, f.Points, f.Events, f.Changes = before.Scenario, before.Points, before.Events, before.Changes
		f.Activity = before.Activity
		if !restoreOwnStates(f.Snapshot.Processes, e.Own) {
			return nil, ErrDamaged
		}
	}
	f.Detail = cmp.Or(e.Detail, before.Detail)
	if e.Frame != nil && f.Watched != nil && f.Watched.Hotspots != nil {
		f.Detail = detailOf(f.Watched.Hotspots)
	}
	if e.Scenario != nil {
		f.Scenario = e.Scenario.Scenario()
	}
	if !e.Points.apply(&f.Points) || !e.Events.apply(&f.Events) || !e.Changes.apply(&f.Changes) || !addStretches(&f, e.Activity) {
		return nil, ErrDamaged
	}
	if e.Behind > 2*time.Second {
		f.Caveat = "Timelines are current, and the other panels " + format.Duration(e.Behind.Truncate(time.Second)) + " old: a run this large is recorded less often."
	}
	f.Snapshot.Now = e.Now
	if len(f.Points) > 0 {
		f.Latest.Point = f.Points[len(f.Points)-1]
	}
	if !sound(&f) {
		return nil, ErrDamaged
	}
	return &f, nil
}

// sound reports whether everything that the dashboard uses as an index is one.
func sound(f *feed.Frame) bool {
	if f.Scenario == nil || len(f.Scenario.Tasks) == 0 {
		return false
	}
	ok, snapshots := true, []*engine.Snapshot{&f.Snapshot}
	for i, p := range f.Snapshot.Processes {
		ok = ok && p.ID == i+1 && p.State <= engine.ProcessRestarting
		if p.Own != nil {
			snapshots = append(snapshots, p.Own)
		}
	}
	var refs []engine.Ref
	for _, snap := range snapshots {
		ok, refs = ok && snap.Loop.Phase <= engine.PhaseClose, append(refs, snap.Loop.Request)
		for _, w := range snap.Workers {
			ok, refs = ok && w.State <= engine.WorkerReplied, append(refs, w.Request)
		}
	}
	for _, w := range f.Latest.Slowest {
		ok = ok && !slices.ContainsFunc(w.Rows, func(r feed.WaterfallRow) bool { return r.Part >= engine.Parts })
	}
	for _, e := range f.Events {
		refs = append(refs, e.Request)
	}
	for _, queue := range f.Queues {
		for _, callback := range queue.Next {
			refs = append(refs, callback.Request)
		}
	}
	return ok &&
		!slices.ContainsFunc(refs, func(r engine.Ref) bool { return r.Task < 0 || r.Task >= len(f.Scenario.Tasks) }) &&
		!slices.ContainsFunc(f.Changes, func(c feed.Change) bool { return len(c.Diff) == 0 && !c.Restart })
}
