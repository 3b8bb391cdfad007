package account

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

var (
	handler   = probe.CallFrame{Function: "handler", URL: "file:///srv/app.js", Line: 9}
	hash      = probe.CallFrame{Function: "hash", URL: "file:///srv/node_modules/hasher/index.js", Line: 2}
	parse     = probe.CallFrame{Function: "parse", URL: "file:///srv/app.js", Line: 19}
	native    = probe.CallFrame{Function: "run"}
	collector = probe.CallFrame{Function: report.Collector}
	idle      = probe.CallFrame{Function: "(idle)"}
)

// A stretch is a time with one stack, outermost frame first.
type stretch struct {
	length time.Duration
	path   string
	stack  []probe.CallFrame
}

func sampledServer() (*Book, puppet) {
	b := NewBook(Options{KeepProfile: true})
	p := b.puppet(7)
	p.Next.Hello.Sampled = true
	p.Listen(probe.Program{})
	p.Idle(time.Second)
	p.sample(p.Now-5*ms, stretch{5 * ms, "", []probe.CallFrame{idle}})
	return b, p
}

// sample sends a slice that has a sample for each 5 ms of the stretches.
func (p puppet) sample(from time.Duration, stretches ...stretch) {
	s := &probe.Profile{Until: probe.Millis(p.Now)}
	for _, st := range stretches {
		stack := -1
		for _, f := range st.stack {
			s.Frames, s.Stacks = append(s.Frames, probe.Frame{CallFrame: f}), append(s.Stacks, probe.Stack{Parent: stack, Frame: len(s.Frames)})
			stack = len(s.Stacks) - 1
		}
		for range st.length / (5 * ms) {
			from += 5 * ms
			s.Samples = append(s.Samples, probe.Sample{At: probe.Millis(from), Stack: stack})
		}
	}
	p.Next.Slice = s
	p.Send()
}

// stall holds the loop for the stretches, and then tells of their samples.
func (p puppet) stall(stretches ...stretch) {
	from := p.Now
	for _, st := range stretches {
		if st.path == "" {
			p.Hold(probe.Nobody, st.length)
		} else {
			p.Serve("GET "+st.path, st.length)
		}
	}
	p.Idle(10 * ms)
	p.sample(from, stretches...)
}

func TestAStallGoesToTheRouteThatHadMostOfIt(t *testing.T) {
	b, p := sampledServer()
	p.stall(
		stretch{100 * ms, "/search", []probe.CallFrame{parse}},
		stretch{80 * ms, "/users/7", []probe.CallFrame{handler, hash, native}},
		stretch{60 * ms, "/users/8", []probe.CallFrame{handler}})

	own := report.Function{Name: "handler", File: "/srv/app.js", Line: 10}
	hashing := report.Hotspot{
		Function: report.Function{Name: "hash", File: "/srv/node_modules/hasher/index.js", Line: 3},
		Task:     "GET /users/:id", Self: stats.Millis(80 * ms), Caller: own,
	}
	rep := b.Report()
	check.Equal(t, "stalls", rep.Stalls, []report.Stall{{At: stats.Millis(time.Second), Lag: stats.Millis(240 * ms), Hotspot: hashing}})
	check.Equal(t, "hotspots", rep.Hotspots, []report.Hotspot{
		{Function: report.Function{Name: "parse", File: "/srv/app.js", Line: 20}, Task: "GET /search", Self: stats.Millis(100 * ms)},
		hashing,
		{Function: own, Task: "GET /users/:id", Self: stats.Millis(60 * ms)},
	})
	check.Contains(t, rep.Text(), "240 ms  at 0:01, GET /users/:id: 80 ms in hash hasher/index.js:3, from handler /srv/app.js:10")
}

func TestAnInnocentRouteIsNotBlamed(t *testing.T) {
	for want, f := range map[string]probe.CallFrame{report.Collector: collector, outside: idle} {
		b, p := sampledServer()
		p.stall(stretch{20 * ms, "/health", []probe.CallFrame{handler}}, stretch{200 * ms, "/health", []probe.CallFrame{f}})
		check.Equal(t, "culprit", b.Report().Stalls[0].Hotspot, report.Hotspot{Function: report.Function{Name: want}, Self: stats.Millis(200 * ms)})
	}
}

func TestAStallWhoseSamplesNeverComeIsStillListed(t *testing.T) {
	b, p := sampledServer()
	p.Serve("GET /reports/7", 300*ms)
	p.Idle(3 * time.Second)
	check.Equal(t, "culprit", b.Report().Stalls[0].Hotspot, report.Hotspot{Task: "GET /reports/:id"})
}

func TestSlicesJoinIntoOneProfile(t *testing.T) {
	b, p := sampledServer()
	p.stall(stretch{10 * ms, "", []probe.CallFrame{handler, hash}})
	p.stall(stretch{5 * ms, "", []probe.CallFrame{handler}}, stretch{5 * ms, "", []probe.CallFrame{handler, hash}})
	file, _, err := b.CPUProfile()
	check.Must(t, err)
	var got struct {
		Nodes               []profileNode
		Samples, TimeDeltas []int
		StartTime, EndTime  int
	}
	check.Must(t, json.Unmarshal(file, &got))
	check.Equal(t, "nodes", got.Nodes[1:], []profileNode{{2, &idle, 1, nil}, {3, &handler, 1, []int32{4}}, {4, &hash, 3, nil}})
	check.Equal(t, "the root's children", got.Nodes[0].Children, []int32{2, 3})
	check.Equal(t, "samples", got.Samples, []int{2, 4, 4, 3, 4})
	check.Equal(t, "deltas", got.TimeDeltas, []int{1_000_000, 5000, 5000, 15_000, 5000})
	check.Equal(t, "length", got.EndTime-got.StartTime, 1_030_000)
}

func TestFunctionsAreFoundThroughSourceMaps(t *testing.T) {
	mapOf := func(source, mappings string) string {
		return `{"version":3,"sources":["` + source + `"],"mappings":"` + mappings + `"}`
	}
	inline := func(text string) string {
		return "//# sourceMappingURL=data:application/json;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(text))
	}
	dir := t.TempDir()
	t.Chdir(dir)
	check.Must(t, errors.Join(os.MkdirAll("dist/maps", 0o700), os.MkdirAll("dist/node_modules", 0o700)))
	check.Must(t, os.WriteFile("dist/maps/a b.map", []byte("\ufeff"+mapOf("../../src/a.ts", "AAIA")), 0o600))
	for _, tc := range []struct{ script, comment, want string }{
		{"a.js", "//# sourceMappingURL=maps/a%20b.map\r\n", "src/a.ts:5"},
		{"a.js", inline(mapOf("../src/b.ts", "AAEA")), "src/b.ts:3"},
		{"a.js", inline(mapOf("webpack://shop/./src/c.ts", "AACA")), "src/c.ts:2"},
		{"a.js", inline(`{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":` + mapOf("../d.ts", "AAEA") + `},{"offset":{"line":0,"column":9},"map":` + mapOf("../e.ts", "AAAA") + `}]}`), "d.ts:3"},
		{"node_modules/a.js", inline(mapOf("../../src/gone.ts", "AAEA")), "a.js:1"},
		{"a.js", "", "dist/a.js:1"},
		{"a.js", "//# sourceMappingURL=missing.map", "dist/a.js:1"},
		{"a.js", inline(mapOf("b.ts", "AKAA")), "dist/a.js:1"}, // it has no such source
		{"a.js", inline(`{"sections":[{}]}`), "dist/a.js:1"},
		{"a.js", inline(mapOf("b.ts", "AAEA")) + "\nmore();", "dist/a.js:1"},
		{"a.ts", "", "dist/a.ts"}, // V8 ran something else
	} {
		path := filepath.Join(dir, "dist", tc.script)
		check.Must(t, os.WriteFile(path, []byte("work();\n"+tc.comment), 0o600))
		check.Equal(t, tc.comment, new(sources).locate(probe.CallFrame{Function: "work", URL: path}).Place(), tc.want)
	}
}

func TestAnAnonymousFunctionHasTheNameOfTheOneAroundIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.js")
	lines := []struct{ text, want string }{
		{"app.get('/', (request) => {", "(anonymous)"},
		{"});", "(anonymous)"},
		{"export const find = async (id: number): Promise<Row> => rows.find((row) => row.id === id);", "find"},
		{"class Inbox {", "(anonymous)"},
		{"  async unread(after) {", "unread"},
		{"    if (after) {", "unread"},
		{"      return all.filter((row) => row.id > after);", "unread"},
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.text + "\n")
	}
	check.Must(t, os.WriteFile(path, []byte(text.String()), 0o600))
	for i, line := range lines {
		check.Equal(t, line.text, new(sources).locate(probe.CallFrame{URL: path, Line: i}).Name, line.want)
	}
}

func TestAnApplicationInNodeModulesHasItsOwnPackage(t *testing.T) {
	thin := filepath.Join(t.TempDir(), "index.cjs")
	check.Must(t, os.WriteFile(thin, []byte(`require('dotenv'); require('@shop/core').start()`), 0o600))
	for script, want := range map[string]bool{"/srv/node_modules/shop/cli.js": true, thin: true, "/srv/node_modules/next/dist/bin/next": false} {
		var s sources
		s.startedBy(script)
		isOwn := func(file string) bool { return s.isOwn(report.Function{File: "/srv/node_modules/" + file}) }
		check.Equal(t, script, []bool{isOwn("@shop/core/a.js"), isOwn("@shop/core/node_modules/pg/a.js"), isOwn("next/a.js")}, []bool{want, false, false})
	}
}
