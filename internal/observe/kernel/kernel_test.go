package kernel

import (
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const ms = time.Millisecond

func TestAnArrivalIsThatOfTheRequestWhichWasRead(t *testing.T) {
	var a Arrivals
	a.note([]unread{{4000, 10 * ms}}, 100*ms)
	a.note([]unread{{4000, 32 * ms}}, 120*ms)
	a.note([]unread{{4000, 5 * ms}}, 300*ms) // the connection's next
	for name, c := range map[string]struct {
		port              int
		after, read, want time.Duration
		known             bool
	}{
		"the first":             {4000, 0, 130 * ms, 90 * ms, true},
		"the next":              {4000, 140 * ms, 310 * ms, 295 * ms, true},
		"one that did not wait": {4000, 140 * ms, 200 * ms, 120 * ms, false},
		"a later connection's":  {4000, 0, 2 * time.Second, 300 * ms, false},
		"another port's":        {4001, 0, 130 * ms, 120 * ms, false},
		"one with no port":      {0, 0, 130 * ms, 0, false},
	} {
		got, known := a.At(c.port, c.after, c.read)
		check.Equal(t, name, []any{got, known}, []any{c.want, c.known})
	}
	a.note(nil, time.Minute)
	check.Equal(t, "the ports that are remembered", len(a.waits), 0)
}

func TestTheLeastQuotaOfAGroupAndItsParentsHolds(t *testing.T) {
	for name, files := range map[string]fstest.MapFS{
		"version 2": {
			"pod/cpu.max": {Data: []byte("50000 100000\n")}, "pod/cpu.stat": {Data: []byte("nr_throttled 3\nthrottled_usec 7000\n")},
			"pod/app/cpu.max": {Data: []byte("max 100000\n")}, "cpu.max": {Data: []byte("200000 100000\n")},
		},
		"version 1": {
			"pod/app/cpu.cfs_quota_us": {Data: []byte("25000\n")}, "pod/app/cpu.cfs_period_us": {Data: []byte("50000\n")},
			"pod/app/cpu.stat": {Data: []byte("throttled_time 7000000\n")},
			"cpu.cfs_quota_us": {Data: []byte("-1\n")}, "cpu.cfs_period_us": {Data: []byte("100000\n")},
		},
	} {
		mount, limits := t.TempDir(), Limits{}
		check.Must(t, os.CopyFS(mount, files))
		limits.tighten(mount, "/pod/app")
		check.Equal(t, name, []any{limits.Quota, limits.Throttled()}, []any{0.5, 7 * ms})
	}
}
