package launch

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/format"
)

const (
	maxLines      = 100
	maxLineLength = 1024 // bytes
)

// A tail is a writer that keeps the last lines, and never makes its writer wait
// for the screen. It is safe for concurrent use.
type tail struct {
	mu      sync.Mutex
	raw     []string
	partial []byte
	cleaned []string // nil if there has been a write since
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		t.partial = append(t.partial, text[:min(len(text), maxLineLength-len(t.partial))]...)
		if ended {
			t.raw = append(t.raw, string(t.partial))
			t.raw, t.partial = t.raw[max(0, len(t.raw)-maxLines):], t.partial[:0]
		}
	}
	t.cleaned = nil
	return len(p), nil
}

// lines are plain text, and are never changed afterwards.
func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cleaned == nil {
		t.cleaned = slices.Clone(t.raw)
		if len(t.partial) > 0 {
			t.cleaned = append(t.cleaned, string(t.partial))
		}
		for i, line := range t.cleaned {
			t.cleaned[i] = plain(line)
		}
	}
	return t.cleaned
}

// plain drops a line's colours, and all but the last state of a progress bar.
func plain(line string) string {
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return format.Text(strings.ReplaceAll(ansi.Strip(line), "\t", "    "))
}
