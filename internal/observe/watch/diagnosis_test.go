//go:build linux

package watch

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// diagnosed runs a program in testdata/diagnosis to its end. A shortage of cores is the test machine's own fault.
func diagnosed(t *testing.T, name, cured string) *report.Report {
	port, _ := strconv.Atoi(os.Getenv("TUNELOOP_STORES"))
	env := append(testenv.NewestNode(t, 22), "CURED="+cured, "PGHOST=127.0.0.1", "PGUSER=postgres", fmt.Sprint("PGPORT=", port), fmt.Sprint("REDIS_PORT=", port+1), fmt.Sprint("MYSQL_PORT=", port+3))
	s := startWith(t, Options{}, env, "node diagnosis/"+name+".cjs")
	s.ends(0)
	rep := s.Report()
	rep.Advice = slices.DeleteFunc(slices.Clone(rep.Advice), func(a report.Advice) bool { return a.ID == "threads-over-cores" })
	return rep
}

func TestTheFirstAdviceIsTheTrueCauseAndGoesWithIt(t *testing.T) {
	for name, want := range map[string]struct {
		id, task, function, text string
		needsServer              bool
	}{
		"leaked-connection":     {"connection-leak", "GET /search", "lookUp", "finally", true},
		"missing-index":         {"slow-call", "GET /stats", "activeAuthors", "SELECT posts", true},
		"n-plus-one":            {"n-plus-one", "GET /devices", "listDevices", "150 calls of SELECT places", true},
		"redis-keys":            {"slow-call", "GET /update", "invalidate", "Use SCAN", true},
		"job-fills-pool":        {id: "connections-exhausted", function: "refresh", text: "Work of no request has them longest", needsServer: true},
		"unawaited-write":       {"connections-exhausted", "GET /account/:id", "audit", "does not wait for", true},
		"nested-connection":     {"connection-deadlock", "GET /transfer", "permissions", "wait for each other", true},
		"job-in-pieces":         {id: "chunks-too-large", task: "background", text: "at every await", needsServer: true},
		"inferred-transactions": {id: "connections-exhausted", text: "GET /report has them longest", needsServer: true},
		"job-fills-threads":     {"threadpool-saturated", "GET /page/:id", "rehash", "a timer's job", false},
		"hashes-fill-threads":   {"threadpool-saturated", "GET /page/:id", "hash", "GET /login has them longest, with crypto.pbkdf2", false},
		"sleeping-workers":      {"pool-saturated", "GET /pdf", "render", "Raise the pool's maxThreads from 2", false},
		"work-after-answer":     {id: "blocking-task", task: "GET /order", text: "Work after the answer to GET /order holds the loop"},
		"shared-refresh":        {"slow-call", "GET /top", "", "SELECT pg_sleep", true},
		"hung-backend":          {"slow-call", "GET /page/:id", "suggestions", "no answer before a timeout", false},
		"dead-backend":          {"slow-call", "GET /page/:id", "suggestions", "100% of them get no answer", false},
		"one-pg-client":         {"connections-exhausted", "GET /user", "search", "Use a pg.Pool in its place", true},
		"one-mysql-connection":  {"connections-exhausted", "GET /user", "search", "Use createPool in its place", true},
		"returned-query":        {"slow-call", "GET /login", "findToken", "SELECT pg_am", true},
		"blocking-consumer":     {"slow-call", "GET /session", "nextMail", "redis BLPOP in nextMail blocks the same connection", true},
		"few-jobs-at-once":      {id: "jobs-queued", task: "job render", text: "Raise the Worker's concurrency", needsServer: true},
		"no-keep-alive":         {id: "no-keep-alive", text: "keepAlive"},
		"agent-sockets":         {id: "connections-exhausted", text: "maxSockets"},
		"busy-semaphore":        {id: "connections-exhausted", task: "GET /quote", text: "a queue that was inferred"},
		"brotli":                {id: "slow-call", text: "BROTLI_PARAM_QUALITY"},
		"heap-leak":             {id: "memory-leak", task: "GET /stops/:id", function: "arrivals", text: "would be full in"},
		"lazy-require":          {id: "late-load", text: "when the process starts"},
		"sync-log":              {id: "sync-call", function: "writeLog", text: "asynchronously"},
		"spawn-big":             {id: "sync-call", text: "because the process is large"},
	} {
		t.Run(name, func(t *testing.T) {
			if want.needsServer {
				testenv.NeedStores(t)
			}
			rep := diagnosed(t, name, "0")
			if len(rep.Advice) == 0 {
				t.Fatalf("there is no advice:\n%s", rep.Text())
			}
			first := rep.Advice[0]
			isOfTask := want.task == "" || slices.Index(first.Tasks, want.task) == 0
			if first.ID != want.id || !isOfTask || !strings.Contains(first.Name, want.function) || !strings.Contains(first.Text, want.text) {
				t.Errorf("want %+v:\n%s", want, rep.Text())
			}
			for _, a := range diagnosed(t, name, "1").Advice {
				check.Equal(t, "once it is cured, the cause stays: "+a.Text, a.ID == first.ID, false)
			}
		})
	}
}
