package panel

import (
	"math"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// causeLook is how a task's time in a part is drawn. Its own CPU time is solid and its own
// I/O thin, both in its colour. A wait is a double line, in the colour of the task it was behind.
func (m marks) causeLook(task int, cause stats.Cause) span {
	switch cause.Part {
	case engine.PartCPU:
		return span{m.glyph(task, "■"), m.ink(task)}
	case engine.PartIO:
		return span{"━", m.ink(task)}
	case engine.PartLoop, engine.PartPool, engine.PartThreadpool, engine.PartResource:
		behind := m.index(cause.Behind)
		return span{strings.ToLower(m.glyph(behind, "═")), m.ink(behind)}
	default:
		return span{"•", canvas.Dim}
	}
}

// drawTail shares a row among the parts of a task's slowest requests, the largest first.
func (m marks) drawTail(c canvas.Canvas, task int, causes []stats.Cause) {
	x, sum := 0, 0.0
	for _, cause := range causes {
		sum += cause.Share
		look := m.causeLook(task, cause)
		for ; x < int(math.Round(sum*float64(c.W))); x++ {
			c.Put(x, 0, look.text, look.ink)
		}
	}
	for ; x < c.W; x++ {
		c.Put(x, 0, "·", canvas.Faint)
	}
}

// oftenFrozen is the share of the time from which a CPU quota explains a wait for a thread.
const oftenFrozen = 0.25

// causeWords says as much of a task's main cause as fits in a width, as "61% waiting for db".
func (m marks) causeWords(row *taskRow, room int) []span {
	cause := row.causes[0]
	share := span{format.Percent(cause.Share) + " ", canvas.Strong}
	if cause.For == "" {
		return []span{share, {cause.String(), canvas.Plain}}
	}
	words := []span{share, {"waiting for " + cause.For, canvas.Plain}}
	var endings [][]span // the longest first
	forThread := cause.Part == engine.PartLoop || cause.Part == engine.PartPool
	switch {
	case forThread && row.frame.Latest.Figures.Throttled >= oftenFrozen:
		endings = [][]span{{dim(", often "), {"frozen by the quota", canvas.Bad}}, {dim(", "), {"frozen", canvas.Bad}}}
		if width(words...)+width(endings[1]...) > room {
			words[1].text = "awaits " + cause.For
		}
	case cause.Behind != "":
		endings = [][]span{{dim(", behind "), {cause.Behind, m.ink(m.index(cause.Behind))}}}
	}
	for _, ending := range endings {
		if width(words...)+width(ending...) <= room {
			return append(words, ending...)
		}
	}
	if width(words...) > room {
		words[1].text = "awaits " + cause.For
	}
	return words
}
