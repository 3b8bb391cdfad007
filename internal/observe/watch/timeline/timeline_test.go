package timeline

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

const (
	ms             = time.Millisecond
	backgroundTask = 9
	socket         = 40
)

// A script is a part under construction. Its times are in milliseconds.
type script struct{ Part }

func newScript(t *testing.T, rest string) *script {
	s := &script{Part{Peers: []string{"db:5432"}, Threads: 1}}
	if err := json.Unmarshal([]byte(rest), &s.Part); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *script) callback(owner, from, to int64, k kind, asked int64) {
	var peer, flags int64 = 0, flagFirst
	if k == kindSocket {
		peer, flags = 1, flagFirst|flagDriver
	}
	s.Slices = append(s.Slices, owner, 1000*from, 1000*to, int64(k), socket, peer, 1000*asked, flags)
}

// play names each request after its ID.
func (s *script) play(t *testing.T) (*Timeline, Update) {
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	line := New(0, backgroundTask, 0)
	news := line.Add(&s.Part)
	for id := range line.open {
		line.Name(id, int(id))
	}
	return line, news
}

func equal[T any](t *testing.T, got, want T) {
	if diff := cmp.Diff(want, got); diff != "" {
		t.Helper()
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func step(kind infer.ActivityKind, target string, took time.Duration) infer.Step {
	return infer.Step{Activity: infer.Activity{Kind: kind, Target: target}, Took: took}
}

type parts = [engine.Parts]time.Duration

// end is End, and checks that the request's trail is its breakdown.
func end(t *testing.T, line *Timeline, id int64, from, to time.Duration) ([]infer.Step, engine.Breakdown) {
	steps, breakdown, trail := line.End(id, from, to)
	var sums parts
	behind := map[engine.Behind]time.Duration{}
	for _, s := range trail.Steps {
		sums[s.Part] += s.Took
		behind[engine.Behind{Queue: s.Queue, Task: s.Behind}] += s.Took
	}
	equal(t, sums, breakdown.Parts)
	if most := breakdown.Behind[0]; most.For > 0 {
		equal(t, behind[engine.Behind{Queue: most.Queue, Task: most.Task}], most.For)
	}
	return steps, breakdown
}

func TestLagThatAReplySufferedIsNotItsWait(t *testing.T) {
	s := newScript(t, "{}")
	s.callback(1, 0, 1, kindIncoming, 0)
	s.callback(1, 6, 7, kindSocket, 1)
	s.callback(2, 10, 11, kindIncoming, 0)
	s.callback(3, 13, 63, kindIncoming, 0)
	s.callback(2, 63, 64, kindSocket, 11)
	line, _ := s.play(t)
	line.Name(2, 1)
	line.End(1, 0, 7*ms)

	steps, breakdown := end(t, line, 2, 10*ms, 64*ms)
	wait := step(infer.Wait, "postgres", 52*ms)
	wait.Unsure = 50 * ms
	equal(t, steps, []infer.Step{step(infer.Own, "", ms), wait, step(infer.Driver, "postgres", ms)})
	equal(t, breakdown.Parts, parts{engine.PartCPU: 2 * ms, engine.PartIO: 5 * ms, engine.PartLoop: 47 * ms})
	equal(t, breakdown.Behind[0], engine.Behind{Queue: engine.QueueLoop, Task: 3, For: 47 * ms})
	equal(t, line.Unpooled()[0].Calls, 2)
}

func TestWaitingForAConnectionIsNotTheQuery(t *testing.T) {
	s := newScript(t, `{"pools": [{"library": "pg", "size": 1}],
		"leases": [{"id": 1, "owner": 1, "socket": 40, "asked": 500, "got": 500}, {"id": 2, "owner": 2, "socket": 40, "asked": 2500, "got": 21000}],
		"releases": [{"id": 1, "at": 21000}, {"id": 2, "at": 31000}]}`)
	s.callback(1, 0, 1, kindIncoming, 0)
	s.callback(2, 2, 3, kindIncoming, 0)
	s.callback(1, 20, 21, kindSocket, 1)
	s.callback(2, 21, 22, kindOther, 0)
	s.callback(2, 30, 31, kindSocket, 22)
	line, news := s.play(t)

	steps, breakdown := end(t, line, 2, 2*ms, 31*ms)
	equal(t, steps, []infer.Step{step(infer.Own, "", 2*ms), step(infer.Query, "pg", 8*ms), step(infer.Driver, "pg", ms)})
	equal(t, breakdown.Parts, parts{engine.PartCPU: 3 * ms, engine.PartIO: 8 * ms, engine.PartResource: 18 * ms})
	equal(t, breakdown.Behind[0], engine.Behind{Queue: engine.ResourceQueue(0), Task: 1, For: 18 * ms})
	equal(t, news.SlotWaits[1].Waited, 18500*time.Microsecond)
	equal(t, len(line.Unpooled()), 0)
}

func TestQueueingForAThreadIsNotItsWork(t *testing.T) {
	for k, want := range map[kind]struct {
		activity infer.ActivityKind
		part     engine.Part
	}{kindWorker: {infer.Worker, engine.PartPool}, kindCompute: {infer.Compute, engine.PartThreadpool}} {
		s := newScript(t, "{}")
		s.callback(1, 0, 1, kindIncoming, 0)
		s.callback(2, 2, 3, kindIncoming, 0)
		s.callback(1, 21, 22, k, 1)
		s.callback(2, 41, 42, k, 3)
		line, _ := s.play(t)
		steps, breakdown := end(t, line, 2, 2*ms, 42*ms)
		equal(t, steps[1], step(want.activity, "", 20*ms))
		equal(t, breakdown.Parts[want.part], 18*ms)
	}
}

func TestPausesAreTakenOutOfWork(t *testing.T) {
	s := newScript(t, `{"pauses": [{"from": 2000, "to": 6000}, {"from": 21000, "to": 22000}]}`)
	s.callback(1, 0, 10, kindIncoming, 0)
	s.callback(theProbe, 10, 15, kindTimer, 0)
	s.callback(1, 15, 17, kindImmediate, 0)
	s.callback(nobody, 20, 30, kindTimer, 0)
	line, news := s.play(t)

	steps, breakdown := end(t, line, 1, 0, 17*ms)
	equal(t, steps, []infer.Step{{Took: 6 * ms, Yields: true}, {Took: 2 * ms}})
	equal(t, breakdown.Parts, parts{engine.PartCPU: 8 * ms, engine.PartGC: 4 * ms, engine.PartLoop: 5 * ms})
	equal(t, news.Background, []Work{{20 * ms, infer.Step{Took: 9 * ms}}})
}

func TestAScavengeStaysInTheParsingOfAReply(t *testing.T) {
	s := newScript(t, `{"pauses": [{"from": 1000, "to": 2000}, {"from": 12000, "to": 20000}, {"from": 30000, "to": 35000, "major": true}]}`)
	s.callback(1, 0, 3, kindIncoming, 0)
	s.callback(1, 10, 50, kindSocket, 3)
	line, update := s.play(t)

	steps, breakdown := end(t, line, 1, 0, 50*ms)
	equal(t, steps, []infer.Step{step(infer.Own, "", 2*ms), step(infer.Wait, "postgres", 7*ms), step(infer.Driver, "postgres", 35*ms)})
	equal(t, breakdown.Parts[engine.PartGC], 14*ms)
	equal(t, update.Pauses, []Pause{{At: ms, Took: ms}, {At: 12 * ms, Took: 8 * ms, InSteps: true}, {At: 30 * ms, Took: 5 * ms, Major: true}})
}

func TestWhatNoProbeWouldSendIsRefused(t *testing.T) {
	for _, part := range []string{
		`{"slices": [1, 2, 3]}`, `{"slices": [1, 5, 4, 0, 0, 0, 0, 0]}`, `{"slices": [1, 4, 5, 0, 0, 2, 0, 0]}`,
		`{"leases": [{"pool": 0}]}`, `{"pauses": [{"from": -1}]}`,
	} {
		if newScript(t, part).Check() == nil {
			t.Errorf("%s was taken", part)
		}
	}
}

func TestAListsChunksAreOneStepHoweverTheyYield(t *testing.T) {
	for _, yield := range []kind{kindImmediate, kindTimer} {
		s := newScript(t, `{"chunked": [{"owner": 1, "from": 2000, "to": 33000, "items": 250}]}`)
		s.callback(1, 0, 10, kindIncoming, 0)
		s.callback(1, 15, 25, yield, 0)
		s.callback(1, 30, 37, yield, 0)
		line, _ := s.play(t)

		steps, _ := end(t, line, 1, 0, 37*ms)
		chunks := step(infer.Chunks, "", 21*ms)
		chunks.Items = 250
		equal(t, steps, []infer.Step{step(infer.Own, "", 2*ms), chunks, step(infer.Own, "", 4*ms)})
	}
}
