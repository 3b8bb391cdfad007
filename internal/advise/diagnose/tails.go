package diagnose

import (
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
)

// SlowUnit is the latency from which a unit counts in its task's Slow.
const SlowUnit = 50 * time.Millisecond

// Slow adds up some of a task's units.
type Slow struct {
	Units int
	Parts [engine.Parts]time.Duration
}

// Add counts some more.
func (s *Slow) Add(more Slow) {
	s.Units += more.Units
	for part, d := range more.Parts {
		s.Parts[part] += d
	}
}

// waitedFor names the parts of latency that are waits within the service.
var waitedFor = map[engine.Part]string{
	engine.PartIO: "their calls", engine.PartLoop: "the loop", engine.PartResource: "a pool's slot",
	engine.PartPool: "a worker", engine.PartThreadpool: "a libuv thread", engine.PartGC: "collections",
}

// slowTail is some words on a task of which some requests wait far longer than the rest take, or "". With no
// cause found for that, the service is still not healthy.
func slowTail(e *Evidence) string {
	const fewest, leastShare, leastRatio = 10, 0.02, 10
	for _, t := range e.Tasks {
		var slow time.Duration
		waits := map[string]time.Duration{}
		for part, d := range t.Slow.Parts {
			slow += d
			waits[waitedFor[engine.Part(part)]] += d
		}
		rest := t.Units - t.Slow.Units
		if t.Background || t.Slow.Units < fewest || ratio(t.Slow.Units, t.Units) < leastShare || rest < t.Slow.Units {
			continue
		}
		each, usual := slow/time.Duration(t.Slow.Units), (t.latency()-slow)/time.Duration(rest)
		if most := byValue(waits)[0]; most != "" && each >= leastRatio*usual {
			return fmt.Sprintf("%s of %s's requests take about %s, where the rest take %s. %s",
				format.Percent(ratio(t.Slow.Units, t.Units)), t.Name, format.Duration(each), format.Duration(usual), t.whySlow(most))
		}
	}
	return ""
}

// whySlow names the call, if they wait for one that is always slow and that only some requests make.
func (t *Task) whySlow(most string) string {
	for _, c := range t.Calls {
		if most == waitedFor[engine.PartIO] && c.Wait.P50.Duration() >= SlowUnit && 2*c.own() > t.Slow.Parts[engine.PartIO] {
			return "They wait most for " + c.Name + in(c.site()) + at(c.site()) + "."
		}
	}
	return "They wait most for " + most + ". Look for a job or another program that runs at those times."
}
