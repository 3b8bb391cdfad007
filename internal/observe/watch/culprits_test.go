package watch

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

var (
	handler   = callFrame{Function: "handler", URL: "file:///srv/app.js", Line: 9}
	hash      = callFrame{Function: "hash", URL: "file:///srv/node_modules/hasher/index.js", Line: 2}
	parse     = callFrame{Function: "parse", URL: "file:///srv/app.js", Line: 19}
	native    = callFrame{Function: "run"}
	collector = callFrame{Function: report.Collector}
	idle      = callFrame{Function: "(idle)"}
)

// A stretch is a time with one stack, outermost frame first.
type stretch struct {
	length time.Duration
	path   string
	stack  []callFrame
}

func sampledServer() (*Session, *puppet) {
	s := noCommand()
	s.options.Profile = true
	p := s.puppet(7).listen()
	p.Sampled = true
	p.idle(time.Second)
	p.sample(p.Now-micros(5*ms), stretch{5 * ms, "", []callFrame{idle}})
	return s, p
}

// sample sends a slice that has a sample for each 5 ms of the stretches.
func (p *puppet) sample(from micros, stretches ...stretch) {
	s := &profileSlice{Until: p.Now}
	for _, st := range stretches {
		stack, route := -1, -1
		for _, f := range st.stack {
			s.Frames, s.Stacks = append(s.Frames, frame{callFrame: f}), append(s.Stacks, sliceStack{stack, len(s.Frames)})
			stack = len(s.Stacks) - 1
		}
		if st.path != "" {
			route, s.Routes = len(s.Routes), append(s.Routes, sliceRoute{"GET", st.path, 200})
		}
		for range st.length / (5 * ms) {
			from += micros(5 * ms)
			s.Samples = append(s.Samples, sliceSample{from, stack, route})
		}
	}
	p.Slice = s
	p.send()
	p.Slice = nil
}

// stall holds the loop for the stretches, and then tells of their samples.
func (p *puppet) stall(stretches ...stretch) {
	from := p.Now
	for _, st := range stretches {
		p.Now += micros(st.length)
	}
	p.idle(10 * ms)
	p.sample(from, stretches...)
}

func TestAStallGoesToTheRouteThatHadMostOfIt(t *testing.T) {
	s, p := sampledServer()
	p.stall(
		stretch{100 * ms, "/search", []callFrame{parse}},
		stretch{80 * ms, "/users/7", []callFrame{handler, hash, native}},
		stretch{60 * ms, "/users/8", []callFrame{handler}})

	own := report.Function{Name: "handler", File: "/srv/app.js", Line: 10}
	hashing := report.Hotspot{
		Function: report.Function{Name: "hash", File: "/srv/node_modules/hasher/index.js", Line: 3},
		Task:     "GET /users/:id", Self: stats.Millis(80 * ms), Caller: own,
	}
	rep := s.Report()
	equal(t, "stalls", rep.Stalls, []report.Stall{{At: stats.Millis(time.Second), Lag: stats.Millis(240 * ms), Hotspot: hashing}})
	equal(t, "hotspots", rep.Hotspots, []report.Hotspot{
		{Function: report.Function{Name: "parse", File: "/srv/app.js", Line: 20}, Task: "GET /search", Self: stats.Millis(100 * ms)},
		hashing,
		{Function: own, Task: "GET /users/:id", Self: stats.Millis(60 * ms)},
	})
	contains(t, rep.Text(), "240 ms  at 0:01, GET /users/:id: 80 ms in hash hasher/index.js:3, from handler /srv/app.js:10", "Hotspots of GET /search")
	contains(t, rep.Advice[0].Text, "GET /users/:id holds the loop longest", "hash hasher/index.js:3")
}

func TestAnInnocentRouteIsNotBlamed(t *testing.T) {
	for want, f := range map[string]callFrame{report.Collector: collector, outside: idle} {
		s, p := sampledServer()
		p.stall(stretch{20 * ms, "/health", []callFrame{handler}}, stretch{200 * ms, "/health", []callFrame{f}})
		equal(t, "culprit", s.Report().Stalls[0].Hotspot, report.Hotspot{Function: report.Function{Name: want}, Self: stats.Millis(200 * ms)})
	}
}

func TestAStallWhoseSamplesNeverComeIsStillListed(t *testing.T) {
	s, p := sampledServer()
	p.block(300*ms, "GET /reports/7")
	p.idle(3 * time.Second)
	equal(t, "culprit", s.Report().Stalls[0].Hotspot, report.Hotspot{Task: "GET /reports/:id"})
}

func TestSlicesJoinIntoOneProfile(t *testing.T) {
	s, p := sampledServer()
	p.stall(stretch{10 * ms, "", []callFrame{handler, hash}})
	p.stall(stretch{5 * ms, "", []callFrame{handler}}, stretch{5 * ms, "", []callFrame{handler, hash}})
	file, _, err := s.CPUProfile()
	must(t, err)
	var got struct {
		Nodes               []profileNode
		Samples, TimeDeltas []int
		StartTime, EndTime  int
	}
	must(t, json.Unmarshal(file, &got))
	equal(t, "nodes", got.Nodes[1:], []profileNode{{2, &idle, 1, nil}, {3, &handler, 1, []int32{4}}, {4, &hash, 3, nil}})
	equal(t, "the root's children", got.Nodes[0].Children, []int32{2, 3})
	equal(t, "samples", got.Samples, []int{2, 4, 4, 3, 4})
	equal(t, "deltas", got.TimeDeltas, []int{1_000_000, 5000, 5000, 15_000, 5000})
	equal(t, "length", got.EndTime-got.StartTime, 1_030_000)
}

func TestASliceWithAWildIndexIsRefused(t *testing.T) {
	for _, slice := range []string{
		`{"frames":[{}],"stacks":[{"parent":0,"frame":0}]}`,
		`{"stacks":[{"parent":-1,"frame":0}]}`,
		`{"samples":[{"stack":0,"route":-1}]}`,
		`{"samples":[{"stack":-1,"route":0}]}`,
	} {
		if _, err := parseMessage([]byte(`{"pid":7,"slice":` + slice + `}`)); err == nil {
			t.Errorf("%s was taken", slice)
		}
	}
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
	must(t, os.MkdirAll("dist/maps", 0o700))
	must(t, os.WriteFile("dist/maps/a b.map", []byte("\ufeff"+mapOf("../../src/a.ts", "AAIA")), 0o600))
	for _, tc := range []struct{ script, comment, want string }{
		{"a.js", "//# sourceMappingURL=maps/a%20b.map\r\n", "src/a.ts:5"},
		{"a.js", inline(mapOf("../src/b.ts", "AAEA")), "src/b.ts:3"},
		{"a.js", inline(mapOf("webpack://shop/./src/c.ts", "AACA")), "src/c.ts:2"},
		{"a.js", "", "dist/a.js:1"},
		{"a.js", "//# sourceMappingURL=missing.map", "dist/a.js:1"},
		{"a.js", inline(mapOf("b.ts", "AKAA")), "dist/a.js:1"}, // it has no such source
		{"a.js", inline(`{"sections":[{}]}`), "dist/a.js:1"},
		{"a.js", inline(mapOf("b.ts", "AAEA")) + "\nmore();", "dist/a.js:1"},
		{"a.ts", "", "dist/a.ts"}, // V8 ran something else
	} {
		path := filepath.Join(dir, "dist", tc.script)
		must(t, os.WriteFile(path, []byte("work();\n"+tc.comment), 0o600))
		equal(t, tc.comment, new(sources).locate(callFrame{Function: "work", URL: path}).Place(), tc.want)
	}
}

func TestAdviceNamesTheFlagThatTheHeapNeeds(t *testing.T) {
	for _, tc := range []struct {
		name       string
		limit      uint64
		old        []uint64
		scavenging time.Duration // of 10 s busy
		want       string
	}{
		{"little is freed", 235, []uint64{220, 200}, 0, "--max-old-space-size=448"},
		{"no collection yet", 235, []uint64{210, 215}, 0, "--max-old-space-size=448"},
		{"only garbage", 235, []uint64{220, 60, 220}, 0, ""},
		{"room to spare", 330, []uint64{250, 200}, 500 * ms, ""},
		{"scavenges", 330, []uint64{50}, 2 * time.Second, "--max-semi-space-size=64"},
	} {
		h := heapUse{scavenging: tc.scavenging}
		for _, old := range tc.old {
			h.addSurvey(&survey{Old: old * mebibyte, OldLimit: tc.limit * mebibyte, SemiSpace: 16*mebibyte - 4096})
		}
		advice := h.advice(10*time.Second, time.Minute)
		equal(t, tc.name, len(advice), min(len(tc.want), 1))
		for _, a := range advice {
			contains(t, a.Text, tc.want)
		}
	}
}
