package infer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

func at(d time.Duration) time.Time { return time.Unix(1_800_000_000, 0).Add(d) }

func add(t testing.TB, log *Log, r Request) {
	if err := log.Add(r); err != nil {
		t.Fatal(err)
	}
}

// aSecondApart is a log of one 10 ms request to each route, a second apart.
func aSecondApart(t *testing.T, routes ...string) *Log {
	log := new(Log)
	for i, route := range routes {
		add(t, log, Request{Route: route, Start: at(time.Duration(i) * time.Second), Duration: 10 * ms})
	}
	return log
}

func model(t *testing.T, log *Log, options Options) *Model {
	t.Helper()
	m, err := log.Model(options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func taskNamed(t *testing.T, m *Model, name string) Task {
	t.Helper()
	i := slices.IndexFunc(m.Tasks, func(t Task) bool { return t.Name == name })
	if i < 0 {
		t.Fatalf("no task %q in\n%s", name, m.Text())
	}
	return m.Tasks[i]
}

func wantNote(t *testing.T, m *Model, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(m.Notes, "\n"), part) {
		t.Errorf("no note says %q: %q", part, m.Notes)
	}
}

func TestTheTraceLeavesOutTimeBehindOthers(t *testing.T) {
	log := new(Log)
	for _, r := range []struct {
		route      string
		start, end time.Duration
	}{
		{"query", 1000, 1020},
		{"render", 1110, 1180}, // 30 ms behind the first; lines may be in any order
		{"render", 1100, 1140},
		{"query", 1090, 1180}, // its answer came at 1110
	} {
		add(t, log, Request{Route: r.route, Start: at(r.start * ms), Duration: (r.end - r.start) * ms})
	}
	var got strings.Builder
	if err := model(t, log, Options{CPU: []string{"render"}, IO: []string{"query"}}).writeTrace(&got); err != nil {
		t.Fatal(err)
	}
	const want = "at_ms,task,cpu_ms,wait_ms\n0,query,0,20\n90,query,0,20\n100,render,40,0\n110,render,40,0\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
}

func TestWholeSecondsInventNoStall(t *testing.T) {
	for _, timing := range []Timing{StartSecond, EndSecond} {
		log := &Log{Timing: timing}
		for i := range 100 {
			start := at(time.Duration(i/10) * time.Second)
			if timing == EndSecond {
				start = start.Add(-40 * ms)
			}
			add(t, log, Request{Route: "render", Start: start, Duration: 40 * ms})
		}
		m := model(t, log, Options{CPU: []string{"render"}})
		if worst := m.Fit.Model.Max; !near(worst, 40*ms, 0) || !near(m.Span, 9900*ms, 0.03) {
			t.Errorf("timing %d: the slowest of %v takes %v, want 9.9s and 40ms", timing, m.Span, worst)
		}
		wantNote(t, m, "overlap cannot be judged")
	}
}

func TestTheUserHasTheLastWord(t *testing.T) {
	log := func() *Log { return aSecondApart(t, "GET /users/:id", "PUT /users/:id", "GET /report") }
	for _, name := range []string{"GET /report", "get /REPORT", "/report"} {
		if got := taskNamed(t, model(t, log(), Options{CPU: []string{name}}), "GET /report"); got.Basis != Told || got.CPU != stats.Millis(10*ms) {
			t.Errorf("--cpu %s gives %+v", name, got)
		}
	}
	for want, options := range map[string]Options{
		`--cpu: there is no route "GET /reprot"; did you mean "GET /report"?`:              {CPU: []string{"GET /reprot"}},
		`--io: "/users/:id" has several methods; use "GET /users/:id" or "PUT /users/:id"`: {IO: []string{"/users/:id"}},
		`"GET /report" is given to both --cpu and --io; keep one`:                          {CPU: []string{"/report"}, IO: []string{"/report"}},
	} {
		if _, err := log().Model(options); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRareRoutesGoToOther(t *testing.T) {
	var names []string
	for i := range 2 * maxCandidates { // a scanner gets there first
		names = append(names, fmt.Sprint("probe-", i))
	}
	for i := range 2 * routes.Max {
		names = append(names, fmt.Sprint("real-", i%routes.Max))
	}
	log := aSecondApart(t, names...)
	if n := len(log.routes.byKey); n > maxCandidates {
		t.Errorf("%d routes are held", n)
	}
	m := model(t, log, Options{})
	for i := range routes.Max {
		if got := taskNamed(t, m, fmt.Sprint("real-", i)); got.Requests != 2 {
			t.Errorf("%s has %d requests, want 2", got.Name, got.Requests)
		}
	}
	if got := taskNamed(t, m, routes.Other); len(m.Tasks) != routes.Max+1 || got.Requests != 2*maxCandidates {
		t.Errorf("%d tasks, and other has %d requests", len(m.Tasks), got.Requests)
	}
	wantNote(t, m, "Only the 100 most frequent routes")
}

func TestLimits(t *testing.T) {
	const day = 24 * time.Hour
	if _, err := new(Log).Model(Options{}); err == nil {
		t.Error("an empty log has a model")
	}

	log := aSecondApart(t, "a")
	if err := log.Add(Request{Route: "a", Start: at(32 * day)}); !errors.Is(err, errSpan) || log.Len() != 1 {
		t.Errorf("after 32 days: %v", err)
	}
	add(t, log, Request{Route: "a", Start: at(20 * day)})
	add(t, log, Request{Route: "a", Start: at(-20 * day)})
	if _, err := log.Model(Options{}); !errors.Is(err, errSpan) {
		t.Errorf("over 40 days: %v", err)
	}

	log = aSecondApart(t, "a")
	add(t, log, Request{Route: "socket", Start: at(time.Second), Duration: day})
	if m := model(t, log, Options{}); m.Span.Duration() != time.Second || m.Tasks[1].Wait.Duration() != time.Hour {
		t.Errorf("a request of a day starts at %v and waits %v, want 1s and 1h", m.Span, m.Tasks[1].Wait)
	}

	log.requests = make([]request, maxRequests)
	if err := log.Add(Request{Route: "a", Start: at(0)}); !errors.Is(err, errFull) {
		t.Errorf("when full: %v", err)
	}
}

func TestProcessesBecomeACluster(t *testing.T) {
	log := new(Log)
	for _, r := range []struct {
		process string
		starts  []time.Duration
	}{
		{"small", []time.Duration{50, 150}},
		{"idle", []time.Duration{100}},
		{"old", []time.Duration{0, 200, 210}},
		{"its successor", []time.Duration{400}},
	} {
		for _, start := range r.starts {
			add(t, log, Request{Route: "a", Process: r.process, Start: at(start * ms), Duration: 10 * ms})
		}
	}
	m := model(t, log, Options{IO: []string{"a"}})
	var got strings.Builder
	if err := m.writeTrace(&got); err != nil {
		t.Fatal(err)
	}
	const want = "at_ms,task,cpu_ms,wait_ms\n0,a,0,10\n50,a,0,10\n100,a,0,10\n150,a,0,10\n200,a,0,10\n210,a,0,10\n400,a,0,10\n"
	if s := m.scenario(); got.String() != want || s.Cluster.Processes != 3 || s.Machine.Cores != 3 || m.Span.Duration() != 400*ms {
		t.Errorf("%+v on %+v over %v, with\n%swant 3 on 3 cores over 400 ms, with\n%s", s.Cluster, s.Machine, m.Span, got.String(), want)
	}
	wantNote(t, m, "The busiest process had 57%")
}

func TestADeployIsNotACluster(t *testing.T) {
	log := new(Log)
	for i := range time.Duration(100) {
		add(t, log, Request{Route: "a", Process: "old", Start: at(i * 100 * ms), Duration: 10 * ms})
		add(t, log, Request{Route: "a", Process: "new", Start: at((97 + i) * 100 * ms), Duration: 10 * ms})
	}
	m := model(t, log, Options{})
	if m.Processes != 1 || len(m.rows) != 200 {
		t.Errorf("%d processes have %d requests, want 1 with 200", m.Processes, len(m.rows))
	}
	wantNote(t, m, "At times 2 processes served at once")
}

func TestQuickAnswersDoNotSetACost(t *testing.T) {
	for _, tc := range []struct {
		status int
		took   time.Duration
		quick  int
	}{{401, ms, 10}, {304, 2 * ms, 10}, {304, 60 * ms, 0}, {500, 60 * ms, 0}} {
		log := new(Log)
		for i := range time.Duration(10) {
			add(t, log, Request{Route: "report", Status: 200, Start: at(i * time.Second), Duration: 60 * ms})
			add(t, log, Request{Route: "report", Status: tc.status, Start: at(i*time.Second + 500*ms), Duration: tc.took})
		}
		m := model(t, log, Options{})
		if got := m.Tasks[0]; len(m.Tasks) != 1 || got.Requests != 20 || got.Quick != tc.quick || got.CPU.Duration() != 60*ms || m.rows[1].cpu.duration() != tc.took {
			t.Errorf("%+v gives %+v, and the row %+v", tc, m.Tasks, m.rows[1])
		}
	}
}

// Four processes' requests, with nothing to tell them apart, overload one loop.
func TestAModelFarFromItsLogIsNotToBeTrusted(t *testing.T) {
	log := func() *Log {
		log := &Log{Timing: StartSecond}
		for i := range time.Duration(400) {
			add(t, log, Request{Route: "report", Start: at(i / 40 * time.Second), Duration: 60 * ms})
		}
		return log
	}
	if m := model(t, log(), Options{}); m.Caveat != "" {
		t.Errorf("as a wait: %s", m.Caveat)
	}
	m := model(t, log(), Options{CPU: []string{"report"}})
	if !strings.Contains(m.Text(), "Warning: Do not trust this scenario: its p99") {
		t.Errorf("no warning in\n%s", m.Text())
	}
}
