package timeline

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const (
	ms     = time.Millisecond
	socket = 40
)

// numbered takes a unit's name for its task.
type numbered struct{}

func (n numbered) Count(r Route, _ int) int { return n.Peek(r, true) }
func (numbered) Background() int            { return 9 }
func (numbered) Unknown() int               { return 8 }

func (numbered) Peek(r Route, _ bool) int {
	task, _ := strconv.Atoi(r.Name)
	return task
}

// A script is a timeline under construction. Its times are in milliseconds, and each callback has a turn of its own.
type script struct {
	*Timeline
	t          *testing.T
	last, turn time.Duration // when the last callback ended, and began
	update     Update
}

func newScript(t *testing.T, facts ...probe.Fact) *script {
	s := &script{Timeline: New(numbered{}, nil), t: t}
	s.tell(&probe.Following{On: true}, &probe.Peer{Source: socket, Address: "db:5432"})
	s.tell(facts...)
	return s
}

func (s *script) tell(facts ...probe.Fact) { s.Add(facts) }

// request begins a unit of a task, and runs its first callback.
func (s *script) request(id probe.UnitID, task int, from, to time.Duration, within ...probe.Fact) {
	s.tell(&probe.Began{At: from * ms, Unit: id, Name: strconv.Itoa(task), Ready: probe.Ready{From: from * ms, By: from * ms}, Followed: true})
	s.callback(id, from, to, probe.Incoming, 0, within...)
}

func (s *script) callback(owner probe.UnitID, from, to time.Duration, kind probe.Kind, asked time.Duration, within ...probe.Fact) {
	ready := probe.Ready{From: from * ms, By: from * ms}
	if from == s.last { // the loop did not sleep
		ready.From = s.turn * ms
	}
	s.last, s.turn = to, from
	s.tell(&probe.Woke{At: from * ms, Ready: ready, Source: socket, Kind: kind, Owner: owner})
	s.tell(within...)
	s.tell(&probe.Ran{Until: to * ms, Owner: owner, Asked: asked * ms, Driver: kind == probe.Socket})
}

// end ends a unit with the last callback, and checks that its trail is its breakdown.
func (s *script) end(id probe.UnitID, status int) Unit {
	s.tell(&probe.Ended{At: s.last * ms, Unit: id, Status: status})
	s.Flush()
	s.update = s.Take()
	u := s.update.Ended[0]
	var sums parts
	behind := map[engine.Behind]time.Duration{}
	for _, s := range u.Trail.Steps {
		sums[s.Part] += s.Took
		behind[engine.Behind{Queue: s.Queue, Task: s.Behind}] += s.Took
	}
	check.Equal(s.t, "the trail's parts", sums, u.Breakdown.Parts)
	if most := u.Breakdown.Behind[0]; most.For > 0 {
		check.Equal(s.t, "the trail's longest wait", behind[engine.Behind{Queue: most.Queue, Task: most.Task}], most.For)
	}
	for i := range u.Steps {
		u.Steps[i].From, u.Steps[i].To, u.Steps[i].Began = 0, 0, 0
	}
	return u
}

func step(kind infer.ActivityKind, target string, took time.Duration) infer.Step {
	activity := infer.Activity{Kind: kind, Target: target}
	return infer.Step{Activity: activity, Took: took, Yields: !activity.OnLoop()}
}

type parts = [engine.Parts]time.Duration

func TestLagThatAReplySufferedIsNotItsWait(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1)
	s.callback(1, 6, 7, probe.Socket, 1)
	s.end(1, 200)
	s.request(2, 1, 10, 11)
	s.request(3, 3, 13, 63)
	s.callback(2, 63, 64, probe.Socket, 11)

	u := s.end(2, 200)
	wait := step(infer.Wait, "postgres", 52*ms)
	wait.Unsure = 50 * ms
	check.Equal(t, "steps", u.Steps, []infer.Step{step(infer.Own, "", ms), wait, step(infer.Driver, "postgres", ms)})
	check.Equal(t, "parts", u.Breakdown.Parts, parts{engine.PartCPU: 2 * ms, engine.PartIO: 5 * ms, engine.PartLoop: 47 * ms})
	check.Equal(t, "behind", u.Breakdown.Behind[0], engine.Behind{Queue: engine.QueueLoop, Task: 3, For: 47 * ms})
}

func TestWaitingForAConnectionIsNotTheQuery(t *testing.T) {
	s := newScript(t, &probe.Queue{Number: 1, Name: "pg", Size: 1})
	s.request(1, 1, 0, 1, &probe.Asked{At: ms / 2, Lease: 1, Queue: 1, Unit: 1}, &probe.Granted{At: ms / 2, Lease: 1, Socket: socket})
	s.request(2, 2, 2, 3, &probe.Asked{At: 5 * ms / 2, Lease: 2, Queue: 1, Unit: 2})
	s.callback(1, 20, 21, probe.Socket, 1, &probe.Released{At: 21 * ms, Lease: 1}, &probe.Granted{At: 21 * ms, Lease: 2, Socket: socket})
	s.callback(2, 21, 22, probe.Other, 0)
	s.callback(2, 30, 31, probe.Socket, 22, &probe.Released{At: 31 * ms, Lease: 2})

	u := s.end(2, 200)
	check.Equal(t, "steps", u.Steps, []infer.Step{step(infer.Own, "", 2*ms), step(infer.Query, "pg", 8*ms), step(infer.Driver, "pg", ms)})
	check.Equal(t, "parts", u.Breakdown.Parts, parts{engine.PartCPU: 3 * ms, engine.PartIO: 8 * ms, engine.PartResource: 18 * ms})
	check.Equal(t, "behind", u.Breakdown.Behind[0], engine.Behind{Queue: engine.ResourceQueue(0), Task: 1, For: 18 * ms})
	check.Equal(t, "its wait", s.update.SlotWaits[1].Waited, 18500*time.Microsecond)
}

func TestAWaitForAConnectionIsNoCallThoughTheGrantCameBeforeTheRequestWentOn(t *testing.T) {
	s := newScript(t, &probe.Queue{Number: 1, Name: "knex", Size: 1})
	s.request(1, 1, 0, 1, &probe.Asked{At: ms / 2, Lease: 1, Queue: 1, Unit: 1}, &probe.Granted{At: ms / 2, Lease: 1, Socket: socket})
	s.request(2, 2, 2, 3, &probe.Asked{At: 5 * ms / 2, Lease: 2, Queue: 1, Unit: 2})
	s.callback(1, 20, 22, probe.Socket, 1, &probe.Released{At: 21 * ms, Lease: 1}, &probe.Granted{At: 21 * ms, Lease: 2, Socket: socket})
	s.tell(&probe.Ran{Until: 23 * ms, Owner: 2})
	s.callback(2, 30, 31, probe.Socket, 23, &probe.Released{At: 31 * ms, Lease: 2})

	u := s.end(2, 200)
	check.Equal(t, "steps", u.Steps, []infer.Step{step(infer.Own, "", 2*ms), step(infer.Query, "knex", 7*ms), step(infer.Driver, "knex", ms)})
	check.Equal(t, "its wait for the connection", u.Breakdown.Parts[engine.PartResource], 19*ms)
}

func TestACallThatAPoolSendsInAnothersCallbackHasItsWholeWait(t *testing.T) {
	s := newScript(t, &probe.Queue{Number: 1, Name: "undici", Size: 1})
	s.request(2, 2, 2, 3, &probe.Asked{At: 5 * ms / 2, Lease: 2, Queue: 1, Unit: 2})
	s.callback(probe.Nobody, 20, 22, probe.Socket, 0, &probe.Granted{At: 21 * ms, Lease: 2})
	s.callback(2, 35, 36, probe.Socket, 21, &probe.Released{At: 36 * ms, Lease: 2})
	check.Equal(t, "its call", s.end(2, 200).Steps[1], step(infer.Query, "undici", 14*ms))
}

func TestAWaitThatATimeoutEndsIsForTheCallThatHadNoAnswer(t *testing.T) {
	const call, sleep, timer = 1, 2, socket + 1
	for _, c := range []struct {
		sentAt, firedAt time.Duration
		status          int
		want            string
	}{
		{2 * ms, 1001 * ms, 504, "GET api"},
		{900 * ms, 1001 * ms, 504, infer.Timer},
		{2 * ms, 1001 * ms, 200, "GET api"}, // it has a fallback
		{2 * ms, 31 * ms, 504, "GET api"},
		{2 * ms, 31 * ms, 200, infer.Timer}, // it may not have been waiting for the call
	} {
		sentAt, fired, want := c.sentAt, c.firedAt, c.want
		s := newScript(t, &probe.Place{ID: call, Name: "GET api", Protocol: probe.HTTP}, &probe.Place{ID: sleep, Name: infer.Timer})
		s.request(1, 1, 1, 2)
		s.tell(&probe.Called{At: sentAt, Unit: 1, Source: socket, Place: call})
		s.tell(&probe.Woke{At: fired, Ready: probe.Ready{From: fired, By: fired}, Source: timer, Kind: probe.Timer, Owner: 1})
		s.tell(&probe.Called{At: ms, Unit: 1, Source: timer, Place: sleep}, &probe.Ran{Until: fired + ms, Owner: 1, Asked: ms})
		s.last = fired/ms + 1
		calls := s.end(1, c.status).Calls
		check.Equal(t, "its calls", fmt.Sprint(len(calls), calls[0].Place.Name, calls[0].Unanswered, calls[0].Waited), fmt.Sprint(1, want, want != infer.Timer, fired-2*ms))
	}
}

func TestATimeoutInAQueueIsTheCauseOfTheMiss(t *testing.T) {
	s := newScript(t, &probe.Queue{Number: 1, Name: "pg", Size: 1, Timeout: 20 * ms})
	s.request(1, 1, 0, 1, &probe.Asked{At: ms, Lease: 1, Queue: 1, Unit: 1})
	s.callback(1, 21, 22, probe.Timer, 1, &probe.Granted{At: 21 * ms, Lease: 1, Failed: true})
	u := s.end(1, 500)
	check.Equal(t, "miss", u.Miss, engine.Miss{Reason: engine.ReasonSlotTimeout, Queue: engine.ResourceQueue(0)})
	check.Equal(t, "cut short", u.CutShort, true)
	check.Equal(t, "its wait", u.Breakdown.Parts[engine.PartResource], 20*ms)
}

func TestARequestThatIsHungUpOnKeepsItsWork(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 1)
	s.tell(&probe.Abandoned{At: 5 * ms, Unit: 1})
	check.Equal(t, "clients that wait", s.Open(), 0)
	s.callback(1, 30, 110, probe.Timer, 1)
	u := s.end(1, 200)
	check.Equal(t, "outcome", u.Outcome, engine.Unfinished)
	check.Equal(t, "steps", u.Steps, []infer.Step{{Took: ms}, step(infer.Wait, "", 29*ms), {Took: 80 * ms}})
}

func TestABodyThatCameInPiecesStaysInPieces(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 3)
	s.callback(1, 3, 6, probe.Incoming, 0)
	s.callback(1, 10, 13, probe.Incoming, 0)
	want := []infer.Step{{Took: 3 * ms, Yields: true}, {Took: 3 * ms}, step(infer.Client, "", 4*ms), {Took: 3 * ms}}
	check.Equal(t, "steps", s.end(1, 200).Steps, want)
}

func TestPausesAreTakenOutOfWork(t *testing.T) {
	s := newScript(t, &probe.Paused{From: 2 * ms, At: 6 * ms}, &probe.Paused{From: 11 * ms, At: 12 * ms})
	s.request(1, 1, 0, 10)
	s.callback(probe.Nobody, 10, 15, probe.Timer, 0)
	s.callback(1, 15, 17, probe.Immediate, 0)

	u := s.end(1, 200)
	check.Equal(t, "steps", u.Steps, []infer.Step{{Took: 6 * ms, Yields: true}, {Took: 2 * ms}})
	check.Equal(t, "parts", u.Breakdown.Parts, parts{engine.PartCPU: 8 * ms, engine.PartGC: 5 * ms, engine.PartLoop: 4 * ms})
	check.Equal(t, "background", s.update.Background, []Work{{At: 10 * ms, Step: infer.Step{Took: 4 * ms}, Cause: Unprompted}})
}

func TestAScavengeStaysInTheParsingOfAReply(t *testing.T) {
	s := newScript(t, &probe.Paused{From: ms, At: 2 * ms}, &probe.Paused{From: 12 * ms, At: 20 * ms}, &probe.Paused{From: 30 * ms, At: 35 * ms, Major: true})
	s.request(1, 1, 0, 3)
	s.callback(1, 10, 50, probe.Socket, 3)

	u := s.end(1, 200)
	check.Equal(t, "steps", u.Steps, []infer.Step{step(infer.Own, "", 2*ms), step(infer.Wait, "postgres", 7*ms), step(infer.Driver, "postgres", 35*ms)})
	check.Equal(t, "collecting", u.Breakdown.Parts[engine.PartGC], 14*ms)
	check.Equal(t, "pauses", s.update.Pauses, []Pause{{At: ms, Took: ms}, {At: 12 * ms, Took: 8 * ms, InSteps: true}, {At: 30 * ms, Took: 5 * ms, Major: true}})
}

func TestAListsChunksAreOneStepHoweverTheyYield(t *testing.T) {
	for _, yield := range []probe.Kind{probe.Immediate, probe.Timer} {
		s := newScript(t)
		s.request(1, 1, 0, 10)
		s.callback(1, 15, 25, yield, 0)
		s.callback(1, 30, 37, yield, 0, &probe.Listed{From: 2 * ms, At: 33 * ms, Unit: 1, Items: 250})

		chunks := step(infer.Chunks, "", 21*ms)
		chunks.Items = 250
		check.Equal(t, "steps", s.end(1, 200).Steps, []infer.Step{step(infer.Own, "", 2*ms), chunks, step(infer.Own, "", 4*ms)})
	}
}

func TestAServerMayHaveWaitedForTheCoreThatTheLoopTookTurnsOn(t *testing.T) {
	for awaited, unsure := range map[time.Duration]time.Duration{0: 0, 2 * ms: 5 * ms} {
		s := newScript(t, &probe.Beat{})
		s.request(1, 1, 0, 1)
		s.tell(&probe.Beat{At: ms, CPU: ms})
		s.request(2, 2, 2, 7)
		s.tell(&probe.Beat{At: 10 * ms, CPU: 6*ms - awaited, AwaitingCore: awaited})
		s.callback(1, 10, 11, probe.Socket, 1)
		wait := s.end(1, 200).Steps[1]
		check.Equal(t, "the wait, and how much of it is in doubt", [2]time.Duration{wait.Took, wait.Unsure}, [2]time.Duration{9 * ms, unsure})
	}
}

func TestRequestsThatOneReplyAnswersShareTheWorkThatFollowsIt(t *testing.T) {
	for lastTask, want := range map[int]time.Duration{1: 10 * ms, 2: 28 * ms} {
		s := newScript(t)
		for i, task := range []int{1, 1, lastTask} {
			s.request(probe.UnitID(i+1), task, time.Duration(i), time.Duration(i+1))
		}
		s.tell(&probe.Woke{At: 10 * ms, Ready: probe.Ready{From: 10 * ms, By: 10 * ms}, Source: socket, Kind: probe.Socket, Owner: 1})
		s.tell(&probe.Ran{Until: 38 * ms, Owner: 1, Asked: ms}, &probe.Ran{Until: 39 * ms, Owner: 2}, &probe.Ran{Until: 40 * ms, Owner: 3})
		s.tell(&probe.Ended{At: 40 * ms, Unit: 1, Status: 200})
		s.Flush()
		check.Equal(t, fmt.Sprint("the first's hold, if the last is of task ", lastTask), s.Take().Ended[0].Held, want)
	}
}

func TestATimerThatRunsOutDuringACallAndLeadsToNothingIsNoWait(t *testing.T) {
	s := newScript(t)
	s.request(1, 1, 0, 2)
	s.callback(1, 500, 501, probe.Timer, 2)
	s.callback(1, 600, 601, probe.Socket, 1)
	want := []infer.Step{{Took: 2 * ms}, step(infer.Wait, "postgres", 598*ms), step(infer.Driver, "postgres", ms)}
	check.Equal(t, "steps", s.end(1, 200).Steps, want)
}

func TestRequestsThatWereOnlyTimedShareThatWorkToo(t *testing.T) {
	for timed, want := range map[int]int{0: 1, 9: 0} {
		s := newScript(t)
		s.request(1, 1, 0, 1)
		s.tell(&probe.Began{At: 2 * ms, Unit: 20, Name: "1"})
		for i := range timed {
			s.tell(&probe.Began{At: 2 * ms, Unit: probe.UnitID(2 + i), Name: "1"})
		}
		s.tell(&probe.Woke{At: 10 * ms, Ready: probe.Ready{From: 10 * ms, By: 10 * ms}, Source: socket, Kind: probe.Socket})
		s.tell(&probe.Ran{Until: 48 * ms}, &probe.Ran{Until: 50 * ms, Owner: 1})
		for i := range timed + 1 {
			s.tell(&probe.Ended{At: 50 * ms, Unit: probe.UnitID(1 + i), Status: 200})
		}
		s.Flush()
		check.Equal(t, fmt.Sprint("holds of no known owner, if ", timed, " end with it"), len(s.TakeUnowned()), want)
	}
}

func TestBackgroundWorkInAReplysCallbackIsNotShared(t *testing.T) {
	s := newScript(t)
	for i := range time.Duration(3) {
		s.request(probe.UnitID(i+1), 1, i, i+1)
	}
	s.tell(&probe.Woke{At: 10 * ms, Ready: probe.Ready{From: 10 * ms, By: 10 * ms}, Source: socket, Kind: probe.Socket})
	s.tell(&probe.Ran{Until: 34 * ms}, &probe.Ran{Until: 35 * ms, Owner: 1}, &probe.Ran{Until: 36 * ms, Owner: 2}, &probe.Ran{Until: 37 * ms, Owner: 3})
	s.tell(&probe.Ended{At: 37 * ms, Unit: 1, Status: 200})
	s.Flush()
	check.Equal(t, "the first's work", s.Take().Ended[0].CPU, 2*ms)
}
