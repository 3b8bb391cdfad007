package watch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

var errReadOnly = errors.New("knobs cannot act under --read-only")

// A request is what the user has asked of the processes. Each is sent all of it, as it
// connects and at every change, so a message that is late or lost does no harm.
type request struct {
	change   int             // how many there have been
	turned   scenario.Values // the knobs and targets that the user has set
	sent     map[string]any  // those of them that are the probe's, as it takes them
	refusal  string          // of the latest change, by some process
	awaited  bool            // the latest change has yet to reach every server that there was
	hasActed bool            // some change during the run was of more than a target
}

func (r *request) add(k scenario.Knob) {
	r.turned[k.Key] = k.String()
	if !account.IsTarget(k.Key) {
		r.sent[k.Key] = account.ProbeValue(k)
	}
}

// hear takes in a process's answer to the changes so far.
func (r *request) hear(earlier, answer *probe.Live) {
	if answer.Applied != r.change || earlier.Applied == r.change {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(answer.Refused)) {
		if _, sent := r.sent[key]; sent {
			r.refusal = "The process refused " + key + ": " + ansi.Truncate(format.Text(answer.Refused[key]), 200, "…") + "."
			delete(r.sent, key)
			delete(r.turned, key)
		}
	}
}

// preset takes the settings that are given before there is any process.
func (s *Session) preset(texts []string) error {
	for _, text := range texts {
		knobs, err := s.knobsSetBy(text)
		if err != nil {
			return fmt.Errorf("--set %w", err)
		}
		for _, k := range knobs {
			if err := s.turn(k); err != nil {
				return fmt.Errorf("--set %w", err)
			}
		}
	}
	s.request.change = min(len(s.request.sent), 1)
	return nil
}

// turn takes a knob's new value, for the sender or for the processes.
func (s *Session) turn(k scenario.Knob) error {
	if isOfTraffic(k.Key) {
		return s.traffic.turn(k)
	}
	s.request.add(k)
	return nil
}

// knobsSetBy is one knob, or a priority mix's weights.
func (s *Session) knobsSetBy(text string) ([]scenario.Knob, error) {
	setting, err := scenario.ParseSetting(text)
	if err != nil {
		return nil, err
	}
	blank := s.placeholder.Clone()
	blank.Take(scenario.Values{setting.Key: ""}) // which adds any pool or route that the key names
	set, err := blank.With(setting)
	if err != nil {
		return nil, err
	}
	k, _ := set.Knob(setting.Key) // With has found it
	switch {
	case account.IsTarget(k.Key), isOfTraffic(k.Key):
	case account.WayOf(k.Key) == "":
		return nil, fmt.Errorf("%s: it cannot act on a real process; set a target such as slo.latency_p99, a pool's size such as resource.pg.size, or a knob of the module from export --live", k.Key)
	case s.options.ReadOnly:
		return nil, fmt.Errorf("%s: %w", k.Key, errReadOnly)
	case k.Key == scenario.PriorityMix:
		return slices.DeleteFunc(set.Knobs(), func(weight scenario.Knob) bool { return !strings.HasPrefix(weight.Key, k.Key+".") }), nil
	}
	return []scenario.Knob{k}, nil
}

// Set implements [feed.Feed]. It does not wait for the process, and until that has
// the settings, frames say that they are pending.
func (s *Session) Set(to *scenario.Scenario) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused, s.guard.news, s.traffic.news = nil, news{}, news{} // or the picture would not show the change
	return s.set(to)
}

func (s *Session) set(to *scenario.Scenario) error {
	from := s.scenario
	switch {
	case s.options.ReadOnly:
		return errReadOnly
	case !from.SameShape(to):
		return errors.New("the process has just shown other knobs; try again")
	}
	var changed []scenario.Knob
	was := from.Knobs()
	for i, k := range to.Knobs() {
		switch {
		case k.String() == was[i].String():
		case k.Key == "pool.min_size" && to.Pool.Size != from.Pool.Size: // the module moves it with the size
		case was[i].Inert:
			return errors.New(was[i].WhyMoot())
		case k.Key != scenario.PriorityMix: // its weights follow
			changed = append(changed, k)
		}
	}
	acts, isTraffic := false, false
	for _, k := range changed {
		if err := s.turn(k); err != nil {
			return err
		}
		isTraffic = isTraffic || isOfTraffic(k.Key)
		acts = acts || !account.IsTarget(k.Key) && !isOfTraffic(k.Key)
	}
	s.request.change++
	s.request.refusal, s.request.awaited = "", true
	for _, l := range s.links {
		l.nudge()
	}

	s.showSettings()
	s.book.NoteChange(from, to, acts || isTraffic)
	if isTraffic { // errors may rise with it
		s.guard.until = time.Time{}
	}
	if acts {
		s.request.hasActed = true
		s.guard.watch(from.Diff(to))
		s.adviser.noteChange()
	}
	return nil
}

// Expect is [feed.History.Expect].
func (s *Session) Expect(predicted *stats.Figures, task string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.book.Expect(predicted, task)
}

// behind reports whether a process has yet to take the latest change.
func (s *Session) behind(p *account.Peer) bool { return p.Live().Applied < s.request.change }

// pending reports whether the followed process is behind, or any other server.
func (s *Session) pending() bool {
	return slices.ContainsFunc(s.book.Peers(), func(p *account.Peer) bool {
		return (p == s.book.Followed() || p.Listening()) && s.behind(p)
	})
}

// isInForce reports whether the followed process has had the latest change, and has a knob that acts with that key.
func (s *Session) isInForce(key string) bool {
	p := s.book.Followed()
	if p == nil || s.behind(p) {
		return false
	}
	_, acts := p.Live().Knobs[key]
	return acts
}

// values are the followed process's settings, with those that are on their way to it.
func (s *Session) values() scenario.Values {
	values := s.book.Values()
	for key, value := range s.request.turned {
		if !s.isInForce(key) && !s.book.IsFixedSize(key) {
			values[key] = value
		}
	}
	return values
}

// showSettings gives frames a new scenario, if the knobs or their values are new.
func (s *Session) showSettings() {
	next := s.book.Settings(s.placeholder, s.values())
	next.Take(s.traffic.values())
	for key := range s.traffic.values() {
		next.Reach[key] = ""
	}
	s.book.SetTargets(next)
	if s.options.ReadOnly {
		next = s.placeholder.Clone()
		next.Take(s.request.turned)
	}
	if now := s.scenario; !now.SameShape(next) || !maps.Equal(now.Reach, next.Reach) || now.Diff(next) != nil {
		s.scenario = next
	}
}

// unusedSettings are notes on those that were asked for and have not acted.
func (s *Session) unusedSettings() (notes []string) {
	for _, key := range slices.Sorted(maps.Keys(s.request.sent)) {
		lacks := s.scenario.Reach[key]
		if s.book.IsFixedSize(key) {
			lacks = "no knob can turn that queue, so change its size in the app's code"
		}
		if lacks != "" {
			notes = append(notes, key+" was set, but has not acted: "+lacks+".")
		}
	}
	return notes
}
