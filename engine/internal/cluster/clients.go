package cluster

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/deadline"
	"github.com/tuneloop/tuneloop/engine/internal/service"
)

const (
	// maxOpen bounds the requests that clients are waiting on, and also the attempts that
	// processes have yet to answer. Any more are refused, so a storm takes bounded memory.
	maxOpen = 250_000
	// longestBackoff keeps a growing back-off within a Duration.
	longestBackoff = 24 * time.Hour
)

// The clients send requests, give up on them and try again.
type clients struct {
	c      *Cluster
	open   map[uint64]*call // by ID
	spare  []*call
	sent   int // attempts that no process has answered yet
	totals engine.ClientTotals
	trail  engine.Trail // of the latest result that had several attempts
}

// A call is a request as its client sees it. Calls are recycled.
type call struct {
	engine.Request
	clients *clients
	retries int
	sentAt  time.Duration // its latest attempt
	process *process      // that has that attempt; nil during a back-off
	ticket  service.Ticket
	timer   deadline.Item[timed] // for the attempt's timeout, or the end of the back-off
}

func (cs *clients) init(c *Cluster) { cs.c, cs.open = c, map[uint64]*call{} }

func (cs *clients) begin(r engine.Request) {
	var k *call
	if n := len(cs.spare); n > 0 {
		k, cs.spare = cs.spare[n-1], cs.spare[:n-1]
	} else {
		k = &call{clients: cs}
		k.timer.Value = k
	}
	k.Request, k.retries = r, 0
	cs.open[r.ID] = k
	k.send(r.Due)
}

// waitingFor is the call whose client waits for that attempt on p, or nil if it has left.
func (cs *clients) waitingFor(attempt *engine.Request, p *process) *call {
	if k := cs.open[attempt.ID]; k != nil && k.process == p && k.sentAt == attempt.Due {
		return k
	}
	return nil
}

// attempt is the request as a process gets it. Each has luck of its own.
func (k *call) attempt() engine.Request {
	r := k.Request
	r.Due = k.sentAt
	if k.retries > 0 {
		r.Luck = k.draw(0)
	}
	return r
}

// draw is a random number that depends only on the request, its retries and a purpose.
func (k *call) draw(purpose uint64) uint64 {
	return rand.NewPCG(k.Luck, 2*uint64(k.retries)+purpose).Uint64()
}

func (k *call) send(at time.Duration) {
	cs, c := k.clients, k.clients.c
	k.sentAt, k.ticket = at, service.Ticket{}
	if max(cs.sent, len(cs.open)) > maxOpen {
		k.refuse(engine.Miss{Reason: engine.ReasonQueueFull, Queue: engine.QueueLoop}, "too many requests are open")
		return
	}
	staggered := c.settings.Tasks[k.Task].Staggered
	switch {
	case k.hasClient():
		k.process = c.balancer.choose(c.settings.Cluster.Balance)
	case staggered:
		k.process = c.balancer.nextFor(k.Task)
	default:
		k.process = c.balancer.first()
	}
	if k.process == nil {
		k.refuse(engine.Miss{Reason: engine.ReasonNoProcess}, "no process is serving")
		return
	}
	if timeout := c.settings.Client.Timeout; timeout > 0 && k.hasClient() {
		c.schedule(&k.timer, at+timeout)
	}
	k.process.receive(k.attempt())
	if !k.hasClient() && !staggered { // timers run in every process, so more of those do not make them rarer
		for _, other := range c.balancer.serving {
			if other != k.process {
				other.receive(k.attempt())
			}
		}
	}
}

// hasClient is false for background work, which nobody waits for.
func (k *call) hasClient() bool { return !k.clients.c.settings.Tasks[k.Task].Background }

func (k *call) refuse(miss engine.Miss, cause string) {
	k.report(k.sentAt, engine.EventRejected, cause)
	k.attemptEnded(engine.Result{Request: k.attempt(), Outcome: engine.Rejected, At: k.sentAt, Miss: miss})
}

func (k *call) onTime(at time.Duration) {
	if k.process == nil {
		k.retries++
		k.clients.totals.Resent++
		k.report(at, engine.EventResent, "its client tried again")
		k.send(at)
		return
	}
	result := k.process.instance.Service().SoFar(k.attempt(), k.ticket)
	result.Outcome, result.Miss = engine.TimedOut, engine.Miss{Reason: engine.ReasonClientTimeout}
	k.report(result.At, engine.EventTimedOut, "its client gave up")
	k.attemptEnded(result)
}

func (k *call) report(at time.Duration, kind engine.EventKind, cause string) {
	e := engine.Event{At: at, Kind: kind, Request: engine.Ref{ID: k.ID, Task: k.Task}, Cause: cause}
	if k.process != nil {
		e.Process = k.process.id
	}
	k.clients.c.observer.Event(e)
}

func (k *call) attemptEnded(result engine.Result) {
	c := k.clients.c
	k.process = nil
	k.timer.Remove()
	retriable := result.Outcome == engine.Rejected || result.Outcome == engine.TimedOut || result.Miss.Reason == engine.ReasonKilled
	if !retriable || k.retries >= c.settings.Client.Retries || !k.hasClient() || len(k.clients.open) > maxOpen {
		k.end(result)
		return
	}
	k.sentAt = result.At // all the time until then counts as spent on retries
	c.schedule(&k.timer, result.At+k.backoff())
}

func (k *call) backoff() time.Duration {
	client := &k.clients.c.settings.Client
	if client.Backoff == 0 {
		return 0
	}
	full := min(float64(client.Backoff)*math.Pow(cmp.Or(client.BackoffFactor, 1), float64(k.retries)), float64(longestBackoff))
	chance := float64(k.draw(1)>>11) / (1 << 53)
	return time.Duration(full * (1 - min(client.Jitter, 1)*chance))
}

// end turns the result of the last attempt into the request's, from when that was first due.
func (k *call) end(result engine.Result) {
	var accounted time.Duration
	for _, part := range &result.Breakdown.Parts {
		accounted += part
	}
	cs, retrying := k.clients, result.At-k.Due-accounted
	result.Breakdown.Parts[engine.PartRetry] += retrying
	if last := result.Trail; last != nil && retrying > 0 {
		first := engine.Step{Doing: engine.Doing{Stage: engine.NoStage, Part: engine.PartRetry}, From: k.Due, To: k.Due + retrying, Took: retrying}
		cs.trail = engine.Trail{Stages: last.Stages, Calls: last.Calls, Steps: append(append(cs.trail.Steps[:0], first), last.Steps...)}
		result.Trail = &cs.trail
	}
	result.Waited += k.sentAt - k.Due
	result.Request = k.Request

	delete(cs.open, k.ID)
	k.Request, cs.spare = engine.Request{}, append(cs.spare, k)
	cs.c.answer(result)
}
