//go:build unix

package watch

import (
	"io"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestEveryWorkerOfARealClusterIsWatched(t *testing.T) {
	s := start(t, Options{}, "node cluster.cjs 2")
	serving := func(restarts int) func(*feed.Frame) bool {
		return func(f *feed.Frame) bool {
			all := f.Snapshot.Processes
			return len(all) == 2 && all[0].Restarts+all[1].Restarts == restarts && all[0].Own != nil && all[1].Own != nil
		}
	}
	s.await("two workers", serving(0))
	url := s.says(`(?s)http://\S+.*(http://\S+)`) // both listen
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for range 10 {
		reply, err := client.Get(url + "/work?work=30")
		check.Must(t, err)
		_, _ = io.Copy(io.Discard, reply.Body)
		check.Must(t, reply.Body.Close())
	}
	check.Equal(t, "routes", s.counts(10), map[string]int{"GET /work": 10})

	worker, err := os.FindProcess(s.number("server"))
	check.Must(t, err)
	check.Must(t, worker.Kill())
	s.await("a replacement", serving(1))
	check.Must(t, s.Close())

	rep := s.Report()
	unused := func(p stats.Process) bool { return p.Attempts == 0 || p.Lag.Max.Duration() < 15*ms }
	if rep.Requests.Completed != 10 || len(rep.Processes) != 2 || rep.Kills() != 1 || slices.ContainsFunc(rep.Processes, unused) {
		t.Errorf("want 10 requests over 2 processes, and 1 restart:\n%s", rep.Text())
	}
	saved, _, _ := s.saved()
	check.Equal(t, "cluster", saved.Cluster, engine.ClusterSettings{Processes: 2, Balance: engine.Sticky})
	check.Equal(t, "saved requests", saved.Tasks[0].Share, 10)
}
