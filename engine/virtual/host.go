package virtual

import (
	"math/rand/v2"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/engine/internal/deadline"
	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// The host is a discrete-event model of a kernel that shares its cores equally.
//
// Since every runnable thread runs at the same speed, one counter, served, says
// how much CPU each has had; a thread is done when served reaches its mark.
type host struct {
	now    time.Duration
	served time.Duration
	cores  int
	quota  quota
	costs  engine.Costs
	luck   rand.PCG

	running deadline.Queue[*loop.Work] // by served
	waiting deadline.Queue[*loop.Work] // by now

	woken     bool
	disturbed bool          // something was changed from outside, while suspended
	horizon   time.Duration // where to suspend
	suspend   func()
}

func newHost(machine Machine, costs engine.Costs) *host {
	h := &host{costs: costs}
	h.setMachine(machine)
	return h
}

func (h *host) setMachine(m Machine) {
	h.cores = max(m.Cores, 1)
	h.quota.set(m.Quota)
	h.disturbed = true
}

func (h *host) Now() time.Duration { return h.now }

func (h *host) Wake() { h.woken, h.disturbed = true, true }

func (h *host) Start(w *loop.Work) {
	if w.Handle == nil {
		w.Handle = &deadline.Item[*loop.Work]{Value: w}
	}
	h.running.Push(item(w), h.served+w.CPU)
}

func (h *host) Cancel(w *loop.Work) {
	if w.Handle != nil {
		item(w).Remove()
	}
}

func item(w *loop.Work) *deadline.Item[*loop.Work] { return w.Handle.(*deadline.Item[*loop.Work]) }

func (h *host) Compute(cpu time.Duration) {
	for mark := h.served + cpu; h.served < mark; {
		h.advance(engine.Never, mark)
	}
}

func (h *host) Wait(timer, event time.Duration) time.Duration {
	until := min(event, h.timerWake(timer))
	for h.woken = false; !h.woken && h.now < until; {
		h.advance(until, engine.Never)
	}
	woke := h.now
	for onCore := woke + h.coreWait(); h.now < onCore; {
		h.advance(onCore, engine.Never)
	}
	for h.quota.spent(h.now) {
		h.advance(h.quota.periodEnd, engine.Never)
	}
	return woke
}

// timerWake is when a sleep for a timer really ends. epoll takes its timeout in
// whole milliseconds, which is why an idle Node process has 0.6 ms of lag.
func (h *host) timerWake(due time.Duration) time.Duration {
	if due == engine.Never {
		return due
	}
	sleep := due - h.now
	if grain := h.costs.TimerGrain; grain > 0 {
		sleep = divideUp(sleep, grain) * grain
	}
	return h.now + sleep + h.costs.TimerSlack
}

// keepsCore is how often a running thread is allowed to finish its time slice
// when a sleeper wakes. Mostly the sleeper preempts it, being owed CPU.
const keepsCore = 0.1

// coreWait is how long the waking loop waits for a core. With none free, it
// may have to sit out the rest of a slice for each thread that shares one.
func (h *host) coreWait() time.Duration {
	var wait time.Duration
	for range h.running.Len() / h.cores {
		if draw := float64(h.luck.Uint64()>>11) / (1 << 53); draw < keepsCore {
			wait += time.Duration(draw / keepsCore * float64(h.costs.TimeSlice))
		}
	}
	return wait
}

// advance moves time to the next thing that happens, no further than until or,
// if the loop is computing, than when it has been served up to mark.
func (h *host) advance(until, mark time.Duration) {
	threads := h.running.Len()
	if mark != engine.Never {
		threads++
	}
	mark = min(mark, h.running.Next())
	until = min(until, h.waiting.Next())
	cores := min(threads, h.cores) // in use
	if h.quota.perPeriod > 0 {
		cores, until = h.quota.limit(h.now, cores, until)
	}
	if cores > 0 {
		need := mark - h.served
		if threads > cores {
			need = divideUp(need*time.Duration(threads), time.Duration(cores))
		}
		until = min(until, h.now+need)
	}

	from := h.now
	h.pass(until)
	elapsed := h.now - from
	if h.quota.perPeriod > 0 {
		h.quota.charge(elapsed, cores, threads)
	}
	if threads > cores {
		elapsed = elapsed * time.Duration(cores) / time.Duration(threads)
	}
	h.served += elapsed
	h.finishWork()
}

// pass sets the clock to until, suspending at each horizon on the way. It stops
// short if it was disturbed meanwhile; otherwise a suspension leaves no trace,
// not even a rounding.
func (h *host) pass(until time.Duration) {
	for until > h.horizon {
		h.now, h.disturbed = h.horizon, false
		h.suspend()
		if h.disturbed {
			return
		}
	}
	h.now = until
}

func (h *host) finishWork() {
	for h.running.Next() <= h.served {
		if w := h.running.Pop(); w.Wait > 0 {
			h.waiting.Push(item(w), h.now+w.Wait)
		} else {
			w.Done()
		}
	}
	for h.waiting.Next() <= h.now {
		h.waiting.Pop().Done()
	}
}

func divideUp(a, b time.Duration) time.Duration { return (a + b - 1) / b }
