package engine

import "time"

// Costs are what the runtime itself charges around a task's own work. Without
// them the smallest chunk and the largest pool would always win. The zero
// Costs make everything free.
type Costs struct {
	YieldImmediate time.Duration // CPU for setImmediate, and for setting a timer
	YieldMicrotask time.Duration // CPU for await or process.nextTick
	YieldTimeout   time.Duration // the delay that setTimeout(0) really asks for

	Request       Warmth // on the loop: parsing a request and writing its answer
	HandOff       Warmth // on the loop: a message to a worker and its reply
	HandOffWorker Warmth // the worker's side of the same
	Accept        Warmth // on the loop: accepting a connection, and closing it
	Query         Warmth // on the loop: a driver sending a call through a resource, and again reading its reply
	// CoolDown is the gap between two uses of a path at which it costs halfway
	// between warm and cold.
	CoolDown time.Duration

	// Per megabyte. The sender pays for Send and the receiver for Receive.
	ObjectSend, ObjectReceive time.Duration
	BufferSend, BufferReceive time.Duration
	StringSend, StringReceive time.Duration
	Transfer                  time.Duration

	Spawn       time.Duration // on the loop, for new Worker
	SpawnHelper time.Duration // on V8's helper threads, while a worker starts

	TimerGrain time.Duration // a sleep for a timer lasts a whole number of these

	// The kernel's part, which package virtual models. Package live has a real
	// kernel and ignores these.
	TimerSlack time.Duration // how late a sleep for a timer ends
	TimeSlice  time.Duration // the longest a thread keeps a core that another waits for
}

// Warmth is the cost of a code path, which depends on whether the processor's
// caches still hold it.
type Warmth struct {
	Warm time.Duration // when it runs back to back
	Cold time.Duration // after a long gap
}

// NodeCosts returns the costs measured with Node 20.20.2 and Piscina 5.4.0 on
// Linux x86-64.
func NodeCosts() Costs {
	const ns, µs, ms = time.Nanosecond, time.Microsecond, time.Millisecond
	return Costs{
		YieldImmediate: 1300 * ns,
		YieldMicrotask: 70 * ns,
		YieldTimeout:   ms,

		// The curve through 15µs saturated, 110µs at 430/s and 250µs at 50/s.
		Request:       Warmth{Warm: 15 * µs, Cold: 305 * µs},
		CoolDown:      4700 * µs,
		HandOff:       Warmth{Warm: 35 * µs, Cold: 200 * µs},
		HandOffWorker: Warmth{Warm: 35 * µs, Cold: 110 * µs},

		// The same curve, through five rates from bench/peers/request.cjs, with pg 8.23.
		Accept: Warmth{Warm: 140 * µs, Cold: 370 * µs},
		Query:  Warmth{Warm: 50 * µs, Cold: 260 * µs},

		ObjectSend: 4300 * µs, ObjectReceive: 6100 * µs,
		BufferSend: 60 * µs, BufferReceive: 500 * µs,
		Transfer: 20 * µs,
		// The median of 0.1, 1 and 10 MB of ASCII, from bench/peers/clone.cjs.
		StringSend: 290 * µs, StringReceive: 1330 * µs,

		Spawn:       850 * µs,
		SpawnHelper: 4 * ms,

		TimerGrain: ms,
		TimerSlack: 120 * µs,
		TimeSlice:  4 * ms,
	}
}

// ClonePayload is what the loop and a worker each pay to pass a stage's payload.
func (c *Costs) ClonePayload(s *TaskStage) (onLoop, onWorker time.Duration) {
	return c.clone(s, s.PayloadKind, s.Payload)
}

// CloneResult is what they each pay to pass its result back.
func (c *Costs) CloneResult(s *TaskStage) (onLoop, onWorker time.Duration) {
	kind := s.PayloadKind
	if s.ResultKind != nil {
		kind = *s.ResultKind
	}
	onWorker, onLoop = c.clone(s, kind, s.Result)
	return onLoop, onWorker
}

func (c *Costs) clone(s *TaskStage, kind PayloadKind, bytes int64) (send, receive time.Duration) {
	switch {
	case bytes == 0 || s.Shared:
		return 0, 0
	case s.Transfer:
		send = c.Transfer
	case kind == Buffer:
		send, receive = c.BufferSend, c.BufferReceive
	case kind == String:
		send, receive = c.StringSend, c.StringReceive
	default:
		send, receive = c.ObjectSend, c.ObjectReceive
	}
	megabytes := float64(bytes) / 1e6
	return time.Duration(float64(send) * megabytes), time.Duration(float64(receive) * megabytes)
}
