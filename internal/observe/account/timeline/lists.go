package timeline

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// maxItems is the most that a scenario's stage may have.
const maxItems = 1_000_000_000

// A list is one that a request went through with the exported module's forEachChunked.
// Its chunks are saved as one step, which the model cuts up by its own settings.
type list struct {
	period
	items int32
}

func (t *Timeline) list(f *probe.Listed) {
	if u := t.open[f.Unit]; u != nil && len(u.lists) < maxSlicesOfUnit {
		u.lists = append(u.lists, list{period{f.From, f.At}, int32(min(max(f.Items, 1), maxItems))})
	}
}

// inList reports whether the request was between two chunks just before that instant.
func (r *request) inList(at time.Duration) bool {
	return slices.ContainsFunc(r.lists, func(l list) bool { return l.from < at && at <= l.to })
}

// isPause reports whether a call is only the timer between two chunks.
func (r *request) isPause(c *call) bool {
	return c.first != nil && c.first.kind == probe.Timer && r.inList(c.to)
}

// appendOwn adds the application's own time in a visit, apart from what was in chunks.
func (r *request) appendOwn(steps []infer.Step, v *visit, own time.Duration) []infer.Step {
	for _, l := range r.lists {
		chunk := min(own, v.overlap(l.period))
		if chunk == 0 {
			continue
		}
		before := min(own-chunk, max(0, l.from-v.from-v.driver))
		if l.to > v.to { // the rest of the visit is the pause's own
			chunk = own - before
		}
		steps = appendWork(appendWork(steps, infer.Activity{Kind: infer.Own}, before), infer.Activity{Kind: infer.Chunks}, chunk)
		own -= before + chunk
		if l.from >= v.from {
			steps[len(steps)-1].Items += l.items
		}
	}
	return appendWork(steps, infer.Activity{Kind: infer.Own}, own)
}
