package service

import (
	"slices"
	"sort"
	"time"
)

// A server is what stands behind a resource, such as a database. It runs so many calls at full
// speed, and more share that alike. All the processes of a cluster have the same one.
type server struct {
	capacity int
	at       time.Duration // up to which it has served
	served   float64       // how much work a call would have had, had it been there from the start
	calls    []*serverCall // the first to end comes first
}

type serverCall struct {
	due   float64 // it ends when served has reached this
	began time.Duration
	ended time.Duration // 0 until it has
}

// slowness is how many times as long work takes beside that many calls in all.
func (sv *server) slowness(calls int) float64 {
	if sv.capacity == 0 {
		return 1
	}
	return max(1, float64(calls)/float64(sv.capacity))
}

// advance ends the calls that are done by an instant, whether or not their loops have looked.
func (sv *server) advance(now time.Duration) {
	for len(sv.calls) > 0 {
		first, slowness := sv.calls[0], sv.slowness(len(sv.calls))
		end := sv.at + time.Duration((first.due-sv.served)*slowness)
		if end > now {
			sv.served += float64(max(0, now-sv.at)) / slowness
			break
		}
		sv.at, sv.served, first.ended = end, first.due, max(end, 1)
		sv.calls = sv.calls[1:]
	}
	sv.at = max(sv.at, now)
}

func (sv *server) begin(work, now time.Duration) *serverCall {
	sv.advance(now)
	call := &serverCall{due: sv.served + float64(work), began: now}
	place := sort.Search(len(sv.calls), func(i int) bool { return sv.calls[i].due > call.due })
	sv.calls = slices.Insert(sv.calls, place, call)
	return call
}

// earliestEnd is when a call will end if no more come.
func (sv *server) earliestEnd(call *serverCall) time.Duration {
	end, served := sv.at, sv.served
	for i, other := range sv.calls {
		end += time.Duration((other.due - served) * sv.slowness(len(sv.calls)-i))
		served = other.due
		if other == call {
			break
		}
	}
	return end
}

// callServer is a wait that grows with the calls that come during it.
func (op *operation) callServer() {
	sv := op.stage.resource.server
	op.serverCall = sv.begin(op.wait, op.s.now())
	op.s.loop.Expect(op.next("I/O", (*operation).lookForReply), sv.earliestEnd(op.serverCall))
}

func (op *operation) lookForReply() {
	sv, call := op.stage.resource.server, op.serverCall
	sv.advance(op.s.now())
	if call.ended == 0 {
		op.s.loop.Expect(op.next("I/O", (*operation).lookForReply), sv.earliestEnd(call))
		return
	}
	op.wait = call.ended - call.began
	op.readReply()
}

// Servers are those behind a service's resources.
type Servers struct{ all []*server }

// Servers returns the service's own, for other processes to call too.
func (s *Service) Servers() (servers Servers) {
	for _, r := range s.resources {
		servers.all = append(servers.all, r.server)
	}
	return servers
}

// UseServers is for a service that has made no call yet.
func (s *Service) UseServers(servers Servers) {
	for i, r := range s.resources {
		r.server = servers.all[i]
	}
}
