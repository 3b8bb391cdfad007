package ui

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/safefile"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// A prompt asks for a line of text, or for a yes, in the footer.
type prompt struct {
	input   textinput.Model
	hint    string
	submit  func(string) error // an error leaves the prompt open, to be corrected
	confirm bool
}

func (p *prompt) open() bool { return p.submit != nil }

func (p *prompt) view(width int) string {
	p.input.Width = max(1, width-ansi.StringWidth(p.input.Prompt)-1)
	return p.input.View()
}

func (m *model) ask(question, suggestion, hint string, submit func(string) error) {
	input := textinput.New()
	input.Prompt, input.CharLimit = ansi.Truncate(format.Text(question), 50, "…")+": ", 1024
	input.PromptStyle, input.TextStyle = m.theme.Style(canvas.Accent), m.theme.Style(canvas.Strong)
	input.Cursor.Style = input.TextStyle
	input.Cursor.SetMode(cursor.CursorStatic)
	input.SetValue(suggestion)
	input.Focus()
	m.prompt, m.notice = prompt{input: input, hint: hint, submit: submit}, notice{}
}

func (m *model) pressPrompt(msg tea.KeyMsg) {
	p := m.prompt
	switch {
	case key.Matches(msg, m.keys.back), p.confirm && !key.Matches(msg, m.keys.yes):
		m.prompt, m.notice = prompt{}, notice{}
	case msg.Type == tea.KeyEnter, p.confirm:
		m.prompt = prompt{} // first, since submit may ask something more
		if err := p.submit(strings.TrimSpace(p.input.Value())); err != nil {
			m.prompt = p
			m.fail(err)
		}
	default:
		m.prompt.input, _ = p.input.Update(msg) // its only commands are for blinking and the clipboard
	}
}

var notForFileNames = regexp.MustCompile(`[^\pL\pN]+`)

func (m *model) askToSave() {
	suggestion, ending := m.savedAs, m.mode.saveSuffix
	if suggestion == "" {
		name := notForFileNames.ReplaceAllString(ansi.Truncate(m.frame.Scenario.Name, 40, ""), "-")
		suggestion = strings.TrimLeft(strings.TrimSuffix(name, ending)+ending+".toml", "-")
	}
	m.ask("Save as", suggestion, "enter saves "+m.mode.saves+"; esc cancels.", func(path string) error {
		if path == "" {
			return errors.New("type a file name")
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			path = filepath.Join(home, path[2:])
		}
		err := m.save(path, false)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		existing := path
		if inTheWay, ok := errors.AsType[*fs.PathError](err); ok {
			existing = inTheWay.Path // it may be the trace
		}
		m.ask("Overwrite it? y/n", "", existing+" exists.", func(string) error { return m.save(path, true) })
		m.prompt.confirm = true
		return nil
	})
}

// A saver is a feed that knows better than its frames what there is to save.
type saver interface {
	Save(path string, overwrite bool) (*infer.Model, error)
}

// spare refuses a file that the run reads or writes, by whatever name.
func (m *model) spare(path string) error {
	for _, used := range append([]string{m.frame.Scenario.TracePath()}, m.options.InUse...) {
		if safefile.Same(path, used) {
			return errors.New(path + " is in use by this run; choose another name")
		}
	}
	return nil
}

func (m *model) save(path string, overwrite bool) error {
	if err := m.spare(path); err != nil {
		return err
	}
	if f, ok := m.feed.(saver); ok {
		if err := m.spare(infer.TracePath(path)); err != nil {
			return err
		}
		saved, err := f.Save(path, overwrite)
		if err != nil {
			return err
		}
		m.savedAs = path
		if saved.Caveat == "" {
			m.say(canvas.Good, "✓ Saved. Next: tuneloop tune --placement "+path+", or tuneloop export --live "+path)
		} else {
			m.say(canvas.Warn, "Saved as "+path+". "+saved.Caveat)
		}
		return nil
	}
	s, saved := m.frame.Scenario, "✓ Saved."
	if len(s.Steps) > 0 && s.Steps[0].At <= m.frame.Snapshot.Now {
		s, saved = s.Clone(), "✓ Saved, without the steps, which would undo these settings."
		s.Steps = nil
	}
	data := s.Encode(filepath.Dir(path), scenario.Comments{Top: []string{"Saved from the tuneloop dashboard."}})
	if err := safefile.Write(path, data, overwrite); err != nil {
		return err
	}
	m.savedAs = path
	m.say(canvas.Good, saved+" Open it with: tuneloop "+path)
	return nil
}
