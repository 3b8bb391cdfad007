//go:build unix

package watch

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

var (
	renderReport  = report.Function{Name: "renderReport", File: "testdata/culprits/server.ts", Line: 6}
	checkPassword = report.Function{Name: "checkPassword", File: "testdata/culprits/server.ts", Line: 12}
)

// stallOf waits for a stall of the route.
func (s subject) stallOf(route string) report.Stall {
	s.t.Helper()
	isIt := func(stall report.Stall) bool { return stall.Task == route }
	s.await("a stall of "+route, func(*feed.Frame) bool { return slices.ContainsFunc(s.Report().Stalls, isIt) })
	stalls := s.Report().Stalls
	return stalls[slices.IndexFunc(stalls, isIt)]
}

func TestAStallNamesItsRouteAndItsFunctionAsWritten(t *testing.T) {
	for name, command := range map[string]string{
		"a map on the disk": "node culprits/dist/server.cjs",
		"a map in memory":   "node --require ./culprits/loader.cjs culprits/server.ts",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Options{KeepProfile: true}, command)
			s.get("/report")
			check.Equal(t, "the report's function", s.stallOf("GET /report").Function, renderReport)
			s.get("/login")
			login := s.stallOf("GET /login")
			check.Equal(t, "the login's function", login.Name, "pbkdf2Sync")
			check.Equal(t, "its caller", login.Caller, checkPassword)

			tops := map[string]string{}
			for _, h := range report.TopHotspots(s.Report().Hotspots, 1, 10) {
				tops[h.Task] = h.Name
			}
			delete(tops, "")
			check.Equal(t, "top functions", tops, map[string]string{"GET /report": "renderReport", "GET /login": "pbkdf2Sync"})

			file, _, err := s.CPUProfile()
			check.Must(t, err)
			check.Equal(t, "the profile is JSON", json.Valid(file), true)
			check.Contains(t, string(file), `"functionName":"pbkdf2Sync"`)
		})
	}
}

func TestABlockThatNeverEndsIsNamed(t *testing.T) {
	s := start(t, Options{}, "node culprits/dist/server.cjs")
	s.send("/endless")
	s.await("the caption", func(f *feed.Frame) bool {
		return strings.HasPrefix(f.Caption, "■ GET /endless has held") && strings.Contains(f.Caption, "in renderReport testdata/culprits/server.ts:6")
	})
	s.command.Signal(os.Kill)
	s.ends(128 + int(syscall.SIGKILL))
	check.Equal(t, "function", s.stallOf("GET /endless").Function, renderReport)
}

// With an inspector session open, Node prints that it is waiting for a debugger.
func TestASampledProcessEndsAsItWouldHave(t *testing.T) {
	for script, status := range map[string]int{
		"":                          0,
		"process.exit(3)":           3,
		"process.kill(process.pid)": 128 + int(syscall.SIGTERM),
	} {
		t.Run(script, func(t *testing.T) {
			s := start(t, Options{}, "node -e '"+script+"; 0'")
			s.ends(status)
			check.Equal(t, "output", s.output(), "")
		})
	}
}

func TestASampledProcessOutlivesItsWatcher(t *testing.T) {
	s := start(t, Options{}, "env TRAP=1 node server.mjs")
	s.get("/")
	s.counts(1)
	s.hangUp()
	s.get("/?wait=300", "/?work=60")
	check.Must(t, syscall.Kill(s.number("server"), syscall.SIGTERM))
	s.ends(5)
	check.Equal(t, "last words", s.command.Output()[1:], []string{"caught 15", "shut down in good order"})
}

func TestTheReportHasACureThatWasTried(t *testing.T) {
	s := start(t, Options{}, "node server.mjs")
	for range 5 {
		s.get("/report?work=150", "/wait?wait=300")
	}
	s.command.Signal(syscall.SIGTERM)
	s.ends(128 + int(syscall.SIGTERM))
	check.Contains(t, s.Report().Text(), "GET /report holds the loop", "On the model, without")
}

func TestNodesOwnProfilerIsLeftAlone(t *testing.T) {
	s := start(t, Options{}, "node --cpu-prof --cpu-prof-dir="+t.TempDir()+" -e 'setTimeout(() => {}, 200)'")
	s.ends(0)
	check.Equal(t, "output", s.output(), "")
	check.Contains(t, s.Report().Text(), "No function is named")
}

func TestHeavyScavengingGetsItsFlag(t *testing.T) {
	s := start(t, Options{}, "node --no-allocation-site-pretenuring -e 'setInterval(() => (globalThis.kept = Array.from({ length: 60000 }, (_, i) => [{ i }])), 10)'")
	s.await("the advice", func(*feed.Frame) bool { return strings.Contains(s.Report().Text(), "--max-semi-space-size=") })
}

func TestTheLastSamplesAreNotLostWithAProcessThatASignalEnds(t *testing.T) {
	const script = `function spin() { for (const end = Date.now() + 15; Date.now() < end; ); }
		require('http').createServer().listen(0, '127.0.0.1', () => setInterval(spin, 23));`
	s := startDirectly(t, Options{Duration: time.Second}, slices.Concat([]string{"env"}, testenv.NewestNode(t, 22), []string{"node", "-e", script})...)
	<-s.done
	isSpin := func(h report.Hotspot) bool { return h.Name == "spin" || h.Caller.Name == "spin" }
	check.Equal(t, "its function is a hotspot", slices.ContainsFunc(s.Report().Hotspots, isSpin), true)
}
