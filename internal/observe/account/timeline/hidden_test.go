package timeline

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const getPrice, postToken = 1, 2

// wokenByAnother has a request wait for 30 ms until the reply to one that is not followed, on another socket to the same peer.
func wokenByAnother(t *testing.T, firstCall int, then ...probe.Fact) *script {
	const theirs = socket + 1
	s := newScript(t, &probe.Place{ID: getPrice, Name: "GET api"}, &probe.Place{ID: postToken, Name: "POST api"}, &probe.Peer{Source: theirs, Address: "db:5432"})
	s.request(1, 1, 1, 2, &probe.Called{At: 2 * ms, Unit: 1, Source: socket, Place: firstCall})
	s.callback(1, 10, 11, probe.Socket, 2)
	s.end(1, 200)
	s.tell(&probe.Began{At: 990 * ms, Unit: 2, Name: "1"})
	s.request(3, 1, 1000, 1001)
	s.tell(&probe.Woke{At: 1031 * ms, Ready: probe.Ready{From: 1031 * ms, By: 1031 * ms}, Source: theirs, Kind: probe.Socket})
	s.tell(&probe.Ran{Until: 1031*ms + ms/10, Next: 3})
	s.tell(then...)
	s.tell(&probe.Ran{Until: 1032 * ms, Owner: 3})
	s.last = 1032
	return s
}

func TestAWaitBehindARequestThatWasNotFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		firstCall           int
		queued, unexplained time.Duration
	}{
		"is for a slot, if their peer has one kind of call": {firstCall: getPrice, queued: 30 * ms},
		"may be for a shared answer, if it has two":         {firstCall: postToken, unexplained: 30 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			s := wokenByAnother(t, c.firstCall, &probe.Called{At: 1032 * ms, Unit: 3, Source: socket, Place: getPrice})
			s.callback(3, 1080, 1081, probe.Socket, 1032)
			u := s.end(3, 200)
			check.Equal(t, "its wait for a slot", u.Breakdown.Parts[engine.PartResource].Round(ms), c.queued)
			check.Equal(t, "what is not explained", u.Unexplained.Round(ms), c.unexplained)
		})
	}
}

func TestASlotThatIsNeverUsedShowsNoHiddenQueue(t *testing.T) {
	s := wokenByAnother(t, getPrice, &probe.Queue{Number: 1, Name: "pg", Size: 1},
		&probe.Asked{At: 1032 * ms, Lease: 1, Queue: 1, Unit: 3, Place: getPrice}, &probe.Granted{At: 1032 * ms, Lease: 1}, &probe.Released{At: 1032 * ms, Lease: 1})
	s.end(3, 200)
	check.Equal(t, "inferred queues", s.HiddenQueues(), map[string]string{})
}

func TestAHiddenQueuesSizeCountsTheRequestsThatWereOnlyTimed(t *testing.T) {
	s := wokenByAnother(t, getPrice, &probe.Called{At: 1032 * ms, Unit: 3, Source: socket, Place: getPrice})
	s.callback(3, 1080, 1081, probe.Socket, 1032)
	example := s.end(3, 200)
	for i := range time.Duration(200) { // each has a slot for about 49 ms, and one ends every 12
		timed := Unit{Result: engine.Result{At: example.At + 12*ms*(i+1)}}
		s.AssumeLeases(&timed, &example, 0)
	}
	check.Equal(t, "its size", s.Pools()[0].Size, 4)
}
