package record

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
)

// If a test in this file fails, what users have stored would no longer open whole:
// the format needs a new version and a migration. Fixtures are never rewritten.

var (
	// firstFixtures were recorded by the first release, which had no stages, lanes or clusters.
	firstFixtures = []string{"run", "serve", "watch"}
	// The later ones are a run of scenario's v1-cluster.toml, a watch with --profile, and one with --load, calls and graphs.
	fixtures = append([]string{"cluster", "profile", "bookshop"}, firstFixtures...)
)

func openFixture(name string) *Recording {
	return must(open(must(os.ReadFile("testdata/v1/" + name + ".rec"))))
}

var update = flag.Bool("update", false, "add new fields to the format's list")

// fields lists how a type is stored: each path in its JSON, and the kind there.
func fields(path string, t reflect.Type) (all []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return fields(path, t.Elem())
	case reflect.Slice, reflect.Map:
		return fields(path+"[]", t.Elem())
	case reflect.Array:
		return fields(fmt.Sprintf("%s[%d]", path, t.Len()), t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case name == "-" || !field.IsExported():
			case name == "" && field.Anonymous:
				all = append(all, fields(path, field.Type)...)
			default:
				all = append(all, fields(path+"."+cmp.Or(name, field.Name), field.Type)...)
			}
		}
		return all
	default:
		return []string{path + " " + cmp.Or(t.Name(), t.Kind().String())}
	}
}

func numbering[T ~uint8 | ~int](last T) (all []string) {
	for n := range int(last) + 1 {
		all = append(all, fmt.Sprintf("%T %d %v", last, n, T(n)))
	}
	return all
}

func TestTheFormatOnlyGrows(t *testing.T) {
	const path = "testdata/v1/fields.txt"
	now := slices.Concat(fields("", reflect.TypeFor[entry]()), numbering(engine.PhaseClose), numbering(engine.WorkerReplied), numbering(engine.Low),
		numbering(engine.LaneWorker), numbering(engine.Killed), numbering(engine.ProcessRestarting))
	stored := strings.FieldsFunc(string(must(os.ReadFile(path))), func(r rune) bool { return r == '\n' })
	for _, field := range stored {
		if !slices.Contains(now, field) {
			t.Fatalf("%s is gone", field)
		}
	}
	if *update {
		must(0, os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644))
	} else if len(now) > len(stored) {
		t.Error("there are new fields; go test ./internal/output/record -update lists them")
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	isNew := func(key string, value any) bool {
		return key == "tested" || slices.Contains([]string{"function", "file", "line"}, key) && reflect.ValueOf(value).IsZero()
	}
	for _, source := range fixtures {
		rec := openFixture(source)
		var stored, printed map[string]any
		must(0, json.Unmarshal(must(os.ReadFile("testdata/v1/"+source+".json")), &stored))
		must(0, json.Unmarshal([]byte(asJSON(rec.Report())), &printed))
		for key, want := range stored {
			if diff := gocmp.Diff(want, printed[key], cmpopts.IgnoreMapEntries(isNew)); diff != "" {
				t.Errorf("%s: %s:\n%s", source, key, diff)
			}
		}
		for _, key := range []string{"resources", "gc"} {
			if value, ok := printed[key]; ok && slices.Contains(firstFixtures, source) {
				t.Errorf("%s has %s = %v, which it did not measure", source, key, value)
			}
		}
		var last *feed.Frame
		must(0, rec.Frames(func(f *feed.Frame) { last = f }))
		if last.Latest.Figures.Requests.Completed == 0 || len(last.Points) < 4 {
			t.Errorf("%s: the last frame is empty: %s", source, asJSON(last))
		}
		values := last.Scenario.Values()
		for key, want := range stored["settings"].(map[string]any) {
			if asJSON(values[key]) != asJSON(want) {
				t.Errorf("%s: the last frame has %s = %v, want %v", source, key, values[key], want)
			}
		}
	}
}

// laneTotals adds up the exact spans of each process's loop, by what it was doing.
func laneTotals(f *feed.Frame) map[string]time.Duration {
	totals := map[string]time.Duration{}
	for process := range max(len(f.Snapshot.Processes), 1) {
		for span := range f.Spans(engine.Lane{Process: process}, 0, engine.Never) {
			if span.Blurred || span.Level == 0 {
				continue
			}
			doing := fmt.Sprint(process+1, " ", span.State)
			if span.Task != engine.NoTask {
				doing += " " + f.Tasks()[span.Task]
			}
			totals[doing] += span.Length()
		}
	}
	return totals
}

func TestVersion1KeepsItsLanes(t *testing.T) {
	const µs = time.Microsecond
	for name, want := range map[string]map[string]time.Duration{
		"cluster": {
			"1 collecting": 90_000 * µs, "1 killed": 1_000_000 * µs, "1 running page": 310_190 * µs, "1 running sweep": 730_000 * µs,
			"2 collecting": 100_000 * µs, "2 killed": 918_040 * µs, "2 running page": 294_750 * µs, "2 running sweep": 792_940 * µs,
		},
		"profile": {
			"1 collecting": 164_610 * µs, "1 running background": 736_610 * µs, "1 running GET /hash": 27_060 * µs,
			"1 running GET /leaves": 15_320 * µs, "1 running GET /litters": 940 * µs, "1 running GET /parallel": 63_850 * µs,
			"1 running GET /parses": 127_680 * µs, "1 running GET /transaction": 34_710 * µs, "1 running GET /worker": 35_130 * µs,
		},
	} {
		var last *feed.Frame
		must(0, openFixture(name).Frames(func(f *feed.Frame) { last = f }))
		if diff := gocmp.Diff(want, laneTotals(last)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAnOlderRecordingsHotspotsBecomeFlameGraphs(t *testing.T) {
	var last *feed.Frame
	must(0, openFixture("profile").Frames(func(f *feed.Frame) { last = f }))
	var sampled, graphed time.Duration
	for _, h := range last.Watched.Hotspots {
		sampled += h.Self.Duration()
	}
	if graphed = last.Detail.Graph(feed.Graph{Kind: feed.OfProcess}).Times.Total(); sampled == 0 || graphed != sampled {
		t.Errorf("the graphs have %v of %v", graphed, sampled)
	}
}
