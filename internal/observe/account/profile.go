package account

import (
	"maps"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	cannotFollow   = "this Node's hooks could end the process at a stack overflow, so the probe did not see what requests wait for"
	lostMessages   = "some of the probe's messages were lost"
	jobsQueued     = "jobs waited in their queue, which the model lacks"
	poolStoodStill = "a pool had stopped giving connections back, which the model's never does"
)

// profile is what is known of the service as a whole.
func (s *service) profile() *infer.Profile {
	profile := s.requestLog.earlier
	for _, p := range s.processes {
		profile = p.profileAfter(profile)
	}
	profile.WorkersAsleep = s.workersAsleep()
	return profile
}

// profileAfter adds what is known of the process to what is of others, which may be nil.
func (p *process) profileAfter(earlier *infer.Profile) *infer.Profile {
	t := p.peer.timeline
	profile := &infer.Profile{Pools: t.Pools(), Workers: p.poolSize(), Threads: t.Libuv(), Machine: p.peer.machine, Hidden: t.HiddenQueues()}
	if earlier != nil {
		maps.Copy(profile.Hidden, earlier.Hidden)
		for _, pool := range earlier.Pools {
			isKnown := slices.ContainsFunc(profile.Pools, func(now engine.Resource) bool { return now.Name == pool.Name })
			if len(profile.Pools) < scenario.MaxResources && !isKnown {
				profile.Pools = append(profile.Pools, pool)
			}
		}
		profile.Workers, profile.Doubts = max(profile.Workers, earlier.Workers), slices.Clone(earlier.Doubts)
	}
	if p.attempts > 0 && !p.peer.hello.CanFollow {
		profile.Doubts = append(profile.Doubts, cannotFollow)
	}
	if p.peer.hasLost() > 0 {
		profile.Doubts = append(profile.Doubts, lostMessages)
	}
	if t.HasStoodStill() {
		profile.Doubts = append(profile.Doubts, poolStoodStill)
	}
	if p.hasBacklog {
		profile.Doubts = append(profile.Doubts, jobsQueued)
	}
	slices.Sort(profile.Doubts)
	profile.Doubts = slices.Compact(profile.Doubts)
	return profile
}

// profileNotes say what the probe could not see of the busiest process.
func (s *service) profileNotes() (notes []string) {
	p := withMost(s, func(p *process) int { return p.attempts })
	if p.attempts > 0 && !p.peer.hello.CanFollow {
		notes = append(notes, "Requests were only timed: "+cannotFollow+". Use Node 20.20, 22.22, 24.13 or a later release of the same line.")
	}
	for _, library := range p.peer.unknown {
		notes = append(notes, "This version of "+library+" is not one that the probe knows, so it was left alone.")
	}
	for _, name := range slices.Sorted(maps.Values(p.peer.timeline.HiddenQueues())) {
		notes = append(notes, "The size of "+name+" is inferred, from how requests waited for one another's calls. No knob can turn it in the process, so --set tries another size only on a saved scenario.")
	}
	for i := range notes {
		notes[i] = p.about(notes[i])
	}
	return notes
}
