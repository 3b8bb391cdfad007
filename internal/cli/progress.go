package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// progressInterval is the least time between two drawings of the line.
const progressInterval = 100 * time.Millisecond

// A progress is a line that rewrites itself. Off a terminal it is silent. It is
// safe for concurrent use.
type progress struct {
	terminal *os.File
	mu       sync.Mutex
	shown    time.Time
}

func (a *app) progress() *progress {
	if file, ok := a.stderr.(*os.File); ok && isTerminal(file) {
		return &progress{terminal: file}
	}
	return new(progress)
}

// due reports whether show would draw, for callers whose text is dear.
func (p *progress) due() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ready()
}

func (p *progress) ready() bool { return p.terminal != nil && time.Since(p.shown) >= progressInterval }

// show draws a bar that is the given share full, and text after it.
func (p *progress) show(share float64, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ready() {
		return
	}
	p.shown = time.Now()
	const cells = 20
	full := int(min(max(share, 0), 1) * cells)
	line := fmt.Sprintf("%s%s %s", strings.Repeat("━", full), strings.Repeat("─", cells-full), text)
	if width, _, err := term.GetSize(p.terminal.Fd()); err == nil && width > 0 {
		line = ansi.Truncate(line, width-1, "…")
	}
	_, _ = io.WriteString(p.terminal, "\r"+line+ansi.EraseLineRight)
}

func (p *progress) clear() {
	if p.terminal != nil {
		_, _ = io.WriteString(p.terminal, "\r"+ansi.EraseLineRight)
	}
}
