package watch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// Save writes the requests so far as a scenario at path, with its trace beside it, and
// returns the model with its fit. Unless overwrite is set, an existing file is an error
// that matches fs.ErrExist. It takes about a second for a million requests.
func (s *Session) Save(path string, overwrite bool) (*infer.Model, error) {
	model, err := s.model((*requestLog).clone)
	if err != nil {
		return nil, err
	}
	return model, model.Save(path, overwrite)
}

var errNoRequests = errors.New("there is nothing to save: the process has answered no HTTP request")

// model is that of a copy of some of the requestLog, with the settings as they are turned.
func (s *Session) model(part func(*requestLog) *requestLog) (*infer.Model, error) {
	s.mu.Lock()
	a := s.account
	r, names, threads := part(&a.requestLog), a.tasks.names(routes.Keep), len(a.lanes)
	profile, notes, settings := a.profile(), a.profileNotes(), s.values()
	admitted, sticky := a.live.admitted(), s.followed != nil && s.followed.program.Worker
	s.mu.Unlock()
	if r.answered == 0 {
		return nil, errNoRequests
	}
	served := engine.ClusterSettings{Processes: r.processes()}
	if sticky {
		served.Balance = engine.Sticky
	}

	notes = append(notes,
		"A request that came while the loop was held was not seen until later. Its arrival is an estimate.",
		"Before work is tuned as chunked, give it items = N, the length of the list that it works through.")
	if r.forgotten > 0 {
		notes = append(notes, fmt.Sprintf("Only the latest %d requests were kept.", r.answered))
	}
	if profile != nil {
		r.completeProfile(profile)
		profile.Items = r.items(names)
	}
	if slices.ContainsFunc(r.requests, logged.isBackground) {
		notes = append(notes, "The task background is the work of no request, such as timers. In the trace it grows with load.scale as the traffic does, which a timer's would not.")
	}
	if !s.options.Profile {
		notes = append(notes, "Each route's cpu and wait are estimates, from the loop's stalls. To measure them, watch with --profile.")
	}
	if threads > 0 && profile == nil {
		notes = append(notes, `Work on a worker thread counts as a wait. For such a route, set run = "pool" and wait_is_cpu = true.`)
	}
	if r.predicts || r.hasShed() {
		notes = append(notes, r.spareFromShedding(names, admitted, settings)...)
	}
	log, err := r.log(names, s.options.Profile)
	if err != nil {
		return nil, err
	}
	return log.Model(infer.Options{
		Source: "watching " + s.placeholder.Name, Notes: notes, Watched: true, Cluster: served, Profile: profile, Lag: r.lag, Turns: r.turns, Settings: settings,
	})
}

// hasShed reports whether shedding has been on at any time.
func (r *requestLog) hasShed() bool {
	return slices.ContainsFunc(r.turns, func(turn infer.Turn) bool {
		lag, _ := time.ParseDuration(turn.Values[scenario.ShedLag]) // it is absent until admit is used
		return lag > 0
	})
}

// spareFromShedding makes critical the routes that are outside admit, since the model would
// shed any others. It returns notes on that. A route that queues by priority keeps its own.
func (r *requestLog) spareFromShedding(routes, admitted []string, settings scenario.Values) (notes []string) {
	if len(admitted) == 0 {
		return nil
	}
	for _, name := range admitted {
		if !slices.Contains(routes, name) {
			return []string{fmt.Sprintf("admit was given the name %q, which is no route's. In this scenario its cap limits no request, and shedding refuses any.", name)}
		}
	}
	ranked := map[int]bool{} // by each task that has requests
	for _, req := range r.requests {
		if !req.isBackground() {
			ranked[req.task] = ranked[req.task] || slices.ContainsFunc(req.steps, func(s infer.Step) bool { return s.Kind == infer.Worker || s.Kind == infer.Chunks })
		}
	}
	for task, route := range routes {
		if isRanked, seen := ranked[task]; seen && !isRanked && !slices.Contains(admitted, route) {
			settings[scenario.TaskKey(route, "priority")] = engine.Critical.String()
			notes = []string{"Routes outside admit are saved as critical, since nothing sheds them. Any that use workers or chunks keep their priority."}
		}
	}
	return notes
}
