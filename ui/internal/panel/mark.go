package panel

import (
	"slices"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// marks give each task one colour everywhere, and a letter where colours are not enough.
type marks struct {
	names      []string
	letters    bool
	background int // a watched process's task for the work of no request, or -1
}

func marksOf(c canvas.Canvas, f *feed.Frame) marks {
	m := marks{names: f.Tasks(), letters: c.Look.Letters, background: -1}
	if f.Watched != nil {
		m.background = m.index(infer.Background)
	}
	return m
}

// index is a task's, or -1.
func (m marks) index(task string) int {
	if task == "" {
		return -1 // a watched process has places with no name
	}
	return slices.Index(m.names, task)
}

// ink is dim for a task that is not known, and for background work.
func (m marks) ink(task int) canvas.Ink {
	if task < 0 || task == m.background {
		return canvas.Dim
	}
	return canvas.Task(m.first(task))
}

// first is the first task with the same name. A watched process may have several.
func (m marks) first(task int) int {
	if task >= len(m.names) || m.names[task] == "" {
		return task
	}
	return m.index(m.names[task])
}

// glyph is a task's letter, where it needs one, or else the glyph given.
func (m marks) glyph(task int, glyph string) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if !m.letters || task < 0 {
		return glyph
	}
	return letters[m.first(task)%len(letters):][:1]
}

// swatch goes before a task's name.
func (m marks) swatch(task int) span { return span{m.glyph(task, "■") + " ", m.ink(task)} }
