package account

import (
	"fmt"
	"slices"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	// fewestQueued is how many calls must seem to queue for that to be no accident.
	fewestQueued = 3

	cannotFollow = "this Node's hooks could end the process at a stack overflow, so the probe did not see what requests wait for"
	lostMessages = "some of the probe's messages were lost"
)

// profile is what is known of the service as a whole.
func (s *service) profile() *infer.Profile {
	profile := s.requestLog.earlier
	for _, p := range s.processes {
		profile = p.profileAfter(profile)
	}
	return profile
}

// profileAfter adds what is known of the process to what is of others, which may be nil.
func (p *process) profileAfter(earlier *infer.Profile) *infer.Profile {
	t := p.peer.timeline
	profile := &infer.Profile{Pools: t.Pools(), Workers: min(t.Workers(), len(p.lanes)), Threads: t.Libuv(), Machine: p.peer.machine}
	if earlier != nil {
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
	for _, peer := range t.Unpooled() {
		if queues(peer) {
			profile.Doubts = append(profile.Doubts, "calls to "+peer.Address+" queued in a pool that tuneloop cannot see")
		}
	}
	slices.Sort(profile.Doubts)
	profile.Doubts = slices.Compact(profile.Doubts)
	return profile
}

// queues reports whether calls to a peer wait for one another.
func queues(peer timeline.Peer) bool { return peer.Queued >= max(fewestQueued, peer.Calls/100) }

// profileNotes say what the probe could not see of the busiest process.
func (s *service) profileNotes() (notes []string) {
	p := withMost(s, func(p *process) int { return p.attempts })
	if p.attempts > 0 && !p.peer.hello.CanFollow {
		notes = append(notes, "Requests were only timed: "+cannotFollow+". Use Node 20.20, 22.22, 24.13 or a later release of the same line.")
	}
	for _, peer := range p.peer.timeline.Unpooled() {
		calls := format.Count(peer.Calls+peer.Queued, "call")
		if queues(peer) {
			notes = append(notes, fmt.Sprintf("Of %s to %s, %d waited for another request's, as in a connection pool that tuneloop cannot see. That time counts as I/O, so no prediction for other traffic holds.", calls, peer.Address, peer.Queued))
		} else {
			notes = append(notes, fmt.Sprintf("The %s to %s went through no connection pool that tuneloop can see. If one limits them, a scenario needs it as a [[resource]].", calls, peer.Address))
		}
	}
	for i := range notes {
		notes[i] = p.about(notes[i])
	}
	return notes
}
