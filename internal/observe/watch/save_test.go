package watch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

func save(s *Session, path string) error {
	_, err := s.Save(path, false)
	return err
}

// saved is the scenario's tasks, its text on one line, and its trace.
func saved(t *testing.T, s *Session) (tasks map[string]scenario.Task, text, trace string) {
	path := filepath.Join(t.TempDir(), "saved.toml")
	must(t, save(s, path))
	file, _, err := scenario.ReadFile(path)
	must(t, err)
	tasks = map[string]scenario.Task{}
	for _, task := range file.Tasks {
		tasks[task.Name] = task
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		must(t, err)
		return string(data)
	}
	return tasks, strings.ReplaceAll(read(path), "\n# ", " "), read(infer.TracePath(path))
}

func TestWithoutAProfileTheStallsSayWhoHoldsTheLoop(t *testing.T) {
	s := noCommand()
	p := s.puppet(7)
	p.idle(time.Second)
	for range 4 {
		p.idle(400 * ms)
		p.answer("/waits", 200, 300*ms, 0)
	}
	p.idle(100 * ms)
	p.block(2800*ms, "")
	p.answer("/blocks", 200, 2800*ms, 0)
	p.idle(10 * ms)
	p.answer("/waits", 200, 2850*ms, 0) // its answer was held up
	p.idle(time.Second)

	p.block(200*ms, "")
	p.answer("/waits-then-works", 200, 700*ms, 0)
	p.idle(time.Second)

	p.block(200*ms, "")
	p.idle(500 * ms)
	p.answer("/works-then-waits", 200, 700*ms, 0)
	p.idle(time.Second)

	p.block(200*ms, "") // a timer's work
	p.idle(100 * ms)
	p.answer("/bystander", 200, 400*ms, 0)
	p.idle(time.Second)
	p.answer("/unclear", 200, 8*ms, 0)
	p.send()

	tasks, text, _ := saved(t, s)
	for route, want := range map[string]struct{ cpu, wait time.Duration }{
		"/waits": {0, 300 * ms}, "/blocks": {2800 * ms, 0}, "/bystander": {0, 400 * ms},
		"/waits-then-works": {200 * ms, 500 * ms}, "/works-then-waits": {200 * ms, 500 * ms},
	} {
		got := tasks["GET "+route]
		if (got.CPU-want.cpu).Abs() > 10*ms || (got.Wait-want.wait).Abs() > 10*ms || (got.Run == engine.IO) != (want.cpu == 0) {
			t.Errorf("%s is %v with cpu %v and wait %v; want %v and %v", route, got.Run, got.CPU, got.Wait, want.cpu, want.wait)
		}
	}
	contains(t, text, "If that is wrong, watch with --profile.")
	if strings.Contains(text, "import") {
		t.Errorf("the comments speak of import:\n%s", text)
	}
}

func TestAProfiledRouteThatMostlyWaitsSaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		first, rest time.Duration
		io          bool
		says        string
	}{
		"a cold start":  {33 * ms, ms, true, "It mostly waits: "},
		"a little work": {9 * ms, 9 * ms, true, "It mostly waits: "},
		"much work":     {50 * ms, 50 * ms, false, "It mostly waits, but also holds the loop: "},
	} {
		s := noCommand()
		s.options.Profile = true
		p := s.puppet(7)
		for _, loop := range []time.Duration{c.first, c.rest, c.rest, c.rest} {
			p.idle(400 * ms)
			p.answer("/", 200, 310*ms, loop)
		}
		p.send()
		tasks, text, _ := saved(t, s)
		equal(t, name+" is io", tasks["GET /"].Run == engine.IO, c.io)
		contains(t, text, c.says)
	}
}

func TestARestartLosesNoTraffic(t *testing.T) {
	s := noCommand()
	s.options.Profile = true
	for i, path := range []string{"/before", "/after"} {
		p := s.puppet(7 + i).listen()
		p.idle(time.Second)
		p.answer(path, 200, ms, ms)
		p.idle(time.Second)
		p.peer.gone = true
	}
	s.puppet(9).listen().idle(time.Second)
	_, _, trace := saved(t, s)
	equal(t, "trace", trace, "at_ms,task,cpu_ms,wait_ms\n0,GET /before,1,0\n2000,GET /after,1,0\n")
}
