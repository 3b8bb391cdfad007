package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// fewestRequests is how many it takes to call a service healthy.
const fewestRequests = 20

// Summary is a sentence on a service that has that advice, and how much more traffic it could take.
func Summary(e *Evidence, advice []report.Advice) (string, *report.Headroom) {
	requests := e.requests()
	switch {
	case len(advice) == 1:
		return "One cause stands out.", nil
	case len(advice) > 1:
		return fmt.Sprintf("%d causes stand out, the costliest first.", len(advice)), nil
	case e.Heap.MayLeak:
		return "No cause of waiting stands out, but the live heap has been growing. Watch for longer to tell a leak from a cache that fills.", nil
	case requests == 0:
		return "No request has been answered, so there is nothing to judge.", nil
	case requests < fewestRequests:
		return "No cause stands out, but " + format.Count(requests, "request") + " cannot show much.", nil
	}
	room := headroom(e)
	return fmt.Sprintf("The service is healthy: no cause of waiting stands out. %s is the nearest limit, at %s busy, which leaves room for about %s times this traffic.",
		format.Capitalised(room.Limit), format.Percent(room.Use), format.Number(room.Factor)), room
}

// headroom is by what is busiest. Queues grow quickly once that is mostly in use.
func headroom(e *Evidence) *report.Headroom {
	const mostly, farthest = 0.7, 100
	room := &report.Headroom{Limit: "the loop", Use: e.loopUse()}
	for _, pool := range e.Pools {
		var used time.Duration
		for _, c := range e.calls() {
			used += c.slotTime(pool.Name)
		}
		if use := e.ofTime(used / time.Duration(max(pool.Size, 1))); use > room.Use {
			room.Limit, room.Use = "the pool "+pool.Name, use
		}
	}
	room.Factor = round(min(max(mostly/room.Use, 1), farthest))
	if room.Factor >= 3 {
		room.Factor = math.Floor(room.Factor)
	}
	room.Factor, room.Use = math.Floor(10*room.Factor)/10, round(room.Use)
	return room
}

func round(x float64) float64 { return math.Round(1000*x) / 1000 }
