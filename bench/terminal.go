package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const width, height = 120, 40

// A terminal is an emulator with one program running in it.
type terminal struct {
	cmd     *exec.Cmd
	pty     *os.File
	drawn   chan struct{} // holds a token if the screen has changed; closed at the end
	mu      sync.Mutex
	display *vt.Emulator
	printed []byte // outside the alternate screen
}

func openTerminal(cmd *exec.Cmd) (*terminal, error) {
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor", "LC_ALL=C.UTF-8", "NO_COLOR=", "CI=")
	t := &terminal{cmd: cmd, display: vt.NewEmulator(width, height), drawn: make(chan struct{}, 1)}
	var err error
	if t.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: width, Rows: height}); err != nil {
		return nil, err
	}
	// Each copy ends with an error, when the program has gone.
	go func() { _, _ = io.Copy(t.pty, t.display) }() // answers to the program's queries
	go func() {
		_, _ = io.Copy(t, t.pty)
		close(t.drawn)
	}()
	return t, nil
}

// Write takes the program's output.
func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.drawn <- struct{}{}:
	default:
	}
	n, err := t.display.Write(p)
	if !t.display.IsAltScreen() {
		t.printed = append(t.printed, p...)
	}
	return n, err
}

func (t *terminal) screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.display.String()
}

func (t *terminal) coloured() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.display.Render()
}

func (t *terminal) press(keys string) error {
	_, err := t.pty.WriteString(keys)
	return err
}

// await returns as soon as the pattern is on the screen.
func (t *terminal) await(pattern string) error {
	wanted, patience := regexp.MustCompile(pattern), time.After(30*time.Second)
	for running := true; !wanted.MatchString(t.screen()); {
		if !running {
			return fmt.Errorf("%v never showed %s:\n%s", t.cmd, pattern, t.screen())
		}
		select {
		case _, running = <-t.drawn:
		case <-patience:
			running = false
		}
	}
	return nil
}

// quit ends the program by its own key, and returns what it then printed.
func (t *terminal) quit() ([]byte, error) {
	if err := t.press("q"); err != nil {
		return nil, err
	}
	for range t.drawn {
		continue
	}
	return t.printed, nil
}

func (t *terminal) close() {
	_ = t.cmd.Process.Kill()
	_ = t.cmd.Wait()
	_ = t.pty.Close()
	_ = t.display.InputPipe().(io.Closer).Close() // the emulator's own Close races with its Read
}
