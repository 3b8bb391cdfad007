//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// A server is the serve command, on a port of its own.
type server struct {
	t       *testing.T
	cmd     *exec.Cmd
	address string
	stdout  bytes.Buffer
	stderr  *bufio.Reader
}

func startServer(t *testing.T, wait string) *server {
	return serveFile(t, "testdata/hold.toml", "task.hold.wait="+wait)
}

func serveFile(t *testing.T, path, setting string) *server {
	t.Parallel()
	s := &server{t: t, cmd: exec.CommandContext(t.Context(), "tuneloop", "serve", path,
		"--set="+setting, "--headless", "--json", "--listen=0", "--reject-status=429")}
	s.cmd.Stdout = &s.stdout
	stderr, err := s.cmd.StderrPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s.stderr = bufio.NewReader(stderr)
	s.address = s.says(`127\.0\.0\.1:\d+`)
	return s
}

// says returns the match in the next line on stderr.
func (s *server) says(pattern string) string {
	line, _ := s.stderr.ReadString('\n')
	match := regexp.MustCompile(pattern).FindString(line)
	if match == "" {
		s.t.Fatalf("it said %q, want %s", line, pattern)
	}
	return match
}

// get's status is 0 if there was no answer.
func (s *server) get(path string) (status int, body string) {
	answer, err := http.Get("http://" + s.address + path)
	if err != nil {
		return 0, ""
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, string(text)
}

// hold returns once the worker has a request. Its status comes later.
func (s *server) hold() <-chan int {
	answer := make(chan int, 1)
	go func() {
		status, _ := s.get("/task/hold")
		answer <- status
	}()
	taken := func() bool {
		_, metrics := s.get("/metrics")
		return len(answer) > 0 || strings.Contains(metrics, "tuneloop_workers_busy 1")
	}
	if !testenv.Eventually(taken) {
		s.t.Fatal("no worker took the request")
	}
	return answer
}

func (s *server) signal(signal os.Signal) {
	if err := s.cmd.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}

// report waits for the server to exit with status 0.
func (s *server) report() (rep report.Report) {
	err := s.cmd.Wait()
	if err == nil {
		err = json.Unmarshal(s.stdout.Bytes(), &rep)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return rep
}

func TestServeFinishesWhatItHoldsOnASignal(t *testing.T) {
	testenv.SkipIfShort(t, "it waits for a request in real time")
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := startServer(t, "1s")
			held := s.hold()
			s.signal(signal)
			if counts, status := s.report().Requests, <-held; status != 200 || counts.Completed != 1 || counts.Offered != 1 {
				t.Errorf("the client got %d, and the report has %+v", status, counts)
			}
		})
	}
}

func TestASecondSignalEndsServesDrain(t *testing.T) {
	s := startServer(t, "1h")
	held := s.hold()
	if status, body := s.get("/compute"); status != http.StatusTooManyRequests {
		t.Errorf("a full queue answered %d %s", status, body)
	}
	s.signal(syscall.SIGINT)
	s.says("Ctrl-C again stops at once")
	s.signal(syscall.SIGINT)
	if counts, status := s.report().Requests, <-held; status != 503 || counts.Unfinished != 1 || counts.Rejected != 1 {
		t.Errorf("the client got %d, and the report has %+v", status, counts)
	}
}

func TestServeSaysThatItsPortIsBusy(t *testing.T) {
	s := startServer(t, "1s")
	second := exec.Command("tuneloop", "serve", "--headless", "--listen", s.address)
	if out, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), s.address+" is already in use") {
		t.Errorf("%v: %s", second.ProcessState, out)
	}
	s.signal(syscall.SIGTERM)
	s.report()
}

func TestADeadlockEndsServeAndAnswersItsClients(t *testing.T) {
	testenv.SkipIfShort(t, "it waits for a request in real time")
	s := serveFile(t, "testdata/deadlock.toml", "task.order.stage.begin.wait=1s")
	// Each client asks until it is refused, so the two are bound to overlap.
	statuses := make(chan int)
	for _, task := range []string{"order", "refresh"} {
		go func() {
			status := http.StatusOK
			for status == http.StatusOK {
				status, _ = s.get("/task/" + task)
			}
			statuses <- status
		}()
	}
	if a, b := <-statuses, <-statuses; a != http.StatusServiceUnavailable || b != a {
		t.Errorf("the clients got %d and %d", a, b)
	}
	said, _ := io.ReadAll(s.stderr)
	_ = s.cmd.Wait() // its status is checked below
	const waits = "order keeps db and waits for cache"
	if s.cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), waits) || !strings.Contains(s.stdout.String(), `"deadlock": "`+waits) {
		t.Errorf("%v: %s%s", s.cmd.ProcessState, said, &s.stdout)
	}
}
