package account

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestSavedPausesKeepTheTotalTimeAndTheMeanLag(t *testing.T) {
	pauses := []timeline.Pause{{Took: 60 * ms, Major: true}, {Took: 5 * ms}, {Took: 5 * ms}, {Took: 30 * ms, InSteps: true}}
	for range 4 {
		pauses = append(pauses, timeline.Pause{Took: 15 * ms, Major: true})
	}
	// The major ones take 120 ms, and their squares add up to those of 3.2 pauses of 37.5 ms.
	check.Equal(t, "the collections", collections(pauses, period{0, time.Minute}, 3700*ms), engine.GCSettings{
		Minor: engine.Collection{Every: 1480 * ms, Pause: 5 * ms},
		Major: engine.Collection{Every: time.Second, Pause: 37500 * time.Microsecond},
	})
}
