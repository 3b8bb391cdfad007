package diagnose

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const ms = time.Millisecond

// service has answered 600 requests in a minute, with 1 ms of work for each.
func service() (*Evidence, *Task) {
	task := &Task{Name: "GET /a", Units: 600, Loop: 600 * ms, Delays: map[engine.Queue]time.Duration{}}
	task.Parts[engine.PartCPU] = task.Loop
	return &Evidence{Span: time.Minute, Processes: 1, Tasks: []*Task{task}}, task
}

// calls has each request make a call so many times in a row.
func (t *Task) calls(class Class, name string, times int, wait time.Duration) *Call {
	c := &Call{Task: t, Class: class, Units: t.Units, Count: times * t.Units}
	c.Name, c.Alone, c.Elapsed = name, 1, wait*time.Duration(c.Count)
	c.Wait = stats.Dist{Mean: stats.Millis(wait), P50: stats.Millis(wait)}
	t.Calls = append(t.Calls, c)
	t.Parts[engine.PartIO] += c.Elapsed
	return c
}

// blocks has each request hold the loop for 50 ms in the application's render, and then in some other functions.
func (t *Task) blocks(callees ...report.Function) {
	stack := &stacks.Frame{Function: report.Function{Name: "render", File: "app.js", Line: 3}, Own: true}
	for _, f := range callees {
		stack = &stacks.Frame{Function: f, Caller: stack}
	}
	t.Held, t.Loop, t.Blocking = 50*ms, 30*time.Second, 30*time.Second
	t.Code = stacks.Times{stack: t.Loop}
}

// fills has half of a call wait 80 ms for one of two slots.
func (e *Evidence) fills(c *Call) {
	c.Resource = "pg"
	e.Pools = []*Pool{{Name: "pg", Size: 2, Asked: c.Count, Refused: c.Count / 2}}
	c.Task.Delays[engine.ResourceQueue(0)] = 40 * ms * time.Duration(c.Count)
}

func TestEachCauseHasOneEntryWithItsOwnCure(t *testing.T) {
	for name, tc := range map[string]struct {
		fault    func(*Evidence, *Task)
		id, text string
	}{
		"a small pool": {func(e *Evidence, t *Task) { e.fills(t.calls(SQL, "SELECT a", 1, 8*ms)) }, "connections-exhausted", "Raise its max"},
		"a job that fills it, of whose calls only some were found": {func(e *Evidence, t *Task) {
			call := t.calls(SQL, "SELECT a", 1, 8*ms)
			e.fills(call)
			call.Delayed, e.Pools[0].Refused, e.Pools[0].Unawaited = 100, 50_000, map[Holder]time.Duration{{}: time.Second}
			e.Tasks = append(e.Tasks, &Task{Name: "background", Background: true, Delays: t.Delays})
			t.Delays = nil
		}, "connections-exhausted", "Work of no request has them longest"},
		"many transactions": {func(_ *Evidence, t *Task) {
			for _, name := range []string{"BEGIN", "UPDATE a", "COMMIT"} {
				t.calls(SQL, name, 80, ms)
			}
		}, "n-plus-one", "80 calls of UPDATE a"},
		"a reply that is too large": {func(_ *Evidence, t *Task) {
			t.blocks()
			t.Code = stacks.Times{{Function: report.Function{Name: "parse", File: "/app/node_modules/pg/client.js"}}: t.Loop}
			t.calls(SQL, "SELECT a", 1, ms).Parsing = t.Loop * 3 / 4
		}, "blocking-task", "75% of its work is the driver reading the reply to SELECT a"},
		"one that comes in pieces": {func(e *Evidence, t *Task) {
			reader := &Task{Name: "GET /all", Units: 30, Loop: 3 * time.Second, Delays: map[engine.Queue]time.Duration{engine.QueueLoop: time.Second}}
			reader.calls(SQL, "SELECT a", 1, ms).Parsing = reader.Loop
			e.Tasks, t.Parts[engine.PartLoop] = append(e.Tasks, reader), time.Second
		}, "chunks-too-large", "the driver reading the reply to SELECT a"},
		"a stream of tiny pieces": {func(_ *Evidence, t *Task) { t.calls(Libuv, "fs", 800, ms/10) }, "n-plus-one", "highWaterMark"},
		"a function and its comparator": {func(_ *Evidence, t *Task) {
			t.blocks()
			for outer := range maps.Clone(t.Code) {
				inner := &stacks.Frame{Function: report.Function{Name: "render", File: "app.js", Line: 4}, Own: true, Caller: outer}
				t.Code = stacks.Times{outer: t.Loop / 3, inner: t.Loop * 2 / 3}
			}
		}, "blocking-task", "100% of that is in render. "},
		"a lock":       {func(_ *Evidence, t *Task) { t.calls(SQL, "SELECT pg_advisory_xact_lock", 1, 60*ms) }, "slow-call", "It waits for a lock"},
		"a locked row": {func(_ *Evidence, t *Task) { t.calls(SQL, "SELECT a FOR UPDATE", 1, 60*ms) }, "slow-call", "It locks rows"},
		"a row that is locked during a call": {func(e *Evidence, t *Task) {
			e.Pools = []*Pool{{Name: "pg", Size: 20}}
			update := t.calls(SQL, "UPDATE a", 1, 90*ms)
			update.Resource, update.InTransaction, update.Wait.P99 = "pg", update.Count, stats.Millis(600*ms)
			call := t.calls(Backend, "GET tax:80", 1, 30*ms)
			call.Holding = map[string]time.Duration{"pg": call.Elapsed}
		}, "long-transaction", "Its UPDATE a waits 90 ms, probably for rows"},
		"a worker that takes too few jobs": {func(_ *Evidence, t *Task) {
			t.calls(Backend, "GET pdf:80", 1, 40*ms)
			t.Slots, t.Backlog = 1, 600*300*ms
		}, "jobs-queued", "waits 300 ms in its queue, and then takes 41 ms. Its worker runs 1 at a time. Raise the Worker's concurrency"},
		"one whose jobs compute": {func(_ *Evidence, t *Task) { t.Slots, t.Backlog = 1, 600*300*ms }, "jobs-queued", "more concurrency would not help"},
		"a loop that polls":      {func(_ *Evidence, t *Task) { t.calls(Timer, "setTimeout", 4, 50*ms) }, "sleep-loop", "about 4 times and for 200 ms"},
		"a backend that hangs at times": {func(_ *Evidence, t *Task) {
			call := t.calls(Backend, "GET prices:80", 1, 85*ms)
			call.Unanswered = 24
			call.Wait.P50, call.Wait.P99, call.Wait.Max = stats.Millis(5*ms), stats.Millis(2*time.Second), stats.Millis(2*time.Second)
		}, "slow-call", "4% of them get no answer before a timeout"},
		"a backend that is always given up on": {func(_ *Evidence, t *Task) {
			t.calls(Backend, "GET prices:80", 1, 150*ms).Unanswered = 600
			t.Calls[0].Wait.P99 = stats.Millis(150 * ms)
		}, "slow-call", "100% of them get no answer"},
		"a slow backend with no keep-alive": {func(_ *Evidence, t *Task) {
			t.calls(Backend, "GET prices:80", 1, 600*ms).NewConnections = 1
		}, "slow-call", "Its calls also open new connections"},
		"an ORM's models": {func(_ *Evidence, t *Task) {
			t.blocks()
			t.Code[&stacks.Frame{Function: report.Function{Name: "init", File: "/app/node_modules/mongoose/lib/document.js"}}] = 2 * t.Loop
		}, "blocking-task", "67% of its time on the loop is in mongoose. If it fetches many rows"},
		"another client that holds Redis up": {func(_ *Evidence, t *Task) {
			call := t.calls(Redis, "redis GET", 1, ms/10)
			call.Behind, call.Queued = call.Name, stats.Dist{Mean: stats.Millis(8 * ms), P99: stats.Millis(130 * ms), Max: stats.Millis(150 * ms)}
		}, "slow-call", "SLOWLOG"},
		"a slow query that fills it": {func(e *Evidence, t *Task) {
			t.calls(SQL, "SELECT b", 1, ms)
			e.fills(t.calls(SQL, "SELECT a", 1, 200*ms))
		}, "slow-call", "That fills pg"},
		"a query that is out of line, and fills a pool of the usual size": {func(e *Evidence, t *Task) {
			victim := &Task{Name: "GET /b", Units: 600, Delays: map[engine.Queue]time.Duration{engine.ResourceQueue(0): time.Minute}}
			victim.calls(SQL, "SELECT b", 1, ms/4).Resource = "pg"
			e.Tasks = append(e.Tasks, victim)
			e.fills(t.calls(SQL, "SELECT a", 1, 30*ms))
			e.Pools[0].Size = 10
		}, "slow-call", "EXPLAIN"},
		"a backend that is slow at times": {func(_ *Evidence, t *Task) {
			wait := &t.calls(Backend, "GET prices:80", 1, 70*ms).Wait
			wait.P50, wait.P99, wait.Max = stats.Millis(20*ms), stats.Millis(time.Second), stats.Millis(time.Second)
		}, "slow-call", "sometimes waits 1 s"},
		"a block, and the rush for a pool after it": {func(e *Evidence, t *Task) {
			t.blocks()
			t.Held = 150 * ms
			e.fills(t.calls(SQL, "SELECT a", 1, ms/5))
		}, "blocking-task", "in render"},
		"many quick queries": {func(_ *Evidence, t *Task) { t.calls(SQL, "SELECT a", 30, ms/10) }, "n-plus-one", "30 calls"},
		"many queries that fill the loop": {func(_ *Evidence, t *Task) {
			t.calls(SQL, "SELECT a", 30, ms)
			t.Loop = 55 * time.Second
		}, "n-plus-one", "30 calls"},
		"a library that works in pieces": {func(_ *Evidence, t *Task) {
			const file = "/app/node_modules/bcryptjs/index.js"
			t.blocks(report.Function{Name: "compare", File: file})
			t.Code[&stacks.Frame{Function: report.Function{Name: "next", File: file}}] = t.Loop
		}, "blocking-task", "100% of that is in render, mostly calling bcryptjs's compare"},
		"many queries that fill it": {func(e *Evidence, t *Task) { e.fills(t.calls(SQL, "SELECT a", 40, ms)) }, "n-plus-one", "40 calls of SELECT a"},
		"a leak that fills it": {func(e *Evidence, t *Task) {
			e.fills(t.calls(SQL, "SELECT a", 1, ms))
			e.Pools[0].AddLeak(Leak{Task: t.Name, Site: report.Function{Name: "find"}, Slots: 1})
		}, "connection-leak", "GET /a took 1 of them in find"},
		"calls in a row": {func(_ *Evidence, t *Task) {
			t.calls(Backend, "GET prices:80", 1, 40*ms)
			t.calls(Backend, "GET stock:80", 1, 50*ms)
		}, "serial-calls", "Promise.all"},
		"computing": {func(_ *Evidence, t *Task) { t.blocks() }, "blocking-task", "100% of that is in render"},
		"a pattern": {func(_ *Evidence, t *Task) { t.blocks(report.Function{Name: report.RegExp}) }, "blocking-task", "backtracks"},
		"a hash": {func(_ *Evidence, t *Task) {
			t.blocks(report.Function{Name: "scryptSync", File: "node:internal/crypto/scrypt"})
		}, "sync-call", "Use crypto.scrypt,"},
		"files that require reads": {func(_ *Evidence, t *Task) {
			t.blocks(report.Function{Name: "require", File: "node:internal/modules/helpers"}, report.Function{Name: "readFileSync", File: "node:fs"})
		}, "late-load", "loading modules"},
		"many light routes": {func(e *Evidence, _ *Task) {
			for i := range 9 {
				e.Tasks = append(e.Tasks, &Task{Name: fmt.Sprint("GET /", i), Units: 6000, Loop: 6 * time.Second})
			}
		}, "loop-saturated", "91% busy, and no one route"},
		"a full heap": {func(e *Evidence, _ *Task) { e.Heap.Live, e.Heap.Limit = 200*megabyte, 235*megabyte }, "heap-near-limit", "--max-old-space-size=448"},
		"a fragmented heap": {func(e *Evidence, _ *Task) {
			e.Heap.Live, e.Heap.Limit, e.Heap.Collecting = 61*megabyte, 90*megabyte, 5*time.Second
		}, "heap-near-limit", "--max-old-space-size=128"},
		"a leak that fills the heap": {func(e *Evidence, _ *Task) {
			e.Heap.Live, e.Heap.Limit, e.Heap.Growth = 200*megabyte, 240*megabyte, 2*megabyte
		}, "memory-leak", "full in 20 s"},
		"a leak outside it": {func(e *Evidence, _ *Task) { e.Heap.OutsideGrowth = megabyte }, "memory-leak", "RSS that grows, and not the heap"},
		"scavenges of one query's rows": {func(e *Evidence, t *Task) {
			e.Heap.Scavenging, e.Heap.SemiSpace = 5*time.Second, 16*megabyte
			t.calls(SQL, "SELECT a", 1, ms).Parsing = t.Loop / 3
		}, "frequent-scavenges", "GET /a has 100% of the other work, so it probably makes most of them. Reading the reply to SELECT a is 33% of that."},
		"scavenges": {func(e *Evidence, _ *Task) {
			e.Heap.Scavenging, e.Heap.SemiSpace = 5*time.Second, 16*megabyte-4096
		}, "frequent-scavenges", "--max-semi-space-size=64"},
	} {
		t.Run(name, func(t *testing.T) {
			e, task := service()
			tc.fault(e, task)
			advice := Measured(e)
			if len(advice) != 1 || advice[0].ID != tc.id {
				t.Fatalf("want only %s: %+v", tc.id, advice)
			}
			check.Contains(t, advice[0].Text, tc.text)
			check.Equal(t, "it has a headline", advice[0].Headline != "", true)
		})
	}
}

func TestOneBriefHoldAmongManyRequestsIsNoCause(t *testing.T) {
	for holds, want := range map[time.Duration]int{1: 0, 2: 1} {
		e, task := service()
		task.blocks()
		e.Span, task.Loop, task.Blocking = 4*time.Second, 600*ms, holds*task.Held
		check.Equal(t, fmt.Sprintf("causes for %d holds", holds), len(Measured(e)), want)
	}
}

func TestTheSourceSaysWhatAFunctionSpendsItsOwnTimeOn(t *testing.T) {
	for name, tc := range map[string]struct {
		own, library, text string
	}{
		"a statement of SQLite's": {"const db = require('better-sqlite3')();\n\nfunction render() {\n  return byName.get(1);\n}", "", "EXPLAIN QUERY PLAN"},
		"a map in a loop":         {"const db = require('better-sqlite3')();\n\nfunction render() {\n  for (const a of b) c.get(a);\n}", "", "Make it cheaper"},
		"a framework's JSON":      {"\n\nfunction render() {\n  load();\n  send(rows);\n}", "function send(body) {\n  JSON.stringify(body);\n}", "writing JSON on line 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			const library = "/node_modules/web/index.js"
			check.Must(t, os.CopyFS(".", fstest.MapFS{"app.js": {Data: []byte(tc.own)}, "lib" + library: {Data: []byte(tc.library)}}))
			e, task := service()
			if tc.library == "" {
				task.blocks()
			} else {
				task.blocks(report.Function{Name: "send", File: "lib" + library, Line: 1})
			}
			check.Contains(t, Measured(e)[0].Text, tc.text)
		})
	}
}

func TestAHealthyServiceIsToldSoWithItsHeadroom(t *testing.T) {
	e, task := service()
	task.calls(SQL, "SELECT a", 2, 10*ms).Resource = "pg"
	e.Pools = []*Pool{{Name: "pg", Size: 2, Asked: 1200}}
	e.Heap.Live, e.Heap.Limit = 61*megabyte, 90*megabyte
	advice := Measured(e)
	check.Equal(t, "advice", advice, []report.Advice{})
	text, room := Summary(e, advice)
	check.Contains(t, text, "healthy")
	check.Contains(t, text, "The servers that it calls may have less room")
	check.Equal(t, "headroom", room, &report.Headroom{Limit: "the pool pg", Use: 0.1, Factor: 7})

	e.WorkerUse = 0.35
	_, room = Summary(e, advice)
	check.Equal(t, "headroom with busy workers", room, &report.Headroom{Limit: "the worker pool", Use: 0.35, Factor: 2})
	e.Errors = 300
	text, _ = Summary(e, advice)
	check.Contains(t, text, "50% of requests fail")
}

func TestAServiceWithASlowTailIsNotHealthyThoughNoCauseIsFound(t *testing.T) {
	for part, want := range map[engine.Part]string{
		engine.PartIO:  "5% of GET /a's requests take about 100 ms, where the rest take 1.1 ms. They wait most for their calls.",
		engine.PartCPU: "healthy", // some of its requests just have more to do
	} {
		e, task := service()
		task.Slow.Units, task.Slow.Parts[part] = 30, 3*time.Second
		task.Parts[part] += 3 * time.Second
		text, _ := Summary(e, nil)
		check.Contains(t, text, want)
	}
}

func TestAServiceThatWaitsLongForWhatWasNotSeenIsNotHealthy(t *testing.T) {
	for want, fault := range map[string]func(*Task){
		"GET /a takes 201 ms, and for most of that it has no call of its own": func(t *Task) { t.Parts[engine.PartIO] = 600 * 200 * ms },
		"GET /a takes 3.0 s, and for most of that":                            func(t *Task) { t.calls(Other, "shared setTimeout", 1, 3*time.Second) },
		"GET /a waits 500 ms for a timer. If that is a timeout":               func(t *Task) { t.calls(Timer, "setTimeout", 1, 500*ms) },
	} {
		e, task := service()
		fault(task)
		text, room := Summary(e, Measured(e))
		check.Contains(t, text, "No cause stands out, but "+want)
		check.Equal(t, "headroom", room, nil)
	}
}

func TestALongQueryOnASingleConnectionIsNoLeak(t *testing.T) {
	e, task := service()
	e.Pools = []*Pool{{Name: "pg_client", Size: 1, Leaks: []Leak{{Task: task.Name, Slots: 1}}}}
	check.Equal(t, "advice", Measured(e), []report.Advice{})
}

func TestACallInATransactionStillFillsItsOwnPool(t *testing.T) {
	e, task := service()
	task.calls(SQL, "BEGIN", 1, ms/10).Resource = "outer"
	call := task.calls(SQL, "SELECT a", 1, 30*ms)
	e.fills(call)
	e.Pools = append(e.Pools, &Pool{Name: "outer", Size: 10})
	call.Holding = map[string]time.Duration{"outer": call.Elapsed}
	var ids []string
	for _, a := range Measured(e) {
		ids = append(ids, a.ID)
	}
	check.Equal(t, "causes", ids, []string{"connections-exhausted", "long-transaction"})
}

func TestCallsOnOneKeptConnectionCannotBeMadeSideBySide(t *testing.T) {
	for inTransaction, causes := range map[int]int{0: 1, 1800: 0} {
		e, task := service()
		task.calls(SQL, "SELECT a", 3, 20*ms).InTransaction = inTransaction
		check.Equal(t, fmt.Sprint("causes with ", inTransaction, " in transactions"), len(Measured(e)), causes)
	}
}

func TestAPoolThatStandsStillIsDeadlockedOnlyIfNoCallTakesThatLong(t *testing.T) {
	for longest, want := range map[time.Duration]bool{50 * ms: true, 4 * time.Second: false} {
		e, task := service()
		call := task.calls(SQL, "SELECT a", 1, 8*ms)
		call.Wait.Max = stats.Millis(longest)
		e.fills(call)
		e.Pools[0].Standstill, e.Pools[0].Nester = 4*time.Second, Holder{Task: task.Name}
		check.Equal(t, fmt.Sprint("a deadlock, with calls of up to ", longest), Measured(e)[0].ID == "connection-deadlock", want)
	}
}

func TestACauseThatHasGoneIsNotDescribed(t *testing.T) {
	all, task := service()
	task.blocks()
	latest, since := service()
	check.Equal(t, "entries once the route is quick", len(StillTrue(Measured(all), all, latest)), 0)
	since.Units = 1
	check.Equal(t, "entries while it has had too few requests to tell", len(StillTrue(Measured(all), all, latest)), 1)
}

func TestAFewSamplesOfATaskAreNoCauseUnlessAllTheSamplesAgree(t *testing.T) {
	for sampled, causes := range map[time.Duration]int{40 * ms: 0, 6 * time.Second: 1} {
		e, task := service()
		task.blocks(report.Function{Name: "readFileSync", File: "node:fs"})
		task.Held, task.Blocking, task.Loop = 0, 0, 6*time.Second
		e.Code = stacks.Times{}
		for stack := range task.Code {
			task.Code[stack], e.Code[stack] = 40*ms, sampled
		}
		check.Equal(t, fmt.Sprint("causes with ", sampled, " of samples"), len(Measured(e)), causes)
	}
}

func TestACrowdedServerIsAtItsLimitOnlyIfItsCallsAreUsuallySlow(t *testing.T) {
	for usual, want := range map[time.Duration]bool{300 * ms: true, ms: false} {
		e, task := service()
		call := task.calls(SQL, "UPDATE a", 1, 300*ms)
		call.Wait.P50, call.Wait.P99, call.Wait.Max = stats.Millis(usual), stats.Millis(time.Second), stats.Millis(time.Second)
		e.fills(call)
		first := worded(inquire(e, map[string]bool{"pg": true}))[0]
		check.Equal(t, "the cause", first.ID, "slow-call")
		check.Equal(t, fmt.Sprint("crowded, with calls of usually ", usual), strings.Contains(first.Text, "more connections would not help"), want)
	}
}

func TestASlowCallCostsThoseWhoShareItsAnswerToo(t *testing.T) {
	e, task := service()
	task.calls(SQL, "SELECT a", 1, 300*ms)
	alone := Measured(e)[0].Cost
	task.calls(Other, "shared SELECT a", 1, 150*ms)
	check.Equal(t, "its cost", Measured(e)[0].Cost, alone*3/2)
}

func TestACallThatWasSeenOnceIsSlowIfMoreHaveSharedItThanOneCouldServe(t *testing.T) {
	for sharers, want := range map[int]int{4: 0, 40: 1} {
		e, task := service()
		call, shared := task.calls(Backend, "GET rates", 1, 400*ms), task.calls(Other, "shared GET rates", 1, 200*ms)
		call.Units, call.Count = 1, 1
		shared.Units, shared.Count = sharers, sharers
		check.Equal(t, fmt.Sprint("causes, with ", sharers, " who shared it"), len(Measured(e)), want)
	}
}

func TestWaitingForTheLoopBehindNobodyKnownGoesToThoseThatKeepItBusy(t *testing.T) {
	e, task := service()
	job := &Task{Name: "background", Background: true, Loop: 3 * task.Loop}
	e.Tasks = append(e.Tasks, job)
	task.Parts[engine.PartLoop] = 4 * time.Second
	check.Equal(t, "the job's part", e.delaysOf(job, engine.QueueLoop), 3*time.Second)
}

func TestATimersWorkDoesNotGrowWithTheTrafficInTheHeadroom(t *testing.T) {
	e, _ := service()
	e.Fixed = 18 * time.Second
	e.Tasks = append(e.Tasks, &Task{Name: "background", Background: true, Loop: e.Fixed})
	room := headroom(e)
	check.Equal(t, "headroom", room, &report.Headroom{Limit: theLoop, Use: 0.31, Factor: 40})
}

func TestQueriesOfATransactionAreNotMadeSideBySideThoughItsPoolIsUnknown(t *testing.T) {
	e, task := service()
	task.calls(SQL, "SELECT a", 1, 16*ms)
	task.calls(SQL, "SELECT b", 1, 16*ms)
	check.Equal(t, "causes with no transaction", len(Measured(e)), 1)
	task.calls(SQL, "BEGIN", 1, ms)
	check.Equal(t, "causes with one", len(Measured(e)), 0)
}

func TestAHealthyServiceIsToldOfALongCallAndOfABusyWorker(t *testing.T) {
	e, task := service()
	task.calls(Backend, "GET auth:80", 1, 250*ms)
	text, _ := Summary(e, Measured(e))
	check.Contains(t, text, "Most of GET /a's time is GET auth:80, which takes 250 ms.")
	task.Slots = 10
	text, _ = Summary(e, Measured(e))
	check.Contains(t, text, "The worker of GET /a is the nearest limit, at 25% busy")
}
