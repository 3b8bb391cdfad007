package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// LongHold is the shortest hold on the loop that others notice.
const LongHold = 20 * time.Millisecond

const (
	// A task blocks if its long holds take oftenHeld of all time, which is what lag's p99 shows. One hold of stall is enough.
	oftenHeld, stall = 0.01, 200 * time.Millisecond
	// On a loop that is busyLoop busy, so does one that has heavyTask of its work.
	busyLoop, heavyTask = 0.6, 0.15
	// noticeable is the share of all time at which code with a remedy is worth it, however short its holds.
	noticeable = 0.05
)

// costOf puts the waiting behind a task that blocks down to its long holds.
func (q *inquiry) costOf(c charge) time.Duration {
	waiting := scaled(q.delaysOf(c.of, engine.QueueLoop), c.share)
	if !c.of.Background {
		waiting += c.took()
	}
	return waiting
}

// findStuckLoop tells of a hold that has gone on for too long to be a slow request.
func (q *inquiry) findStuckLoop() {
	const tooLong = 3 * time.Second
	if q.Stuck == nil || q.Stuck.For < tooLong {
		return
	}
	f := q.add(&finding{Advice: about("stuck-loop", q.Stuck.For, tooLong), cost: q.Stuck.For})
	f.IsFatal, f.Function = true, cmp.Or(q.Stuck.Caller, q.Stuck.Function)
	f.Headline = "The loop is stuck" + in(f.Function)
	f.Cause = fmt.Sprintf("The loop is stuck%s, and has answered nothing for at least %s.", in(f.Function), format.Duration(q.Stuck.For))
	f.Cure = "Look there for a loop that never ends, a pattern that backtracks, or an input far larger than usual."
	if q.Stuck.Task != "" {
		f.Tasks = []string{q.Stuck.Task}
		f.Cause += " " + q.Stuck.Task + " began it."
	}
	switch {
	case q.Stuck.Name == "":
		f.Cause += " No sample shows where, so it is probably in a native call."
		f.Cure = "Look for a Sync function that waits for a child process, a pipe or a disk."
	case q.Stuck.Caller.Name != "":
		f.Cause += " It is calling " + qualified(q.Stuck.Function) + "."
	}
}

func (q *inquiry) blocks(t *Task) bool { return t.Held >= stall || q.ofTime(t.Blocking) >= oftenHeld }

// heldOnce reports whether only one of a task's many units has held the loop, and briefly. The first does, as its code
// is compiled, and in a short run that alone is enough of the time.
func (t *Task) heldOnce() bool {
	return t.Units >= fewestRequests && t.Held < stall && t.Blocking < t.Held*3/2
}

// findBlockers gives each culprit one finding, whichever tasks come to it.
func (q *inquiry) findBlockers() {
	charges := map[culprit][]charge{}
	for _, t := range q.Tasks {
		isStuck := func(f *finding) bool {
			return f.ID == "stuck-loop" && t.Blocking < q.Stuck.For*3/2 && t.Held > q.Stuck.For/2
		}
		if slices.ContainsFunc(q.findings, isStuck) {
			continue
		}
		blocks := q.blocks(t)
		isHeavy := q.loopUse() >= busyLoop && q.ofTime(t.Loop) >= heavyTask*q.loopUse()
		if blocks && 2*t.Chunked > t.Loop {
			q.addChunks(t)
			continue
		}
		for _, c := range chargesOf(t, blocks) {
			if blocks && (c.remedy != nil || !t.heldOnce()) || isHeavy || q.isWorthItsRemedy(c) {
				charges[c.culprit] = append(charges[c.culprit], c)
			}
		}
	}
	for _, same := range charges {
		slices.SortStableFunc(same, func(a, b charge) int { return cmp.Compare(q.costOf(b), q.costOf(a)) })
		if repeats := q.repeatedCallsOf(same[0]); repeats != nil {
			repeats.cost += q.costOf(same[0])
			repeats.fillsLoop = true
		} else {
			q.addBlocker(same)
		}
	}
}

// isWorthItsRemedy reports whether some code takes a noticeable share of all time. A task's own samples
// may be few, and from a cold start, so all the samples must bear that out.
func (q *inquiry) isWorthItsRemedy(c charge) bool {
	if c.remedy == nil || q.ofTime(c.took()) < noticeable {
		return false
	}
	var sampled time.Duration
	for stack, d := range q.Code {
		if remedy, _ := remedyFor(stack); remedy == c.remedy {
			sampled += d
		}
	}
	return q.ofTime(sampled) >= noticeable
}

// repeatedCallsOf is the finding on a task's many calls, if those are what its libraries are busy with.
func (q *inquiry) repeatedCallsOf(c charge) *finding {
	for _, call := range c.of.Calls {
		if f := q.claimed[call]; f != nil && f.ID == "n-plus-one" && c.remedy == nil && (!c.site.InApplication() || !c.blocks) {
			return f
		}
	}
	return nil
}

// addBlocker makes a finding of one culprit's charges, of which the first is the costliest.
func (q *inquiry) addBlocker(charges []charge) {
	first, task := charges[0], charges[0].of
	f := q.add(&finding{Advice: about("blocking-task", task.Held, LongHold), rewrite: withoutCode(charges)})
	f.Function = first.site
	for _, c := range charges {
		f.cost, f.Tasks = f.cost+q.costOf(c), append(f.Tasks, c.of.Name)
	}
	doers := f.blameLeaver(task)
	f.Cause = fmt.Sprintf("%s holds the loop for %s at a time", subject(doers), format.Duration(task.Held))
	f.Headline = fmt.Sprintf("%s holds the loop for %s%s", subject(doers[:1]), format.Duration(task.Held), in(first.site))
	if !first.blocks {
		f.Headline = fmt.Sprintf("%s keeps the loop %s busy%s", doers[0], format.Percent(q.ofTime(task.Loop)), in(first.site))
		f.ID, f.Value, f.Threshold, f.Unit = "loop-saturated", round(q.loopUse()), busyLoop, "share"
		f.Cause = fmt.Sprintf("%s keeps the loop busy for %s of the time", subject(doers), format.Percent(q.ofTime(task.Loop)))
	}
	share, parsed := format.Percent(first.share), task.mostParsed()
	switch {
	case parsed != nil && !first.site.InApplication():
		f.Headline = strings.TrimSuffix(f.Headline, in(first.site)) + " to read " + parsed.Name
		f.blameReply(parsed)
	case first.remedy != nil:
		f.ID, f.Cure = first.remedy.id, naming(first.remedy.cure, first.callee)
		f.Cause += fmt.Sprintf(", and %s spends %s of that %s%s.", cmp.Or(nameOf(first.site), "it"), share, naming(first.remedy.doing, first.callee), onLine(first.site, first.callee))
	case isInNativeCalls(task.Code) && !first.site.InApplication():
		f.Function, f.rewrite = report.Function{}, nil
		f.Headline = strings.TrimSuffix(f.Headline, in(first.site)) + " in a native call"
		f.Cause += ", mostly in a native call, such as a synchronous query. An attached probe cannot see which, nor who makes it."
		f.Cure = "Look for one in that route, or run the service under tuneloop watch, which gives its line."
	case first.site.Name != "":
		f.Cause += fmt.Sprintf(", and %s of that is in %s", share, qualified(first.site))
		if first.callee != "" {
			f.Cause += ", mostly calling " + first.callee + onLine(first.site, first.callee)
		}
		f.Cause += "."
		f.Cure = "Make it cheaper, give it less to do, or keep its result."
		f.blameLibrary(task, first.share)
		if first.blocks && first.share >= 0.5 && first.carriedOn < leading && first.site.InApplication() {
			f.Cure += " It is one unbroken piece of computing, so it could also run on a worker thread."
		}
	case len(task.Code) == 0:
		f.Cause += ". No sample shows in which function."
		f.Cure = "Watch it for longer, or with --profile, which samples more often."
	default:
		f.Cause += ", and no one function stands out."
		if first.callee != "" {
			f.Cause += " The most time is in " + first.callee + "."
		}
		f.Cure = "Have it fetch and return less, keep its answers for a while, or run more processes."
		f.vary = anotherFolder
		f.blameLibrary(task, 0)
	}
}

// blameLeaver takes the task that does a finding's work, which is the first of its tasks. If that work comes
// after some route's answers, the route takes its place. It returns the tasks as a sentence names them.
func (f *finding) blameLeaver(doer *Task) []string {
	f.doer = doer
	route := doer.leaverOf(f.Function)
	if route == "" {
		return f.Tasks
	}
	others := slices.DeleteFunc(f.Tasks[1:], func(task string) bool { return task == route })
	f.Tasks = slices.Concat([]string{route}, others)
	return slices.Concat([]string{"Work after the answer to " + route}, others)
}

// mostParsed is the call whose replies are most of a task's work, or nil.
func (t *Task) mostParsed() *Call {
	if c := t.longestToParse(); c != nil && 2*c.Parsing > t.Loop {
		return c
	}
	return nil
}

// longestToParse is nil if a task makes no call to a known server.
func (t *Task) longestToParse() (longest *Call) {
	for _, c := range t.Calls {
		if c.Class != Other && (longest == nil || c.Parsing > longest.Parsing) {
			longest = c
		}
	}
	return longest
}

// blameReply ends a finding's first sentence with the call whose reply is too large.
func (f *finding) blameReply(c *Call) {
	f.Call, f.Function, f.rewrite = c.Name, c.site(), withSmallReplies(c)
	f.Cause += fmt.Sprintf(", and %s of its work is the driver reading the reply to %s%s.", format.Percent(min(ratio(c.Parsing, c.Task.Loop), 1)), c.Name, in(f.Function))
	f.Cure = "Ask for fewer rows or fields at once, with a limit, pages or a cursor. Chunking your own code cannot reach this."
}

// isInNativeCalls reports whether an attached process's samples mostly are.
func isInNativeCalls(times stacks.Times) bool {
	var native time.Duration
	for stack, d := range times {
		if stack.Name == nativeCall {
			native += d
		}
	}
	return 2*native > times.Total()
}

func (q *inquiry) addChunks(t *Task) {
	f := q.add(&finding{Advice: about("chunks-too-large", t.Held, LongHold), cost: q.delaysOf(t, engine.QueueLoop)})
	f.Tasks = []string{t.Name}
	f.Function, _ = hottest(t.Code, 1)
	f.Headline = fmt.Sprintf("%s holds the loop for %s a chunk", t.Name, format.Duration(t.Held))
	f.Cause = fmt.Sprintf("%s goes through a list in chunks that hold the loop for %s each.", t.Name, format.Duration(t.Held))
	f.turn = &turn{key: scenario.ChunkSize, otherwise: "Make the work on each item cheaper.", cure: func(size int) string {
		if size == 0 {
			return "Make the chunks smaller."
		}
		return fmt.Sprintf("Lower the chunk size to %d.", size)
	}}
	f.Cure = f.turn.cure(0)
}

// findFullLoop looks for a loop that has too much to do, though no one task is to blame.
func (q *inquiry) findFullLoop() {
	const full = 0.8
	isOfLoop := func(f *finding) bool {
		return f.fillsLoop || slices.Contains([]string{"blocking-task", "loop-saturated", "sync-call", "heap-near-limit", "threads-over-cores", "cpu-quota"}, f.ID)
	}
	if q.loopUse() < full || slices.ContainsFunc(q.findings, isOfLoop) {
		return
	}
	f := q.add(&finding{Advice: aboutShare("loop-saturated", q.loopUse(), full), cost: q.total(engine.PartLoop)})
	work, all := map[string]time.Duration{}, stacks.Times{}
	for _, t := range q.Tasks {
		work[t.Name] = t.Loop
		for stack, d := range t.Code {
			all[stack] += d
		}
	}
	f.Tasks = byValue(work)
	f.Headline = "The loop is " + format.Percent(q.loopUse()) + " busy"
	f.Cause = f.Headline + ", and no one route is to blame."
	if f.Function, _ = hottest(all, scaled(all.Total(), leading)); f.Name != "" {
		f.Cause += " They spend the most time in " + qualified(f.Function) + "."
	}
	f.Cure = "Make what they share cheaper, or run more processes."
}
