package htmlreport

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

const markup = `<img src=x onerror=alert(1)>`

const stepped = `version = 1
name = "` + markup + `"
[machine]
cores = 2
[load]
rate = 3
duration = "20s"
[slo]
lag_p99 = "20ms"
[[task]]
name = "</title>` + markup + `"
cpu = "100ms"
[[step]]
at = "10s"
set = { "task.</title>` + markup + `.run" = "pool" }
`

func encode(t *testing.T, settings ...string) []byte {
	s, _, err := scenario.Read(strings.NewReader(stepped), "stepped", settings...)
	if err != nil {
		t.Fatal(err)
	}
	rep, timeline, err := feed.Follow(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	return Of(rep, timeline).Encode()
}

// check reads a page as a browser's parser does.
func check(t *testing.T, page []byte, want ...string) {
	t.Helper()
	root, err := html.Parse(bytes.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	plots := 0
	for n := range root.Descendants() {
		fetches := func(a html.Attribute) bool { return a.Key == "src" || a.Key == "href" }
		switch {
		case n.Type == html.TextNode:
			text.WriteString(n.Data + "|")
		case n.Data == "script" || slices.ContainsFunc(n.Attr, fetches):
			t.Errorf("the page has <%s %v>", n.Data, n.Attr)
		case n.Data == "svg":
			plots++
		}
	}
	if broken := regexp.MustCompile(`NaN|Inf\b|ZgotmplZ`).Find(page); broken != nil || plots != len(tracks)+1 {
		t.Errorf("%d plots, and %q", plots, broken)
	}
	for _, pattern := range want {
		if !regexp.MustCompile(pattern).MatchString(text.String()) {
			t.Errorf("no %q in:\n%s", pattern, &text)
		}
	}
}

var story = []string{"SLO met with the final settings; missed over the whole run", `In the last \d.* s, lag_p99: 1.\d ms`, `1\|0:10\|</title><img src=x .* run inline → pool\|\d+ ms → 1.\d ms\|`, `load.rate\|3\|`, "p99", "SLO 20 ms"}

func TestThePageTellsTheRunAndKeepsNamesAsText(t *testing.T) { check(t, encode(t), story...) }

func TestARunWithNothingToPlotStillHasAPage(t *testing.T) {
	check(t, encode(t, "load.rate=0.001", "load.duration=1ms"), "0 offered")
}

func TestChromiumShowsThePage(t *testing.T) {
	testenv.Need(t, "chromium")
	dir := t.TempDir()
	path := filepath.Join(dir, "page.html")
	if err := os.WriteFile(path, encode(t), 0o644); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	dom, err := exec.CommandContext(t.Context(), "chromium", append(args, "--user-data-dir="+dir, "file://"+path)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	check(t, dom, story...)
}

func TestThePageSaysWhereTheTimeWent(t *testing.T) {
	s, _, err := scenario.ReadFile("../../model/preset/transaction.toml", "gc.major_every=50ms", "gc.major_pause=5ms")
	if err != nil {
		t.Fatal(err)
	}
	rep, timeline, err := feed.Follow(t.Context(), s, runner.Options{Clock: runner.Virtual})
	if err != nil {
		t.Fatal(err)
	}
	page := Of(rep, timeline)
	check(t, page.Encode(), `tail\|resource \d+%\|`, `% of its tail is waiting for db, behind order\.`, `\|db\|4\|\d+%\|`, `pauses\|0\|[1-9]\d*\|5`)
	for _, task := range causesOf(page.Runs).Tasks {
		for _, b := range task.Bars {
			width := 0.0
			for _, s := range b.Segments {
				width += s.Percent
			}
			if math.Abs(width-100) > 1e-6 {
				t.Errorf("the %s of %s fills %g%% of its bar", b.Label, task.Title, width)
			}
		}
	}

	rep.Tasks, rep.Resources, rep.GC = map[string]stats.Group{"item": {}}, nil, stats.GC{}
	if found := regexp.MustCompile(`<h2>(Where|Resources|Garbage)`).Find(page.Encode()); found != nil {
		t.Errorf("a report that does not know has %s", found)
	}
}

func TestAPageHasProcessesAndAttemptsOnlyIfTheRunHad(t *testing.T) {
	plain, storm := encode(t), encode(t, "cluster.processes=2", "client.timeout=50ms", "client.retries=1")
	for _, want := range []string{"<h2>Processes</h2>", ">restarts<", "were retries", "retries a second"} {
		if inPlain, inStorm := bytes.Contains(plain, []byte(want)), bytes.Contains(storm, []byte(want)); inPlain || !inStorm {
			t.Errorf("%q is on a lone process's page: %t; and on a storm's: %t", want, inPlain, inStorm)
		}
	}
}
