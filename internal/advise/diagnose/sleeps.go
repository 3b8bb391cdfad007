package diagnose

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
)

// findSleepingLoops looks for a timer that requests wait for again and again, as they do to poll or to retry.
func (q *inquiry) findSleepingLoops() {
	const leastRepeats, leastShare = 1.3, 0.3 // the second is of the route's latency
	isLoop := func(c *Call) bool {
		isLong := c.each(c.own()) >= SlowUnit && ratio(c.own(), c.Task.latency()) >= leastShare
		return c.Class == Timer && c.Units >= fewestCalls && c.repeats() >= leastRepeats && c.Alone >= 0.8 && isLong
	}
	for _, calls := range grouped(q.unclaimed(isLoop), origin) {
		first := calls[0]
		each := first.each(first.own()).Round(time.Millisecond)
		f := q.claim(about("sleep-loop", each, SlowUnit), calls, (*Call).own)
		f.Function = first.arranger()
		f.Headline = fmt.Sprintf("%s sleeps for %s%s", f.Tasks[0], format.Duration(each), in(f.Function))
		f.Cause = fmt.Sprintf("%s sleeps%s. %s of its requests do, about %s times and for %s in all.",
			subject(f.Tasks), in(f.Function), format.Percent(ratio(first.Units, first.Task.Units)), format.Number(first.repeats()), format.Duration(each))
		f.Cure = "If that polls for a rate limit or a lock, raise the limit or ask less of it. If it retries, mend what fails. If it only pauses, pause less."
		f.vary = anotherFolder
	}
}
