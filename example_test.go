//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// A shop is a copy of examples/shop, with its packages.
type shop struct {
	testing.TB
	dir string
}

func openShop(t testing.TB) shop {
	testenv.Need(t, "git")
	modules, s := testenv.NodeModules(t), shop{t, t.TempDir()}
	for _, name := range []string{"package.json", "server.js", "load.js", "chunked.patch"} {
		data, err := os.ReadFile(filepath.Join("examples", "shop", name))
		s.must(err)
		s.must(os.WriteFile(filepath.Join(s.dir, name), data, 0o644))
	}
	s.must(os.Symlink(modules, filepath.Join(s.dir, "node_modules")))
	return s
}

func (s shop) must(err error) {
	if err != nil {
		s.Helper()
		s.Fatal(err)
	}
}

func (s shop) run(line string) string {
	var stderr strings.Builder
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", line, err, out, &stderr)
	}
	return string(out)
}

// serve runs the server, after any prefix to its command, for as long as visit takes.
func (s shop) serve(prefix string, visit func(port string) string) string {
	cmd := exec.Command("sh", "-c", "PORT=0 exec "+prefix+" node server.js 2>&1")
	cmd.Dir = s.dir
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	defer func() {
		s.must(cmd.Process.Signal(syscall.SIGTERM))
		_, _ = io.Copy(io.Discard, out)
		_ = cmd.Wait() // it reports the signal
	}()
	line, _ := bufio.NewReader(out).ReadString('\n')
	port, listens := strings.CutPrefix(strings.TrimSpace(line), "listening on http://127.0.0.1:")
	if !listens {
		s.Fatalf("the server said %q", line)
	}
	return visit(port)
}

func TestTheExampleAnswersTheSameOnceChunked(t *testing.T) {
	s := openShop(t)
	t.Parallel()
	orders := func(port string) string {
		s.run("PORT=" + port + " node load.js 1")
		reply, err := http.Get("http://127.0.0.1:" + port + "/orders.csv")
		s.must(err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		s.must(err)
		return string(body)
	}
	before := s.serve("", orders)
	s.run("tuneloop export chunking --out tuning.mjs && git apply -p0 chunked.patch")
	if after := s.serve("", orders); after != before || strings.Count(after, "\n") != 20_001 {
		t.Errorf("the orders were %d bytes, and are now %d", len(before), len(after))
	}
}

// BenchmarkYourService takes the steps of docs/your-service.md, in three minutes.
// It reports the p99 that clients saw beside the model's, before and after.
func BenchmarkYourService(b *testing.B) {
	for b.Loop() {
		s := openShop(b)
		load := func(port string) string { return s.run("PORT=" + port + " node load.js") }
		measure := func(unit string) {
			p99, err := strconv.ParseFloat(regexp.MustCompile(`p99 (\S+)`).FindStringSubmatch(s.serve("", load))[1], 64)
			s.must(err)
			b.ReportMetric(p99, unit)
		}
		measure("before-ms")
		s.serve("tuneloop watch --json --profile --out shop.toml --", load)
		var tuned struct {
			Before, After struct {
				Latency struct{ P99 float64 } `json:"latency_ms"`
			}
		}
		s.must(json.Unmarshal([]byte(s.run("tuneloop tune shop.toml --placement --set 'task.GET /orders.csv.items=20000' --out tuned.toml --json")), &tuned))
		s.run("tuneloop export tuned.toml --out tuning.mjs && git apply -p0 chunked.patch")
		measure("after-ms")
		b.ReportMetric(tuned.Before.Latency.P99, "model-before-ms")
		b.ReportMetric(tuned.After.Latency.P99, "model-after-ms")
		b.ReportMetric(0, "ns/op")
	}
}
