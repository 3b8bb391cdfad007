package scenario_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// staged ends in the middle of a stage, on line 8.
const staged = `version = 1
[[resource]]
name = "db"
[[task]]
name = "page"
[[task.stage]]
name = "query"
run = "io"
`

func TestBadStagesSayWhereAndWhatIsAllowed(t *testing.T) {
	onTask := func(text string) string { return strings.Replace(staged, "[[task.stage]]", text+"\n[[task.stage]]", 1) }
	for text, want := range map[string]string{
		staged + `use = "bd"`: `x.toml:9: task.page.stage.query.use: there is no resource "bd"; did you mean "db"?`,
		"version = 1\n[[task]]\nname='a'\n[[task.stage]]\nuse='db'": `x.toml:5: task.a.stage.1.use: there is no resource "db"; add a [[resource]] with that name and a size`,
		staged + "keep = true":                           `x.toml:9: task.page.stage.query.keep: there is no slot to keep; name a resource too, like use = "db"`,
		staged + "use = 'db'\nkeep = true\nparallel = 2": "x.toml:10: task.page.stage.query.keep: a kept slot carries one call at a time; remove keep or parallel",
		staged + "parallel = 1001":                       "x.toml:9: task.page.stage.query.parallel: 1001 is out of range; set it from 1 to 1000",
		staged + "parallel = 1000\nrepeat = 11":          "x.toml:10: task.page.stage.query.repeat: this makes 11000 calls a request; repeat times parallel may add up to 10000 over a task's stages",
		staged + strings.Repeat("[[task.stage]]\n", 64):  "x.toml:72: task.page.stage: too many; a task may have up to 64",
		staged + "share = 2":                             "x.toml:9: task.page.stage.query.share: this is a task's key; move it above the task's first [[task.stage]]",
		staged + "repaet = 2":                            "x.toml:9: task.page.stage.query.repaet: unknown key; did you mean repeat?",
		staged + "movable = ['io']":                      `x.toml:9: task.page.stage.query.movable: "io" is not allowed; use inline, chunked, pool or threadpool`,
		staged + "[[task.stage]]\nname = 'Query'":        `x.toml:10: task.page.stage.name: duplicate stage "Query", first at line 6; give each stage its own name`,
		staged + "[[task.stage]]\nname = '5'":            "x.toml:10: task.page.stage.name: a number stands for a stage's position; use a word",
		staged + "[[task.stages]]":                       "x.toml:9: task.stages: only [[resource]], [[task]], [[task.stage]] and [[step]] take double brackets; did you mean [[task.stage]]?",
		staged + "[[resource]]\nsize = 2":                `x.toml:9: resource.name: missing; give each resource one, like name = "db"`,
		staged + "[[resource]]\nname = 'r'\nsize = 0":    "x.toml:11: resource.r.size: 0 is out of range; set it from 1 to 10000",
		staged + "[gc]\nminor_every = '1us'":             "x.toml:10: gc.minor_every: too short; set it to 0s, or to 100us or more",
		onTask("cpu = '5ms'"):                            "x.toml:6: task.page.cpu: a task with stages has no cpu of its own; move it to one of its [[task.stage]] tables",
		"version = 1\n[[task]]\nname='a'\nrepeat=2":      "x.toml:4: task.a.repeat: this is a stage's key; put it, and the task's work, under [[task.stage]]",
		"version = 1\n[[task]]\nname='a'\n[task.stage]":  "x.toml:4: task.stage: write [[task.stage]], with double brackets, above each one",
	} {
		if _, err := read(text); fmt.Sprint(err) != want {
			t.Errorf("%.200q\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAStageIsFoundByNameOrNumberWhateverItsTaskIsCalled(t *testing.T) {
	text := strings.Replace(staged, `"page"`, `"GET /a.stage.b"`, 1) + "[[task.stage]]"
	s := mustRead(t, text, "task.GET /a.stage.b.stage.1.repeat=3", "TASK.get /a.stage.b.STAGE.Query.use=DB", "task.GET /a.stage.b.stage.2.run=pool", "resource.db.size=2")
	if stages := s.Tasks[0].Stages; stages[0].Repeat != 3 || stages[0].Use != "db" || stages[1].Run.String() != "pool" || s.Resources[0].Size != 2 {
		t.Errorf("stages %+v with %+v", stages, s.Resources)
	}
}

func TestStagesMayBeWrittenInline(t *testing.T) {
	inline := `version = 1
resource = [{ name = "db" }]
task = [{ name = "page", stage = [{ name = "query", run = "io" }] }]`
	if diff := cmp.Diff(mustRead(t, staged), mustRead(t, inline)); diff != "" {
		t.Error(diff)
	}
}

// The fixture uses every key that came with stages, and must open for good.
func TestStagesSurviveSavingAndRecording(t *testing.T) {
	s, warnings, err := scenario.ReadFile("testdata/v1-stages.toml")
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	values := s.Values()
	for key, want := range map[string]any{"task.page.stage.query.repeat": int64(8), "task.page.stage.3.result_kind": "string", "task.page.movable": []string{"pool"}, "resource.db.timeout": "2s", "load.scale": 1.5} {
		if !cmp.Equal(values[key], want) {
			t.Errorf("%s = %v, want %v", key, values[key], want)
		}
	}
	saved, _, err := scenario.Read(strings.NewReader(string(s.Encode("testdata", scenario.Comments{}))), "testdata/saved.toml")
	if err != nil {
		t.Fatal(err)
	}
	recorded := s.Flatten().Scenario()
	recorded.Dir = s.Dir
	if diff := cmp.Diff([]*scenario.Scenario{s, s}, []*scenario.Scenario{saved, recorded}); diff != "" {
		t.Error(diff)
	}
}

// The fixture uses every key that came with clusters, and must open for good.
func TestAClusterOpensWhole(t *testing.T) {
	s, warnings, err := scenario.ReadFile("testdata/v1-cluster.toml")
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	values := s.Values()
	for key, want := range map[string]any{
		"cluster.processes": int64(2), "cluster.balance": "least-open", "cluster.machines": "own",
		"client.timeout": "200ms", "client.retries": int64(2), "client.backoff": "20ms", "client.backoff_factor": 2.0, "client.jitter": 0.5,
		"liveness.every": "500ms", "liveness.timeout": "100ms", "liveness.failures": int64(1), "liveness.restart": "500ms",
		"gc.major_every": "100ms", "gc.major_pause": "10ms", "resource.db.size": int64(2),
		"task.page.stage.query.use": "db", "task.page.stage.render.cpu": "5ms", "task.sweep.every": "3s", "task.sweep.background": true,
	} {
		if values[key] != want {
			t.Errorf("%s = %v, want %v", key, values[key], want)
		}
	}
}

func TestATraceIsFoundThroughASymbolicLink(t *testing.T) {
	dir := t.TempDir()
	in := func(path string) string { return filepath.Join(dir, filepath.FromSlash(path)) }
	err := errors.Join(
		os.MkdirAll(in("real/scenarios"), 0o755),
		os.WriteFile(in("real/t.csv"), nil, 0o644),
		os.WriteFile(in("real/scenarios/s.toml"), []byte("version = 1\nload.trace = '../t.csv'"+task), 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.Symlink(in("real/scenarios/s.toml"), in("file.toml")), os.Symlink(in("real/scenarios"), in("folder"))); err != nil {
		t.Skipf("this system makes no symbolic links: %v", err)
	}
	for _, path := range []string{"file.toml", "folder/s.toml"} {
		s, _, err := scenario.ReadFile(in(path))
		if err == nil {
			_, err = os.Stat(s.TracePath())
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if saved := string(s.Encode(in("folder"), scenario.Comments{})); !strings.Contains(saved, `trace = "../t.csv"`) {
			t.Errorf("saved in the linked folder as\n%s", saved)
		}
	}
}
