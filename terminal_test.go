package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// A terminal is a tmux server of its own, running one command in an empty folder.
type terminal struct {
	t   *testing.T
	dir string
}

// openTerminal prints the command's exit status, and whether it left the
// terminal's modes as they were. The command's process ID is in the file "pid".
func openTerminal(t *testing.T, command string) terminal {
	testenv.Need(t, "tmux")
	t.Parallel()
	dir, err := os.MkdirTemp("", "tl") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	term := terminal{t, dir}
	script := `trap : INT; modes=$(stty -g); sh -c 'echo $$ > pid; exec "$@"' - ` + command +
		`; echo "status $?"; [ "$modes" = "$(stty -g)" ] && echo restored; sleep 600`
	term.tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", dir, "sh", "-c", script)
	t.Cleanup(func() {
		term.tmux("kill-server")
		_ = os.RemoveAll(dir)
	})
	return term
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(term.dir, "tmux")}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

func (term terminal) press(keys ...string) { term.tmux(append([]string{"send-keys"}, keys...)...) }

// await waits for each pattern in turn to show on the screen.
func (term terminal) await(patterns ...string) {
	term.t.Helper()
	for _, pattern := range patterns {
		var screen string
		want := regexp.MustCompile(pattern)
		shown := func() bool {
			screen = term.tmux("capture-pane", "-p")
			return want.MatchString(screen)
		}
		if !testenv.Eventually(shown) {
			term.t.Fatalf("no %q on the screen:\n%s", pattern, screen)
		}
	}
}

func (term terminal) signal(name string) {
	pid, err := os.ReadFile(filepath.Join(term.dir, "pid"))
	if err == nil {
		err = exec.Command("sh", "-c", "kill -"+name+" "+strings.TrimSpace(string(pid))).Run()
	}
	if err != nil {
		term.t.Fatal(err)
	}
}

func (term terminal) awaitRestored(status string) {
	term.t.Helper()
	term.await("status "+status+`\n`, "restored")
	if state := term.tmux("display-message", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}"); state != "010\n" {
		term.t.Errorf("alternate screen, cursor and mouse are %q, want 010", state)
	}
}

func TestTheDashboardTakesKeysAndFollowsAResize(t *testing.T) {
	term := openTerminal(t, "tuneloop")
	term.await(`shop · live`, `pool size +1`, `rss \d+ MB`)
	term.press("+", "]", "m")
	term.await(`pool size +2`, `chunk size +2000`, `priority mix +5/15/60/20`, `│ w2 `)
	term.tmux("resize-window", "-x", "80", "-y", "24")
	term.await(`(?m)^╭⁷Knobs.{72}╮$`)
	term.press("q")
	term.awaitRestored("0")
}

// The block lasts an hour, so nothing here can have waited for it.
func TestEveryWayOutRestoresTheTerminalDuringABlock(t *testing.T) {
	for name, leave := range map[string]func(terminal){
		"q":       func(term terminal) { term.press("q") },
		"ctrl+c":  func(term terminal) { term.press("C-c") },
		"SIGTERM": func(term terminal) { term.signal("TERM") },
	} {
		t.Run(name, func(t *testing.T) {
			term := openTerminal(t, "tuneloop blocking --set task.health.share=0 --set task.export.cpu=1h")
			term.await(`BLOCKED +\d*%? *.*\n?.*export #1`, `max 1\.\d s|max \d+ s|max [2-9]\.\d s`)
			leave(term)
			term.awaitRestored("0")
		})
	}
}

func TestAStepIntoAKillLeavesTheKeysWorking(t *testing.T) {
	file, err := filepath.Abs("testdata/step-hang.toml")
	if err != nil {
		t.Fatal(err)
	}
	term := openTerminal(t, "tuneloop --clock virtual "+shellescape.Quote(file))
	term.await("BLOCKED")
	term.press(slices.Repeat([]string{"."}, 30)...)
	term.await("(?i)paused")
	term.press("q")
	term.awaitRestored("0")
}

func TestTheDashboardTakesTheTerminalBackAfterAStop(t *testing.T) {
	for name, stop := range map[string]func(terminal){
		"SIGSTOP": func(term terminal) { term.signal("STOP") },
		"SIGTSTP": func(term terminal) { term.signal("TSTP") },
		"ctrl+z":  func(term terminal) { term.press("C-z") },
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, "bash")
			term := openTerminal(t, "bash --norc +o history")
			term.press(`sh -c 'echo $$ > pid; exec tuneloop --clock virtual'`, "Enter")
			term.await(`pool size +1`)
			stop(term)
			term.await("Stopped")
			term.press("clear; fg; exit", "Enter")
			term.await(`\A.*shop · virtual`)
			term.press("+")
			term.await(`pool size +2`)
			term.press("q")
			term.awaitRestored("0")
		})
	}
}

func TestSavingSparesTheFilesInUse(t *testing.T) {
	dir := t.TempDir()
	const trace = "at_ms,task\n0,a\n600000,a\n"
	for name, text := range map[string]string{"in.csv": trace, "in.toml": "version = 1\nload.trace = 'in.csv'\n[[task]]\nname = 'a'\ncpu = '1ms'\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	term := openTerminal(t, "tuneloop '"+dir+"/in.toml' --clock virtual --record a.rec --cast a.cast")
	term.await(`pool size`)
	if err := os.Symlink(filepath.Join(dir, "in.csv"), filepath.Join(term.dir, "link")); err != nil {
		t.Fatal(err)
	}
	term.press("s")
	for _, name := range []string{"a.rec", "./a.cast", "link"} {
		term.press("C-u", name, "Enter")
		term.await(name + " is in use by this run")
	}
	term.press("C-u", "free.toml", "Enter")
	term.await("Saved")
	term.press("q")
	term.awaitRestored("0")
}

func TestTheDashboardOwnsUpToARateThatItCannotTakeIn(t *testing.T) {
	term := openTerminal(t, "tuneloop --set load.rate=10000000")
	term.await("limited by tuneloop itself")
	term.press("]")
	term.await(`chunk size +2000`)
	term.press("q")
	term.awaitRestored("0")
}

func TestCtrlCPrintsTheReportSoFar(t *testing.T) {
	term := openTerminal(t, "tuneloop run overload --set load.rate=10 --duration 1h")
	term.await(`of 1:00:00 +[1-9]\d* completed`)
	term.press("C-c")
	term.await(`Requests +[1-9]`, "interrupted")
	term.awaitRestored("0")
}

func TestTheLiveDashboardOutlastsADeadlock(t *testing.T) {
	path, err := filepath.Abs("testdata/deadlock.toml")
	if err != nil {
		t.Fatal(err)
	}
	term := openTerminal(t, "tuneloop '"+path+"'")
	term.await("DEADLOCK", `order keeps db and waits for cache; refresh keeps cache and waits for db\. Turn a knob`)
	term.press("Space", "Space", "/", "order begin keep", "Enter", "h")
	// Without colours, as under CI=true, a task's mark is a letter.
	term.await(`deadlock · live .* 0:(0[2-9]|[1-5]\d)`, `[■A] order .* \d+% `)
	term.press("q")
	term.awaitRestored("0")
}

func TestExportShowsProgressAndGivesNoModuleAfterCtrlC(t *testing.T) {
	term := openTerminal(t, "tuneloop export overload --set load.duration=24h")
	term.await(`of 24:00:00 +[1-9]\d* completed`)
	term.press("C-c")
	term.await(`tuneloop: interrupted\n`, `status [1-9]`)
	if screen := term.tmux("capture-pane", "-p"); strings.Contains(screen, "poolOptions") {
		t.Errorf("a module was printed:\n%s", screen)
	}
}
