package reqlog

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

func addSeeds(f *testing.F) {
	for name := range samples {
		f.Add(strings.Join(strings.SplitAfter(plainSample(f, name), "\n")[:4], ""))
	}
	for _, folder := range []string{"written", "real"} {
		paths, _ := filepath.Glob(filepath.Join("testdata", folder, "*"))
		for _, path := range paths {
			lines := strings.SplitAfter(plainSample(f, filepath.Join(folder, filepath.Base(path))), "\n")
			if text := strings.Join(lines[:min(len(lines), 3)], ""); len(text) < 10_000 {
				f.Add(text)
			}
		}
	}
	f.Add(spanLine("r", "", 2, "/a", 0, 100) + spanLine("1", "r", 3, "pg-pool.connect", 0, 5) + spanLine("2", "r", 3, "db", 5, 20) + spanLine("3", "r", 3, "db", 10, 90))
	f.Add("time,route,duration\n2027-01-15 08:00:00,GET /a/1,5\n2027-01-15 08:00:01,b,1.5 s\n")
	f.Add("end_ms;url;latency_s\n5;/a;0,004\n6;/b;0,004\n70;/a;0,05\n")
	f.Add(`{"time":1800000000001,"req":{"url":"/"},"res":{},"responseTime":4}`)
}

// Any text is either refused by name, or becomes files that load with every request.
func FuzzRead(f *testing.F) {
	addSeeds(f)
	path := filepath.Join(f.TempDir(), "s.toml")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text), "log", Options{Format: Auto})
		if err != nil {
			if !strings.HasPrefix(err.Error(), "log:") {
				t.Fatal(err)
			}
			return
		}
		requests := log.Len()
		m, err := log.Model(infer.Options{})
		if err != nil {
			if !strings.Contains(err.Error(), "span more than") {
				t.Fatal(err)
			}
			return
		}
		if err := m.Save(path, true); err != nil {
			t.Fatal(err)
		}
		s, _, err := scenario.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if saved, err := trace.Open(s); err != nil || saved.Len != requests {
			t.Fatalf("the trace of %d requests is %+v: %v", requests, saved, err)
		}
	})
}

// FuzzLines does without files and a model, and so tries far more lines. Reading
// by a plan skips most of a line, and must find what a survey of all of it found.
func FuzzLines(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		var lines []line
		g := &callFinder{log: new(Log), index: map[uint64]int32{}}
		for text := range strings.Lines(text) {
			lines = append(lines, line{text: strings.TrimSpace(text)})
			g.spans = appendSpans(g.spans, strings.TrimSpace(text))
		}
		_ = g.settle(len(g.spans)) // they may span too long a time
		for _, c := range candidates(lines, Options{Format: Auto}) {
			all := c.records[0]
			keys := surveyOf(c.records[:1]).keys
			if c.err != nil || len(keys) != len(all) || len(all) >= maxFields { // a key that is there twice may be read either way
				continue
			}
			s := scanner{envelope: c.envelope, places: placesIn(c.dialect.layout), wanted: c.keys()}
			if got, want := c.entry(s.scan(c.first.text)), c.entry(all); got.route != want.route || got.took != want.took || !got.at.Equal(want.at.Time) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
