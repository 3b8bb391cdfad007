package service

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// connections are those that the clients keep open. A client opens another when all are in use,
// which is just when turns are long. So the requests of a burst also queue to be accepted.
type connections struct {
	used int             // how many of those that were open at the start have had a request
	idle []time.Duration // since when, the earliest first
}

// take reports whether one was free at an instant. It takes the one that was used last.
func (c *connections) take(at time.Duration, client *engine.ClientSettings) bool {
	if client.KeepAlive > 0 {
		closed, _ := slices.BinarySearch(c.idle, at-client.KeepAlive)
		c.idle = c.idle[closed:]
	}
	free, _ := slices.BinarySearch(c.idle, at+1)
	switch {
	case free > 0:
		c.idle = slices.Delete(c.idle, free-1, free)
	case c.used < client.Connections && (client.KeepAlive == 0 || at <= client.KeepAlive):
		c.used++
	default:
		return false
	}
	return true
}

func (c *connections) giveBack(at time.Duration) {
	if len(c.idle) < backlogLimit {
		c.idle = append(c.idle, at)
	}
}
