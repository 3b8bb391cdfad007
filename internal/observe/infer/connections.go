package infer

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

const (
	// usualKeepAlive is how long Node's server leaves an idle connection open.
	usualKeepAlive = 5 * time.Second
	// shortestKeepAlive is the least time for which any client is taken to keep one.
	shortestKeepAlive = time.Second
)

// A connectionUse is what one loop's requests show of their clients' connections.
type connectionUse struct {
	atStart  int // the fewest that can have been open at first
	peak     int // the most in use at once
	opened   int
	onDemand int // how many were opened while about all that had lately been needed were in use
}

// clients has them open a connection when all are in use, if they were seen to. They begin
// with those that they had at an instant, which is the end of any cold start.
func (a *analysis) clients(from time.Duration) (client engine.ClientSettings) {
	var all connectionUse
	var neededWarm, everOpenWhenWarm int
	for loop := range a.loops() {
		kept := slices.DeleteFunc(slices.Clone(loop), func(r request) bool {
			return a.tasks[r.route].background || a.tasks[r.route].opensConnections
		})
		whole := useOfConnections(kept)
		warm := useOfConnections(slices.DeleteFunc(kept, func(r request) bool { return r.start() < from }))
		all.peak += whole.peak
		all.opened += whole.opened
		all.onDemand += whole.onDemand
		neededWarm = max(neededWarm, warm.atStart)
		everOpenWhenWarm = max(everOpenWhenWarm, whole.atStart+whole.opened-warm.opened)
	}
	switch {
	case all.onDemand < enough || 4*all.onDemand < 3*all.opened:
	case 2*all.opened > 3*all.peak: // so some had closed
		client.Connections, client.KeepAlive = max(neededWarm, 1), usualKeepAlive
	default:
		client.Connections = max(everOpenWhenWarm, 1)
	}
	return client
}

// useOfConnections takes requests in the order of their ends.
func useOfConnections(byEnd []request) (use connectionUse) {
	var lately int // the most in use, since about shortestKeepAlive ago
	var latelyAt time.Duration
	byStart := slices.SortedFunc(slices.Values(byEnd), func(p, q request) int { return cmp.Compare(p.start(), q.start()) })
	for i, r := range byStart {
		ended := sort.Search(len(byEnd), func(j int) bool { return byEnd[j].end >= r.start() })
		inUse := i + 1 - ended
		if inUse >= lately || r.start()-latelyAt > shortestKeepAlive {
			lately, latelyAt = inUse, r.start()
		}
		if r.opens {
			use.opened++
		}
		if r.opens && inUse > 1 && 4*inUse >= 3*lately { // a client reads its answers a little late
			use.onDemand++
		}
		use.atStart = max(use.atStart, inUse-use.opened)
		use.peak = max(use.peak, inUse)
	}
	return use
}
