package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// A healthy service has had at least fewestRequests, and under oftenFails of them have failed.
const fewestRequests, oftenFails = 20, 0.02

// A service whose traffic cannot grow by littleRoom is queueing already.
const littleRoom = 1.5

// Summary is a sentence on a service that has that advice, and how much more traffic it could take.
func Summary(e *Evidence, advice []report.Advice) (string, *report.Headroom) {
	if !e.Died {
		return summary(e, advice)
	}
	death := "The process crashed or was killed."
	if 2*e.Heap.Live > e.Heap.Limit {
		death = "The process died, probably of a full heap."
	}
	if len(advice) > 0 {
		causes, _ := summary(e, advice)
		death += " " + causes
	}
	return death, nil
}

func summary(e *Evidence, advice []report.Advice) (string, *report.Headroom) {
	const oftenUnexplained = 0.25 // of a task's latency
	requests := e.Requests()
	unexplained := slices.IndexFunc(e.Tasks, func(t *Task) bool { return ratio(t.Unexplained, t.latency()) >= oftenUnexplained })
	switch {
	case len(advice) == 1:
		return "One cause stands out.", nil
	case len(advice) > 1:
		return fmt.Sprintf("%d causes stand out, the costliest first.", len(advice)), nil
	case ratio(e.Errors, requests) > oftenFails:
		return fmt.Sprintf("No cause of waiting stands out, but %s of requests fail. The command's output may say why.", format.Percent(ratio(e.Errors, requests))), nil
	case unexplained >= 0:
		return fmt.Sprintf("No cause stands out, but %s often waits for something that was not followed. --profile would show what.", e.Tasks[unexplained].Name), nil
	case e.Heap.MayLeak:
		return "No cause of waiting stands out, but the live heap has been growing. Watch for longer to tell a leak from a cache that fills.", nil
	case requests == 0:
		return "No request has been answered, so there is nothing to judge.", nil
	case requests < fewestRequests:
		return "No cause stands out, but " + format.Count(requests, "request") + " cannot show much.", nil
	}
	room := headroom(e)
	if room.Factor < littleRoom {
		return fmt.Sprintf("No one cause stands out, but there is little room: %s is %s busy%s.", room.Limit, format.Percent(room.Use), busiest(e, room)), room
	}
	if wait := openEndedWait(e); wait != "" {
		return "No cause stands out, but " + wait, nil
	}
	if tail := slowTail(e); tail != "" {
		return "No cause stands out, but " + tail, room
	}
	text := fmt.Sprintf("The service is healthy: no cause of waiting stands out. %s is the nearest limit, at %s busy, which leaves room for about %s times this traffic before queues grow.",
		format.Capitalised(room.Limit), format.Percent(room.Use), format.Number(room.Factor))
	return text + longestCall(e) + unseen(e), room
}

// openEndedWait is some words on a task that spends most of a long time on a wait whose other end was
// not seen, or "". Anything could be wrong there, so the service is not called healthy, and its room is not known.
func openEndedWait(e *Evidence) string {
	const long, longTimer = 100 * time.Millisecond, 250 * time.Millisecond
	for _, t := range e.Tasks {
		if t.Background || t.Units < fewestCalls || t.meanLatency() < long {
			continue
		}
		unnamed := t.Parts[engine.PartIO]
		for _, c := range t.Calls {
			if c.Class == Timer && c.Wait.P50.Duration() >= longTimer && 2*c.own() > t.latency() {
				return fmt.Sprintf("%s waits %v for a timer%s%s. If that is a timeout or a pause before a retry, what it calls is failing.", t.Name, c.Wait.P50, in(c.site()), at(c.site()))
			}
			if !strings.HasPrefix(c.Name, sharedPrefix) {
				unnamed -= c.Elapsed
			}
		}
		if 2*unnamed > t.latency() {
			return fmt.Sprintf("%s takes %s, and for most of that it has no call of its own under way. It may wait in a limiter or for a lock, or for another request, a job or its client.",
				t.Name, format.Duration(t.meanLatency()))
		}
	}
	return ""
}

// longestCall tells of the call that takes the most time, if it is long and most of its route's. It is too short to be a fault, but may be what the user came for.
func longestCall(e *Evidence) string {
	calls := slices.DeleteFunc(e.calls(), func(c *Call) bool {
		return c.Count < fewestCalls || c.Wait.P50.Duration() < SlowUnit || 2*c.own() < c.Task.latency()
	})
	if len(calls) == 0 {
		return ""
	}
	c := slices.MaxFunc(calls, func(a, b *Call) int { return cmp.Compare(a.own(), b.own()) })
	return fmt.Sprintf(" Most of %s's time is %s%s%s, which takes %v.", c.Task.Name, c.Name, in(c.site()), at(c.site()), c.Wait.P50)
}

// unseen says what could still be wrong with a healthy service.
func unseen(e *Evidence) (text string) {
	if slices.ContainsFunc(e.calls(), func(c *Call) bool { return slices.Contains([]Class{SQL, MongoDB, Redis, Backend}, c.Class) }) {
		text += " The servers that it calls may have less room, which only more traffic can show."
	}
	if e.Span < time.Minute {
		text += " A leak can take a minute or more to show."
	}
	return text
}

// busiest names the task that has most of the loop, if that is the limit.
func busiest(e *Evidence, room *report.Headroom) string {
	if room.Limit != theLoop || len(e.Tasks) == 0 {
		return ""
	}
	task := slices.MaxFunc(e.Tasks, func(a, b *Task) int { return cmp.Compare(a.Loop, b.Loop) })
	site, _ := hottest(task.Code, scaled(task.Code.Total(), leading))
	if !site.InApplication() {
		site = report.Function{}
	}
	return ", most of all with " + task.Name + in(site)
}

const theLoop = "the loop"

// headroom is by what would first be mostly in use, since queues then grow quickly.
func headroom(e *Evidence) *report.Headroom {
	const mostly, farthest = 0.7, 100
	room := &report.Headroom{Factor: math.Inf(1)}
	// fixed is the part of a use that does not grow with the traffic.
	consider := func(limit string, use, fixed float64) {
		if factor := max(0, mostly-fixed) / max(use-fixed, 1e-9); factor < room.Factor || factor == room.Factor && use > room.Use {
			room.Limit, room.Use, room.Factor = limit, use, factor
		}
	}
	fixed := e.ofTime(e.Fixed)
	consider(theLoop, e.loopUse(), fixed)
	consider("the worker pool", e.WorkerUse, 0)
	consider("the CPU", e.CoreUse, fixed*float64(e.Processes)/cmp.Or(e.Machine.Quota, float64(max(e.Machine.Cores, 1))))
	var onLibuv time.Duration
	for _, c := range e.calls() {
		if c.Class == Libuv {
			onLibuv += c.waited()
		}
	}
	consider("libuv's pool of threads", e.ofTime(onLibuv/time.Duration(max(e.Threads, 1))), 0)
	for _, pool := range e.Pools {
		consider("the pool "+pool.Name, e.useOf(pool), 0)
	}
	for _, t := range e.Tasks {
		if t.Slots > 0 {
			consider("the worker of "+t.Name, e.ofTime(t.latency()/time.Duration(t.Slots)), 0)
		}
	}
	room.Factor = round(min(max(room.Factor, 1), farthest))
	if room.Factor >= 3 {
		room.Factor = math.Floor(room.Factor)
	}
	room.Factor, room.Use = math.Floor(10*room.Factor)/10, round(room.Use)
	return room
}

func round(x float64) float64 { return math.Round(1000*x) / 1000 }
