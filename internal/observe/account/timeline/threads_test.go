package timeline

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestQueueingForAWorkerIsNotItsWork(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1)
	s.request(2, 2, 2, 3)
	s.callback(1, 21, 22, probe.Worker, 1)
	s.callback(2, 41, 42, probe.Worker, 3)
	u := s.end(2, 200)
	check.Equal(t, "its call", u.Steps[1], step(infer.Worker, "", 20*ms))
	check.Equal(t, "its wait", u.Breakdown.Parts[engine.PartPool], 18*ms)
}

func takenUp(queued time.Duration) probe.Fact {
	return &probe.TakenUp{Queued: queued * ms, Source: socket}
}

func TestAWaitForLibuvEndsWithTheLastAnswerBeforeItsMarkers(t *testing.T) {
	s := newScript(t, &probe.Place{ID: 1, Name: "fs"}, &probe.Place{ID: 2, Name: "crypto.pbkdf2"})
	s.request(1, 1, 2, 3)
	s.callback(probe.Nobody, 21, 22, probe.Compute, 0, takenUp(1), &probe.Called{At: 21 * ms, Source: socket, Place: 2})
	s.tell(takenUp(3))
	s.callback(1, 41, 42, probe.File, 3, &probe.Called{At: 3 * ms, Unit: 1, Source: socket, Place: 1})

	u := s.end(1, 200)
	check.Equal(t, "its call's time", u.Steps[1].Took, 20*ms)
	check.Equal(t, "behind", u.Breakdown.Behind[0], engine.Behind{Queue: engine.QueueThreadpool, Task: int32(numbered{}.Background()), For: 18 * ms})
	check.Equal(t, "the call ahead", u.Calls[0].Behind.Name, "crypto.pbkdf2")
	job := infer.Step{Activity: infer.Activity{Kind: infer.Compute}, From: ms, To: 21 * ms, Took: 20 * ms}
	check.Equal(t, "background", s.update.Background, []Work{{At: ms, Step: job}})
}

func TestACallThatFoundAThreadFreeHasNoWaitForOne(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1, takenUp(1))
	s.tell(&probe.Woke{At: 21 * ms, Ready: probe.Ready{From: 21 * ms, By: 21 * ms}, Source: socket + 1, Kind: probe.Compute}, &probe.Ran{Until: 22 * ms})
	s.callback(1, 23, 24, probe.Compute, 1)
	check.Equal(t, "its call", s.end(1, 200).Steps[1], step(infer.Compute, "", 22*ms))
}

func TestABlockedLoopIsNoWaitForLibuv(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1)
	s.request(2, 2, 1, 80)
	s.callback(probe.Nobody, 80, 81, probe.File, 0)
	s.tell(takenUp(1))
	s.callback(1, 81, 82, probe.File, 1)
	check.Equal(t, "its wait", s.end(1, 200).Breakdown.Parts[engine.PartThreadpool], 0)
}

func TestACallThatWasNotFollowedThroughoutIsNotTimed(t *testing.T) {
	off, on := &probe.Following{}, &probe.Following{On: true}
	for _, facts := range [][]probe.Fact{{takenUp(1), off, on}, {off, takenUp(1), on}} {
		s := newScript(t, facts...)
		s.callback(probe.Nobody, 5000, 5001, probe.Compute, 0)
		s.Flush()
		check.Equal(t, "background", s.Take().Background, nil)
	}
}

func TestACallOnANewConnectionDoesNotCountItsLookupAgain(t *testing.T) {
	const lookup = socket + 1
	s := newScript(t, &probe.Place{ID: 1, Name: "GET shop:80"}, &probe.Place{ID: 2, Name: "dns.lookup"})
	s.request(1, 1, 0, 1, &probe.Called{At: ms, Unit: 1, Source: socket, Place: 1, NewConnection: true})
	s.tell(&probe.Woke{At: 50 * ms, Ready: probe.Ready{From: 50 * ms, By: 50 * ms}, Source: lookup, Kind: probe.File, Owner: 1})
	s.tell(&probe.Called{At: ms, Unit: 1, Source: lookup, Place: 2}, &probe.Ran{Until: 51 * ms, Owner: 1, Asked: ms})
	s.callback(1, 54, 55, probe.Socket, 1)
	waits := map[string]time.Duration{}
	for _, call := range s.end(1, 200).Calls {
		waits[call.Place.Name] = call.Waited
	}
	check.Equal(t, "waits", waits, map[string]time.Duration{"dns.lookup": 49 * ms, "GET shop:80": 3 * ms})
}

func TestAThreadThatAPoolStartsIsNotTheRequestsOwn(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1)
	s.callback(1, 30, 31, probe.Spawn, 0) // it says that it is ready
	s.callback(1, 100, 101, probe.Spawn, 1)
	check.Equal(t, "steps", s.end(1, 200).Steps, []infer.Step{step(infer.Own, "", ms), step(infer.Worker, "", 99*ms), step(infer.Own, "", ms)})
}
