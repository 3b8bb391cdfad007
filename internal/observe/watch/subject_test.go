//go:build unix

package watch

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/launch"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// A subject is a real Node program under watch.
type subject struct {
	t *testing.T
	*Session
	command *launch.Command
	options string // a file with the NODE_OPTIONS that it was given
}

// start runs the command in testdata.
func start(t *testing.T, options Options, command string) subject {
	t.Parallel()
	return startWith(t, options, nil, command)
}

// startWith also sets some environment variables.
func startWith(t *testing.T, options Options, env []string, command string) subject {
	modules, given := testenv.NodeModules(t), filepath.Join(t.TempDir(), "options")
	script := `cd testdata; export NODE_PATH="$1"; echo "$NODE_OPTIONS" >"$2"; exec ` + command
	s := startDirectly(t, options, slices.Concat([]string{"env"}, env, []string{"sh", "-c", script, "sh", modules, given})...)
	s.options = given
	return s
}

// startDirectly has no shell between tuneloop and the command.
func startDirectly(t *testing.T, options Options, words ...string) subject {
	command, err := launch.New(launch.Options{Command: words, Profile: options.KeepProfile, Statements: options.KeepProfile, ReadOnly: options.ReadOnly})
	check.Must(t, err)
	s, err := New(command, options)
	check.Must(t, err)
	check.Must(t, s.Start())
	t.Cleanup(func() {
		command.Signal(os.Kill)
		check.Must(t, s.Close())
	})
	return subject{t: t, Session: s, command: command}
}

func (s subject) nodeOptions() string {
	text, err := os.ReadFile(s.options)
	check.Must(s.t, err)
	return strings.TrimSpace(string(text))
}

// folder is the probe's.
func (s subject) folder() string {
	return regexp.MustCompile(`(/[^"]*)/\w+/js/probe`).FindStringSubmatch(s.nodeOptions())[1]
}

// saved is the scenario's tasks, its text on one line, and its trace.
func (s subject) saved() (saved *scenario.Scenario, text, trace string) {
	path := filepath.Join(s.t.TempDir(), "saved.toml")
	_, err := s.Save(path, false)
	check.Must(s.t, err)
	saved, _, err = scenario.ReadFile(path)
	check.Must(s.t, err)
	read := func(path string) string {
		data, err := os.ReadFile(path)
		check.Must(s.t, err)
		return string(data)
	}
	return saved, strings.ReplaceAll(read(path), "\n# ", " "), read(infer.TracePath(path))
}

func (s subject) output() string { return strings.Join(s.command.Output(), "\n") }

func (s subject) await(what string, condition func(*feed.Frame) bool) {
	s.t.Helper()
	if !testenv.Eventually(func() bool { return condition(s.Frame()) }) {
		s.t.Fatalf("waited in vain for %s. Output:\n%s", what, s.output())
	}
}

// says waits for output that matches, and returns the pattern's last group.
func (s subject) says(pattern string) string {
	s.t.Helper()
	var match []string
	s.await(pattern, func(*feed.Frame) bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(s.output())
		return match != nil
	})
	return match[len(match)-1]
}

// number is the one that is printed after a label.
func (s subject) number(label string) int {
	number, err := strconv.Atoi(s.says(label + ` (\d+)`))
	check.Must(s.t, err)
	return number
}

func (s subject) get(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		reply, err := http.Get(s.says(`http://\S+`) + path)
		check.Must(s.t, err)
		_, err = io.Copy(io.Discard, reply.Body)
		check.Must(s.t, cmp.Or(err, reply.Body.Close()))
	}
}

// send does not wait for an answer. The function that it returns hangs up.
func (s subject) send(path string) (hangUp func()) {
	conn, err := net.Dial("tcp", s.says(`http://(\S+)`))
	check.Must(s.t, err)
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
	check.Must(s.t, err)
	hangUp = func() { _ = conn.Close() }
	s.t.Cleanup(hangUp)
	return hangUp
}

// ends waits for the command to end by itself.
func (s subject) ends(status int) {
	s.t.Helper()
	s.await("the end", func(f *feed.Frame) bool { return f.Ended })
	check.Must(s.t, s.Close())
	if s.command.Status() != status {
		s.t.Errorf("status %d, want %d. Output:\n%s", s.command.Status(), status, s.output())
	}
}

// counts are the requests of each route, once there are that many in all.
func (s subject) counts(total int) map[string]int {
	s.t.Helper()
	s.await("the requests", func(*feed.Frame) bool { return s.Report().Requests.Offered >= total })
	counts := map[string]int{}
	for route, g := range s.Report().Tasks {
		counts[route] = g.Requests.Offered
	}
	delete(counts, infer.Background)
	return counts
}
