package ui

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/source"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// An editedMsg says that the editor has given the terminal back.
type editedMsg struct{ err error }

// edit lends the terminal to the user's editor.
func (m *model) edit(f report.Function) {
	editor := strings.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	switch {
	case len(editor) == 0:
		m.say(canvas.Warn, "Set EDITOR, as in: EDITOR=code tuneloop watch …")
	case source.Lines(f.File) == nil:
		m.say(canvas.Dim, "The selection is in no script on this machine.")
	default:
		cmd := exec.Command(editor[0], append(editor[1:], editorArguments(editor[0], source.Path(f.File), max(f.Line, 1))...)...)
		m.command = tea.ExecProcess(cmd, func(err error) tea.Msg { return editedMsg{err} })
	}
}

// editorArguments open a file at a line.
func editorArguments(editor, path string, line int) []string {
	number := strconv.Itoa(line)
	switch strings.TrimSuffix(filepath.Base(editor), filepath.Ext(editor)) {
	case "code", "code-insiders", "codium", "cursor", "windsurf":
		return []string{"--goto", path + ":" + number}
	case "subl", "zed", "hx":
		return []string{path + ":" + number}
	case "idea", "webstorm":
		return []string{"--line", number, path}
	}
	return []string{"+" + number, path}
}
