package timeline

import (
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// lump is the least background work that is told of. Less is saved up, or a trace
// would have a row for every timer.
const lump = 2 * time.Millisecond

// Work is a stretch of background work: what no request was waiting for.
type Work struct {
	At   time.Duration
	Step infer.Step
}

type background struct {
	owed     time.Duration
	finished []Work
}

func (b *background) addBackground(p period, cpu time.Duration) {
	b.owed += cpu
	if b.owed >= lump {
		b.finished = append(b.finished, Work{max(0, min(p.from, p.to-b.owed)), infer.Step{Took: b.owed}})
		b.owed = 0
	}
}
