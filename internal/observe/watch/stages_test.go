//go:build unix

package watch

import (
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// stage is one of a saved task's.
func stage(t *testing.T, task *scenario.Task, name string) scenario.Stage {
	i := task.StageIndex(name)
	if i < 0 {
		t.Helper()
		t.Fatalf("%s has the stages %v, and no %s", task.Name, task.StageIDs(), name)
	}
	return task.Stages[i]
}

func TestAProfileTellsWorkFromWaitingAndIsSaved(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	s.send("/waits?wait=2000")
	s.get("/works?wait=1&work=300", "/works?wait=1&work=300", "/health", "/waits?wait=2000")
	s.counts(5)
	saved, _, _ := s.saved()
	if work := stage(t, saved.Task("GET /works"), "after"); work.CPU*time.Duration(work.Repeat) < 200*ms || work.Run != engine.Inline {
		t.Errorf("the work after an await is %+v", work)
	}
	if wait := stage(t, saved.Task("GET /waits"), "settimeout"); wait.CPU > 0 || wait.Wait < time.Second {
		t.Errorf("the wait while another route works is %+v", wait)
	}
	if health := saved.Task("GET /health"); health.Run != engine.Inline || health.Wait > 0 || health.Stages != nil {
		t.Errorf("the route that does no I/O is %+v", health)
	}
	check.Equal(t, "share", saved.Task("GET /works").Share, 2)
}

func TestAPoolIsSavedWithItsQueriesAndTransactions(t *testing.T) {
	s := start(t, Options{}, "node pooled.mjs")
	s.get("/parallel", "/parses", "/transaction", "/parses")
	s.counts(4)
	saved, text, trace := s.saved()
	check.Contains(t, text, "[[resource]]\nname = \"pg\"\nsize = 2\ntimeout = \"50s\"")
	if strings.Contains(text+trace, "secret") || strings.Contains(text, "no connection pool") {
		t.Errorf("the scenario has a query's text, or misses the pool:\n%s", text)
	}

	if driver := stage(t, saved.Task("GET /parses"), "pg_reply"); driver.CPU < 100*ms || driver.Movable != 0 {
		t.Errorf("the driver's parsing is %+v", driver)
	}
	if query := stage(t, saved.Task("GET /parallel"), "pg"); query.Parallel != 3 || query.Use != "pg" || query.Keep {
		t.Errorf("three queries at once are %+v", query)
	}
	if kept := stage(t, saved.Task("GET /transaction"), "pg_transaction"); !kept.Keep || kept.Use != "pg" || kept.Repeat != 2 {
		t.Errorf("a transaction is %+v", kept)
	}
	check.Contains(t, trace, "! ")

	// The third query waited for one of the first two.
	pool := s.Report().Resources["pg"]
	if pool.Size != 2 || pool.Wait.Max.Duration() < 250*ms {
		t.Errorf("the pool is %+v", pool)
	}
}

func TestThreadsAndWorkOfNoRequestAreSaved(t *testing.T) {
	s := start(t, Options{}, "node --expose-gc pooled.mjs")
	s.get("/leaves", "/worker", "/hash", "/litters", "/worker")
	s.counts(5)
	saved, text, _ := s.saved()
	check.Equal(t, "a worker's place", stage(t, saved.Task("GET /worker"), "worker").Run, engine.Pool)
	check.Equal(t, "a hash's place", stage(t, saved.Task("GET /hash"), "crypto_pbkdf2").Run, engine.Threadpool)
	// Among enough short pieces of background work, a long one gets a task of its own.
	var background time.Duration
	for _, task := range saved.Tasks {
		if task.Background {
			background += task.CPU * time.Duration(task.Share)
		}
	}
	if background < 50*ms {
		t.Errorf("what a request left running took %v:\n%s", background, text)
	}
	check.Contains(t, text, "major_pause")
	rep := s.Report()
	if rep.GC.Major == 0 || rep.Requests.Offered != 5 || rep.Tasks["GET /litters"].Breakdown.Mean[engine.PartGC] == 0 {
		t.Errorf("of %d requests, the collector has %+v", rep.Requests.Offered, rep.GC)
	}
}

func TestAQueueWrittenByHandBecomesAResource(t *testing.T) {
	s := start(t, Options{}, "node pooled.mjs")
	for range 16 {
		s.send("/queues")
	}
	s.counts(16)
	saved, _, _ := s.saved()
	if len(saved.Resources) != 1 || saved.Resources[0].Size != 1 {
		t.Errorf("the resources are %+v", saved.Resources)
	}
}
