package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

const serviceLine = "node --expose-gc --inspect-port=0 testdata/attach/service.cjs"

// A running service is one that a test has started, for tuneloop to attach to.
type running struct {
	t        *testing.T
	pid, url string
}

// startService runs a line of shell that prints a port.
func startService(t *testing.T, env []string, line string) running {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = env, t.Output(), &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	var port string
	if _, err := fmt.Fscanln(out, &port); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return running{t, strconv.Itoa(cmd.Process.Pid), "http://127.0.0.1:" + port}
}

func (s running) get(ctx context.Context, path string) ([]byte, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	request.Close = true
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	return io.ReadAll(answer.Body)
}

// keepAsking sends requests until stop is called. One that fails fails the test.
func (s running) keepAsking(path string, gap time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var asking sync.WaitGroup
	asking.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(gap) {
			if _, err := s.get(ctx, path); err != nil && ctx.Err() == nil {
				s.t.Error(err)
				return
			}
		}
	})
	return func() {
		cancel()
		asking.Wait()
	}
}

// leftovers is what a probe might leave behind.
type leftovers struct {
	Heap, Threads, Descriptors, Listeners int
	Inspector                             string
	IsWrapped                             bool
}

func (s running) state() (l leftovers) {
	text, err := s.get(s.t.Context(), "/state")
	if err != nil || json.Unmarshal(text, &l) != nil {
		s.t.Fatal(err, string(text))
	}
	return l
}

// awaitAsBefore allows the heap so much more.
func (s running) awaitAsBefore(before leftovers, growth int) leftovers {
	s.t.Helper()
	var now leftovers
	isAsBefore := func() bool {
		now = s.state()
		allowed := before
		allowed.Heap = min(now.Heap, before.Heap+growth)
		return now == allowed
	}
	if !testenv.Eventually(isAsBefore) {
		s.t.Fatalf("it was %+v, and is %+v", before, now)
	}
	return now
}

func (s running) attach(flags string) (r report.Report) {
	s.t.Helper()
	c, out := observe(s.t, ".", nil, "tuneloop attach --json "+flags+" "+s.pid)
	if err := json.Unmarshal(out, &r); err != nil || c.Status != 0 || !strings.Contains(c.Output, "the process runs on") {
		s.t.Fatalf("status %d, %v: %s", c.Status, err, c.Output)
	}
	return r
}

func checkFirstAdvice(t *testing.T, r report.Report, id, function string, line int) {
	t.Helper()
	if len(r.Advice) == 0 {
		t.Fatal("there is no advice")
	}
	if a := r.Advice[0]; a.ID != id || a.Name != function || a.Line != line {
		t.Errorf("the advice is %s in %s, want %s in %s at line %d: %s", a.ID, a.Label(), id, function, line, a.Text)
	}
}

func TestAttachingFindsTheCauseAndLeavesNothingBehind(t *testing.T) {
	testenv.EachNode(t, func(t *testing.T, env []string) {
		s := startService(t, env, "exec "+serviceLine)
		before := s.state()
		stop := s.keepAsking("/sum", 100*time.Millisecond)
		checkFirstAdvice(t, s.attach("--duration 3s"), "blocking-task", "sumUp", 13)
		stop()
		// The first time loads some of Node's own modules, which stay.
		before = s.awaitAsBefore(before, 3<<20)

		stop = s.keepAsking("/quick", 5*time.Millisecond)
		random := rand.New(rand.NewPCG(1, 2))
		for range 5 {
			cmd := exec.Command("tuneloop", "attach", "--json", s.pid)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
		stop()
		s.awaitAsBefore(before, 1<<20)
	})
}

func TestAttachingNamesTheFunctionThatALoopIsStuckIn(t *testing.T) {
	s := startService(t, testenv.NewestNode(t, 20), "exec "+serviceLine)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.get(ctx, "/spin"); err == nil {
		t.Fatal("it is not stuck")
	}
	r := s.attach("--duration 4s")
	checkFirstAdvice(t, r, "stuck-loop", "spin", 9)
	if len(r.Advice) > 1 {
		t.Errorf("one cause has a second entry: %s", r.Advice[1].Text)
	}
}

func TestAConnectionThatIsBusyAsTheProbeComesIsKnownAsItsPools(t *testing.T) {
	testenv.NeedStores(t)
	env := append(testenv.NewestNode(t, 22), "NODE_PATH="+testenv.NodeModules(t))
	s := startService(t, env, "DATABASE="+os.Getenv("TUNELOOP_STORES")+" exec "+serviceLine)
	for range 4 {
		defer s.keepAsking("/query", 0)()
	}
	time.Sleep(500 * time.Millisecond)
	r := s.attach("--duration 3s")
	calls := r.Tasks["GET /query"].Calls
	if len(calls) == 0 || calls[0].Name != "SELECT pg_sleep" || calls[0].Resource != "pg" || len(calls) > 1 && calls[1].PerRequest > 0.2 {
		t.Errorf("the calls are %+v", calls)
	}
	if slices.ContainsFunc(r.Advice, func(a report.Advice) bool { return a.ID == "long-transaction" }) {
		t.Errorf("a query is taken for another call: %+v", r.Advice)
	}
}

func TestAttachingToALauncherTakesTheProcessesThatServe(t *testing.T) {
	s := startService(t, testenv.NewestNode(t, 20), "CLUSTER=1 node testdata/attach/service.cjs; true")
	defer s.keepAsking("/quick", 5*time.Millisecond)()
	if r := s.attach("--duration 2s"); len(r.Processes) != 2 {
		t.Errorf("it took %d processes, want the two workers", len(r.Processes))
	}
}

func TestAttachingWaitsOutAChildThatHoldsTheLoop(t *testing.T) {
	s := startService(t, testenv.NewestNode(t, 20), "exec "+serviceLine)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.get(ctx, "/exec"); err == nil {
		t.Fatal("it is not held")
	}
	s.attach("--duration 500ms")
	if open := s.state().Inspector; open != "" {
		t.Errorf("%s is open", open)
	}
}

func TestAnotherAppOfTheSameManagerIsLeftAlone(t *testing.T) {
	env := testenv.NewestNode(t, 20)
	api := startService(t, env, "pm_id=0 pm_exec_path=/api/index.js exec "+serviceLine)
	billing := startService(t, env, "pm_id=1 pm_exec_path=/billing/index.js exec "+serviceLine)
	defer api.keepAsking("/quick", 20*time.Millisecond)()
	defer billing.keepAsking("/sum", 20*time.Millisecond)()
	r := api.attach("--duration 1s")
	if _, isSeen := r.Tasks["GET /sum"]; isSeen || r.Requests.Completed == 0 {
		t.Errorf("it saw:\n%s", r.Text())
	}
}

func TestAttachListsTheNodeProcesses(t *testing.T) {
	s := startService(t, testenv.NewestNode(t, 20), "exec "+serviceLine+" --token hush")
	_, listed := observe(t, ".", nil, "tuneloop attach")
	want := []string{s.pid, "service.cjs", s.url[strings.LastIndex(s.url, ":")+1:]}
	isOurs := func(line string) bool {
		return strings.HasPrefix(strings.Join(strings.Fields(line), " "), strings.Join(want, " "))
	}
	if !slices.ContainsFunc(strings.Split(string(listed), "\n"), isOurs) || strings.Contains(string(listed), "hush") {
		t.Errorf("want %v and no argument, in\n%s", want, listed)
	}
}

func TestEachObstacleToAttachingHasItsRemedy(t *testing.T) {
	env := testenv.NewestNode(t, 24)
	taken, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	withFlag := func(flag string) string { return "exec " + strings.Replace(serviceLine, "--inspect-port=0", flag, 1) }
	for want, line := range map[string]string{
		"is not Node, and has started none":     "echo 1; exec sleep 60",
		"has its own handler for SIGUSR1":       "OWN_SIGNAL=1 exec " + serviceLine,
		"as under --disable-sigusr1":            withFlag("--disable-sigusr1"),
		"without --inspect-publish-uid":         withFlag("--inspect-publish-uid=stderr"),
		"which its inspector needs":             withFlag("--inspect-port=" + taken.Addr().String()),
		"would open its inspector on 0.0.0.0, ": withFlag("--inspect-port=0.0.0.0:0"),
	} {
		s := startService(t, env, line)
		if c, _ := observe(t, ".", nil, "tuneloop attach --json "+s.pid); c.Status != 2 || !strings.Contains(c.Output, want) {
			t.Errorf("%s: status %d and %q, want 2 and %q", line, c.Status, c.Output, want)
		}
		if strings.Contains(line, "node") && s.state().Inspector != "" {
			t.Errorf("%s: its inspector is open", line)
		}
	}
}

func TestASecondAttachIsRefusedAndTheFirstGoesOn(t *testing.T) {
	s := startService(t, testenv.NewestNode(t, 20), "exec "+serviceLine)
	term := openTerminal(t, "tuneloop attach "+s.pid)
	term.await("node service.cjs", `rss \d+ MB`)
	if c, _ := observe(t, ".", nil, "tuneloop attach --json "+s.pid); c.Status != 2 || !strings.Contains(c.Output, "watching it already") {
		t.Errorf("status %d: %s", c.Status, c.Output)
	}
	defer s.keepAsking("/quick", 20*time.Millisecond)()
	term.await("/quick")
	term.press("q")
	term.await("the probe is out")
	term.awaitRestored("0")
}

func TestRootAttachesToAProcessInAContainer(t *testing.T) {
	env := testenv.NewestNode(t, 20)
	testenv.Need(t, "ip")
	if os.Geteuid() != 0 || exec.Command("unshare", "--pid", "--fork", "--mount", "--net", "true").Run() != nil {
		t.Skip("making namespaces takes root")
	}
	// Its files are at a path that is empty outside, and it has one core.
	inside := fmt.Sprintf(`mount --bind %s /mnt && mount --bind "$(dirname "$(command -v node)")/.." /srv &&
		mount -o remount,bind,ro / && mount -o remount,bind,ro /mnt && ip link set lo up && cd /mnt &&
		OWN_TRAFFIC=1 OPENSSL_CONF=/dev/null exec taskset 1 setpriv --reuid 65534 --regid 65534 --clear-groups /srv/bin/node service.cjs`, publicCopy(t, "testdata/attach"))
	s := startService(t, append(env, "INSIDE="+inside), `exec unshare --pid --fork --kill-child --mount --mount-proc --net sh -c "$INSIDE"`)
	short := t.TempDir() + "/short.md"
	r := s.attach("--duration 3s --markdown " + short)
	checkFirstAdvice(t, r, "blocking-task", "sumUp", 13)
	if text, _ := os.ReadFile(short); r.Machine.Cores != 1 || !strings.Contains(string(text), "function sumUp()") {
		t.Errorf("it has %d cores, want 1, and its source in\n%s", r.Machine.Cores, text)
	}
}
