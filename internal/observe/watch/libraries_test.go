//go:build unix

package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// startOnNewest runs a program in testdata/libraries on the newest Node that there is, as the newest libraries need.
func startOnNewest(t *testing.T, command string) subject {
	env := testenv.NewestNode(t, 22)
	t.Parallel()
	return startWith(t, Options{KeepProfile: true}, env, "node libraries/"+command)
}

// burst sends six requests at once, and waits for their answers.
func (s subject) burst() {
	var clients sync.WaitGroup
	for range 6 {
		clients.Go(func() { s.get("/call") })
	}
	clients.Wait()
}

func (s subject) holdsNoSecret() {
	rep, err := json.Marshal(s.Report())
	check.Must(s.t, err)
	if _, text, trace := s.saved(); strings.Contains(string(rep)+text+trace, "secret") {
		s.t.Errorf("a value is in the report or the scenario:\n%s\n%s", rep, text)
	}
}

// lineOfClient is the line of clients.mjs on which a client makes its call.
func lineOfClient(t *testing.T, client string) int {
	source, err := os.ReadFile("testdata/libraries/clients.mjs")
	check.Must(t, err)
	return 1 + slices.IndexFunc(strings.Split(string(source), "\n"), regexp.MustCompile(`; //.* `+client+`\b|, // `+client+`$`).MatchString)
}

func TestPromisesAreHookedOnlyForALineThatNoStackHas(t *testing.T) {
	const tellOfHooks = `--import 'data:text/javascript,import { promiseHooks } from "node:v8"; const { createHook } = promiseHooks;` +
		`promiseHooks.createHook = (hooks) => { console.log("hooked"); return createHook(hooks); };'`
	for client, needsHooks := range map[string]bool{
		"pg": false, "mysql2": false, "crypto": false, "postgresJs": true,
		"quickKnex": false, "knex": true, // the stack has only who awaits the call, which will do unless that is slow
	} {
		t.Run(client, func(t *testing.T) {
			testenv.NeedStores(t)
			env := testenv.NewestNode(t, 22)
			t.Parallel()
			s := startWith(t, Options{}, env, "node "+tellOfHooks+" libraries/clients.mjs "+client)
			for range 20 {
				s.get("/call")
			}
			s.counts(20)
			usual := slices.MaxFunc(s.Report().Tasks["GET /call"].Calls, func(a, b stats.Call) int { return cmp.Compare(a.PerRequest, b.PerRequest) })
			check.Equal(t, "the line", usual.Line, lineOfClient(t, client))
			check.Equal(t, "hooked", strings.Contains(s.output(), "hooked"), needsHooks)
		})
	}
}

func TestEachClientsCallHasItsNameItsLineAndItsQueue(t *testing.T) {
	for client, want := range map[string]struct {
		call, queue         string
		isKnob, needsServer bool
	}{
		"pg":              {"SELECT pg_am", "pg", true, true},
		"knex":            {"SELECT pg_am", "knex", true, true},
		"postgresJs":      {"SELECT pg_am", `queue_\w+`, false, true},
		"postgresJs3":     {"SELECT pg_am", `queue_\w+`, false, true},
		"mysql2":          {"SELECT user", "mysql", true, true},
		"mariadb":         {"SELECT user", "mariadb", true, true},
		"mariadbAsModule": {"SELECT user", "mariadb", true, true},
		"mongodb":         {"findOne parcels", "mongodb", true, true},
		"mongodb7":        {"findOne parcels", "mongodb", true, true},
		"ioredis":         {"redis BLPOP", "", false, true},
		"nodeRedis":       {"redis BLPOP", "", false, true},
		"agent":           {`GET 127.0.0.1:\d+`, "agent", true, false},
		"fetch":           {`GET 127.0.0.1:\d+`, "", false, false},
		"undici":          {`GET 127.0.0.1:\d+`, "undici", true, false},
		"undici7":         {`GET 127.0.0.1:\d+`, "undici", true, false},
		"sequelizePool":   {"setTimeout", "sequelize", true, false},
		"genericPool":     {"setTimeout", "generic_pool", true, false},
		"pQueue":          {"setTimeout", "p_queue", true, false},
		"bottleneck":      {`GET 127.0.0.1:\d+`, "bottleneck", true, false},
		"pLimit":          {"setTimeout", "queue_settimeout", false, false},
		"byHand":          {"setTimeout", "queue_settimeout", false, false},
		"zlib":            {"zlib.gzip", "", false, false},
		"crypto":          {"crypto.pbkdf2", "", false, false},
		"dns":             {"dns.lookup", "", false, false},
		"files":           {"fs", "", false, false},
	} {
		t.Run(client, func(t *testing.T) {
			if want.needsServer {
				testenv.NeedStores(t)
			}
			s := startOnNewest(t, "clients.mjs "+client)
			line := lineOfClient(t, client)
			isIt := func(c stats.Call) bool { return regexp.MustCompile("^" + want.call + "$").MatchString(c.Name) }
			var call stats.Call
			for range 16 {
				s.burst()
			}
			s.counts(96)
			rep := s.Report()
			if calls := rep.Tasks["GET /call"].Calls; slices.ContainsFunc(calls, isIt) {
				call = calls[slices.IndexFunc(calls, isIt)]
			}
			if call.Line != line || !strings.HasSuffix(call.File, "clients.mjs") || call.PerRequest < 0.85 || call.PerRequest > 1.1 { // an ES module is found only in the first burst
				t.Errorf("want %s once, on line %d:\n%s", want.call, line, rep.Text())
			}
			s.holdsNoSecret()
			if strings.Contains(strings.Join(rep.Notes, " "), "left alone") {
				t.Errorf("a version that is supported is called unknown: %q", rep.Notes)
			}
			if want.queue == "" {
				check.Equal(t, "resources", len(rep.Resources), 0)
				return
			}
			queue := cmp.Or(slices.Collect(maps.Keys(rep.Resources))...)
			parts := rep.Tasks["GET /call"].Breakdown.Mean
			if !regexp.MustCompile("^"+want.queue+"$").MatchString(queue) || rep.Resources[queue].Size != 2 || parts[engine.PartResource].Duration() < 20*ms || call.Wait.P50.Duration() > 90*ms {
				t.Fatalf("want two slots of %s, and a wait for them:\n%s", want.queue, rep.Text())
			}
			if want.isKnob {
				s.isCuredBy(queue)
			}
		})
	}
}

func TestASizeThatNoKnobCanSetIsNotTakenForTheRealOne(t *testing.T) {
	const key = "resource.queue_settimeout.size"
	s := startWith(t, Options{Set: []string{key + "=6"}}, testenv.NewestNode(t, 22), "node libraries/clients.mjs byHand")
	for range 16 {
		s.burst()
	}
	s.counts(96)
	saved, _, _ := s.saved()
	check.Equal(t, "the saved size", saved.Resources[0].Size, 2)
	check.Equal(t, "the notes on it", s.Unused(), []string{key + " was set, but has not acted: no knob can turn that queue, so change its size in the app's code."})
}

func TestQueriesThatAreSentInOneWriteAreEachCounted(t *testing.T) {
	testenv.NeedStores(t)
	s := startOnNewest(t, "clients.mjs postgresJsBatch")
	for range 30 {
		s.get("/call")
	}
	s.counts(30)
	rep := s.Report()
	if call := rep.Tasks["GET /call"].Calls[0]; call.Name != "SELECT pg_am" || call.PerRequest < 9 || call.PerRequest > 11 || call.Wait.P50.Duration() > 15*ms {
		t.Errorf("want ten calls of 5 ms:\n%s", rep.Text())
	}
}

// isCuredBy checks that a burst no longer queues once a resource is larger, and does again once it is smaller.
func (s subject) isCuredBy(resource string) {
	for _, size := range []int{6, 1} {
		check.Must(s.t, s.turn(scenario.ResourceKey(resource, "size"), strconv.Itoa(size)))
		s.await("the change", func(f *feed.Frame) bool { return !f.Snapshot.Pending })
		s.await(fmt.Sprint(size, " slots in use"), func(*feed.Frame) bool {
			most, done := 0, make(chan struct{})
			go func() { s.burst(); close(done) }()
			for {
				select {
				case <-done:
					return most == size
				case <-time.After(5 * ms):
					most = max(most, s.Frame().Snapshot.Resources[0].Running)
				}
			}
		})
	}
}

func TestWorkThatIsNoPlainRequestHasAName(t *testing.T) {
	for kind, want := range map[string]string{"bullmq": "job digest", "ws": "ws /board", "graphql": "POST /graphql Inbox"} {
		t.Run(kind, func(t *testing.T) {
			if kind == "bullmq" {
				testenv.NeedStores(t)
			}
			s := startOnNewest(t, "work.mjs "+kind)
			check.Equal(t, "tasks", s.counts(3), map[string]int{want: 3})
			s.stallOf(want)
			s.holdsNoSecret()
		})
	}
}

func TestAWorkerPoolsQueueIsSeenWithNoModule(t *testing.T) {
	for _, pool := range []string{"piscina", "tinypool"} {
		t.Run(pool, func(t *testing.T) {
			s := startOnNewest(t, "work.mjs "+pool)
			s.await("a queue", func(f *feed.Frame) bool { return f.Snapshot.Pool.Len() >= 2 })
			s.await("waits for a worker", func(*feed.Frame) bool {
				b := s.Report().Tasks["GET /resize"].Breakdown
				return b != nil && b.Mean[engine.PartPool].Duration() > 50*ms
			})
		})
	}
}

func TestABusyWorkerHasAFlameGraph(t *testing.T) {
	s := start(t, Options{}, "node busy-worker.cjs")
	s.await("a worker's samples", func(f *feed.Frame) bool {
		return slices.ContainsFunc(f.Detail.Of(feed.OfWorker), func(g feed.Graph) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(g.Times)), func(stack *stacks.Frame) bool { return stack.Own })
		})
	})
	check.Equal(t, "output", s.output(), "")
}
