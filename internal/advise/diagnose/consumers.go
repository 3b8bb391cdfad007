package diagnose

import "fmt"

// findBlockedConnections looks for commands that wait on their connection behind one which is meant to block.
func (q *inquiry) findBlockedConnections() {
	isBlocked := func(c *Call) bool {
		isBehindOne := blockingCommand.MatchString(c.Behind) && !blockingCommand.MatchString(c.Name)
		return isBehindOne && c.Count >= fewestCalls && c.Queued.Mean.Duration() >= longWait
	}
	for _, calls := range grouped(q.unclaimed(isBlocked), func(c *Call) string { return c.Behind }) {
		first := calls[0]
		f := q.claim(about("slow-call", first.Queued.Mean.Duration(), longWait), calls, (*Call).queued)
		f.Call, f.Function = first.Behind, longestSiteOf(first.Behind, q.ConnectionHolders)
		f.Headline = fmt.Sprintf("%s waits %v behind %s", f.Tasks[0], first.Queued.Mean, f.Call)
		f.Cause = fmt.Sprintf("%s waits %v to have %s answered, because %s%s blocks the same connection.",
			subject(f.Tasks), first.Queued.Mean, first.Name, f.Call, in(f.Function))
		f.Cure = "Give that command a connection of its own, as duplicate() makes."
		f.vary = anotherFolder
	}
}
