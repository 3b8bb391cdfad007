package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A path is a stretch of the runtime's code, which drops out of the processor's
// caches while it is not used.
type path struct{ lastUsed time.Duration }

// coldness uses the path, and returns how cold it was: 0 straight after another
// use, a half after coolDown, and towards 1 beyond.
func (p *path) coldness(now, coolDown time.Duration) float64 {
	gap := now - p.lastUsed
	p.lastUsed = now
	if gap == 0 {
		return 0
	}
	return float64(gap) / float64(gap+coolDown)
}

func cost(w engine.Warmth, coldness float64) time.Duration {
	return w.Warm + scale(w.Cold-w.Warm, coldness)
}

// cloneCost is what the sender and the receiver pay to pass a task's data.
func cloneCost(c *engine.Costs, t *engine.Task, bytes int64) (send, receive time.Duration) {
	switch {
	case bytes == 0 || t.Shared:
		return 0, 0
	case t.Transfer:
		send = c.Transfer
	case t.PayloadKind == engine.Buffer:
		send, receive = c.BufferSend, c.BufferReceive
	default:
		send, receive = c.ObjectSend, c.ObjectReceive
	}
	megabytes := float64(bytes) / 1e6
	return scale(send, megabytes), scale(receive, megabytes)
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
