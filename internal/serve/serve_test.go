package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Nothing here is timed: "hold" and "block" last an hour, so an answer that
// arrives cannot have waited for them.
const service = `version = 1
pool = { size = 1, queue_limit = 1 }
load = { drain = "0s" }
task = [
  { name = "hold", run = "pool", wait = "1h" },
  { name = "block", cpu = "1h" },
  { name = "GET /users/:id", run = "io", wait = "1ms" },
  { name = "faulty", error_rate = 1.0 },
  { name = "/api/users", cpu = "0s" },
]`

type fixture struct {
	*Server
	t      *testing.T
	url    string
	client http.Client
	stop   func() *report.Report
}

func start(t *testing.T, settings ...string) *fixture {
	t.Helper()
	return startWith(t, Options{RejectStatus: http.StatusServiceUnavailable}, settings...)
}

func startWith(t *testing.T, options Options, settings ...string) *fixture {
	t.Helper()
	s, _, err := scenario.Reader{Tasks: Tasks(), Overrides: settings}.Read(strings.NewReader(service), "test")
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options.Hurry = func() (context.Context, context.CancelFunc) { return context.WithCancel(context.Background()) }
	server, err := Start(s, listener, options)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Server: server, t: t, url: "http://" + listener.Addr().String(), client: http.Client{Transport: new(http.Transport)}}
	f.stop = sync.OnceValue(func() *report.Report {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
		f.client.CloseIdleConnections()
		return server.Report()
	})
	t.Cleanup(func() { f.stop() })
	return f
}

type response struct {
	status int // 0 if there was no answer
	header http.Header
	body   string
	reply
}

func (f *fixture) fetch(ctx context.Context, path string) (r response) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, f.url+path, nil)
	answer, err := f.client.Do(request)
	if err != nil {
		return r
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	r = response{status: answer.StatusCode, header: answer.Header, body: string(body)}
	_ = json.Unmarshal(body, &r.reply)
	return r
}

func (f *fixture) get(path string, status int) response {
	f.t.Helper()
	r := f.fetch(f.t.Context(), path)
	if r.status != status {
		f.t.Fatalf("%s: status %d, want %d: %s", path, r.status, status, r.body)
	}
	return r
}

// send leaves a request open until the engine is in the given state.
func (f *fixture) send(ctx context.Context, path string, until func(*engine.Snapshot) bool) <-chan response {
	answer := make(chan response, 1)
	go func() { answer <- f.fetch(ctx, path) }()
	f.await(until)
	return answer
}

func (f *fixture) await(state func(*engine.Snapshot) bool) {
	f.t.Helper()
	if !testenv.Eventually(func() bool { return state(&f.Frame().Snapshot) }) {
		f.t.Fatalf("the engine stayed at %+v", f.Frame().Snapshot)
	}
}

func (f *fixture) set(key, value string) {
	f.t.Helper()
	s, err := f.Frame().Scenario.With(scenario.Setting{Key: key, Value: value})
	if err == nil {
		err = f.Set(s)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.await(func(s *engine.Snapshot) bool { return !s.Pending })
}

func holding(s *engine.Snapshot) bool { return s.Pool.Running == 1 }

func queued(n int) func(*engine.Snapshot) bool {
	return func(s *engine.Snapshot) bool { return s.Pool.Len() == n }
}

func TestComputeIsRightWhereverItRuns(t *testing.T) {
	f := start(t)
	for _, run := range []string{"pool", "inline", "chunked", "spawn", "threadpool"} {
		f.set("task.compute.run", run)
		for n, want := range map[int]int{0: 0, 1: 1, 20: 6765, 27: 196418} {
			r := f.get(fmt.Sprint("/compute?n=", n), 200)
			if *r.N != n || *r.Result != want || r.PoolSize != 1 || r.header.Get("X-Request-Id") != fmt.Sprint(r.ID) {
				t.Errorf("%s: fib(%d) is %d, got %s", run, n, want, r.body)
			}
		}
	}
	if r := f.get("/compute", 200); *r.Result != 9227465 {
		t.Errorf("the default is fib(35), got %s", r.body)
	}
}

func TestStatusOfEachKindOfRequest(t *testing.T) {
	f := start(t)
	for path, want := range map[string]struct {
		status int
		says   string
	}{
		"/health":                        {200, `{"ok":true}`},
		"/task/faulty?priority=low;x":    {400, "semicolon"},
		"/compute?n=5&priority=HIGH":     {200, `"priority":"high"`},
		"/task/GET%20/users/:id":         {200, `"task":"GET /users/:id"`},
		"/task/faulty":                   {500, "the task failed"},
		"/compute?n=46":                  {400, "0 to 45"},
		"/compute?n=-1":                  {400, "0 to 45"},
		"/compute?n=":                    {400, "0 to 45"},
		"/compute?n=3.5":                 {400, "0 to 45"},
		"/compute?n=%zz":                 {400, "0 to 45"},
		"/task/faulty?priority=whenever": {400, "critical, high, normal or low"},
		"/task/holt":                     {404, `did you mean \"hold\"`},
		"/result/7":                      {404, "no such deferred request"},
		"/":                              {404, "no such path"},
	} {
		if r := f.get(path, want.status); !strings.Contains(r.body, want.says) {
			t.Errorf("%s: got %s, want %s in it", path, r.body, want.says)
		}
	}
	if counts := f.stop().Requests; counts.Offered != 4 {
		t.Errorf("refused requests reached the engine: %+v", counts)
	}
}

func TestAFullQueueRejectsUntilAClientHangsUp(t *testing.T) {
	f := start(t)
	f.send(t.Context(), "/task/hold", holding)
	impatient, hangUp := context.WithCancel(t.Context())
	f.send(impatient, "/compute?n=1", queued(1))
	if r := f.get("/compute?n=1", 503); r.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	hangUp()
	f.await(queued(0))
	last := f.send(t.Context(), "/compute?n=1", queued(1))

	if counts := f.stop().Requests; counts.Rejected != 1 || counts.Unfinished != 3 || counts.Offered != 4 {
		t.Errorf("got %+v", counts)
	}
	if r := <-last; r.status != 503 || r.Error != "the server stopped" {
		t.Errorf("what the drain leaves must be told so, got %d %s", r.status, r.body)
	}
}

func TestOverflowAnswersSayWhatTheyAre(t *testing.T) {
	f := start(t, "pool.queue_limit=0", "pool.overflow=cached")
	f.get("/compute?n=10", 200)
	f.send(t.Context(), "/task/hold", holding)
	if r := f.get("/compute?n=10", 200); r.Degraded != "cached" || *r.Result != 55 {
		t.Errorf("got %s", r.body)
	}
	if r := f.get("/compute?n=11", 200); r.Degraded != "cached" || r.Result != nil {
		t.Errorf("nothing is cached for 11, got %s", r.body)
	}
	f.set("pool.overflow", "approximate")
	if r := f.get("/compute?n=12", 200); r.header.Get("X-Degraded") != "approximate" || *r.Result != 144 {
		t.Errorf("got %s", r.body)
	}

	f.set("pool.overflow", "defer")
	poll := f.get("/compute?n=13", 202).Poll
	f.get(poll, 202)
	f.set("pool.size", "2")
	f.await(func(s *engine.Snapshot) bool { return s.Deferred == 0 && s.Workers[1].Completed == 1 })
	if r := f.get(poll, 200); *r.Result != 233 {
		t.Errorf("got %s", r.body)
	}
}

func TestATimeoutIs504(t *testing.T) {
	f := start(t, "pool.timeout=20ms")
	if r := f.get("/task/hold", 504); r.ID != 1 {
		t.Errorf("got %s", r.body)
	}
}

func TestMetricsAnswerDuringABlockAndHealthDoesNot(t *testing.T) {
	testenv.SkipIfShort(t, "it gives a request real time to be answered")
	f := start(t)
	f.get("/compute?n=3", 200)
	f.send(t.Context(), "/task/block", func(s *engine.Snapshot) bool { return s.Loop.Lag > 100*time.Millisecond })
	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if r := f.fetch(soon, "/health"); r.status != 0 {
		t.Errorf("a blocked loop answered %d", r.status)
	}
	metrics := f.get("/metrics", 200).body
	for _, want := range []string{
		`tuneloop_requests_total{outcome="completed",task="compute"} 1`, `tuneloop_task_duration_seconds_count{task="compute"} 1`,
		"tuneloop_queue_length 0", "tuneloop_workers_busy 0", "tuneloop_event_loop_lag_seconds_bucket", "go_memstats_heap_inuse_bytes",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s in:\n%s", want, metrics)
		}
	}
	if !regexp.MustCompile(`current_lag_seconds (0\.)?[1-9]`).MatchString(metrics) {
		t.Error("the block is not in the metrics")
	}
}

func TestClosingFinishesWhatIsHeld(t *testing.T) {
	testenv.SkipIfShort(t, "it waits for a request in real time")
	f := start(t, "task.hold.wait=300ms", "load.drain=1m")
	answer := f.send(t.Context(), "/task/hold", func(s *engine.Snapshot) bool { return holding(s) || s.Workers[0].Completed > 0 })
	if counts := f.stop().Requests; counts.Completed != 1 || (<-answer).status != 200 {
		t.Errorf("got %+v", counts)
	}
	if r := f.fetch(t.Context(), "/health"); r.status != 0 {
		t.Errorf("a closed server answered %d", r.status)
	}
}

func TestTheLoadIsNotAKnob(t *testing.T) {
	f := start(t)
	s, _ := f.Frame().Scenario.With(scenario.Setting{Key: "load.rate", Value: "5"})
	if err := f.Set(s); err == nil || !strings.Contains(err.Error(), "clients are the load") {
		t.Errorf("got %v", err)
	}
}
