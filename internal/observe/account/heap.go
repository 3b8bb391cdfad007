package account

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	mebibyte = 1 << 20 // the unit of Node's flags

	// V8 collects the old generation when it has grown halfway from what was live to
	// its limit. So collections crowd together once what is live is this share of it.
	crowdedLive = 0.7
	// crowdedUsed stands in for that until a collection shows what is live.
	crowdedUsed = 0.85
	// V8 counts whole pages, so a fragmented heap is full with less in it. That shows in
	// full collections that take this share of all time.
	fragmentedLive, heavyCollecting = 0.5, 0.03

	// Scavenges are worth a flag at these shares of the loop's busy time, and of all time.
	heavyScavenging, noticeableScavenging = 0.1, 0.01
	// largestSemiSpace is the most that is suggested. It takes three times as much memory.
	largestSemiSpace = 128 * mebibyte

	// HeapLimitAdvice is the ID of the advice on a heap that is near its limit.
	HeapLimitAdvice = "heap-near-limit"
)

// heapUse is what advice needs to know of the heap's generations.
type heapUse struct {
	old, oldLimit uint64 // at the last survey
	live          uint64 // of the old generation, just after its last collection; 0 before any
	semiSpace     uint64 // the largest seen
	scavenging    time.Duration
	collecting    time.Duration // in full collections
}

func (h *heapUse) addSurvey(s *probe.Survey) {
	if s.Old < h.old-h.old/50 { // nothing else frees so much
		h.live = s.Old
	}
	h.old, h.semiSpace = s.Old, max(h.semiSpace, s.SemiSpace)
	// V8's limit for the whole heap counts three semi-spaces.
	h.oldLimit = cmp.Or(s.OldLimit, s.HeapLimit-min(s.HeapLimit, 3*h.semiSpace))
}

func (h *heapUse) collectsHeavily(elapsed time.Duration) bool {
	return h.collecting.Seconds() > heavyCollecting*elapsed.Seconds()
}

// advice names the flags of Node's that would help. No model can try those.
func (h *heapUse) advice(busy, elapsed time.Duration) (all []report.Advice) {
	held, crowded, when := h.live, crowdedLive, " even after a collection"
	if h.live == 0 {
		held, crowded, when = h.old, crowdedUsed, ""
	}
	if h.collectsHeavily(elapsed) {
		crowded = fragmentedLive
	}
	if share := float64(held) / float64(h.oldLimit); h.oldLimit > 0 && share >= crowded {
		const step = 64
		all = append(all, report.Advice{
			ID: HeapLimitAdvice, Value: math.Round(100*share) / 100, Threshold: crowded, Unit: "share",
			Text: fmt.Sprintf("The heap is near its limit, at %d of %d MB%s, so V8 must collect it often, and stalls whichever route is running. "+
				"Try --max-old-space-size=%d if there is memory for it, or keep less on the heap.",
				held/mebibyte, h.oldLimit/mebibyte, when, (2*held/mebibyte/step+1)*step),
		})
	}
	share := h.scavenging.Seconds() / busy.Seconds()
	if share >= heavyScavenging && h.scavenging.Seconds() >= noticeableScavenging*elapsed.Seconds() && 0 < h.semiSpace && h.semiSpace <= largestSemiSpace/2 {
		size := uint64(1) << bits.Len64(h.semiSpace-1) // V8's are powers of two, less their pages' headers
		all = append(all, report.Advice{
			ID: "frequent-scavenges", Value: math.Round(100*min(share, 1)) / 100, Threshold: heavyScavenging, Unit: "share",
			Text: fmt.Sprintf("Scavenges of young objects take %s of the loop's busy time. Try --max-semi-space-size=%d, which takes up to three times that many MB. "+
				"They would be fewer, but longer if the objects stay in use, so watch it again.",
				format.Percent(min(share, 1)), min(max(4*size, 64*mebibyte), largestSemiSpace)/mebibyte),
		})
	}
	return all
}
