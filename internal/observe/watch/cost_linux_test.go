package watch

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// BenchmarkProbeCost is how much more CPU time a request takes under the probe,
// on the loop and in the whole process. A saturated server's throughput falls by
// the first if it has a core to spare, and otherwise by the second.
//
// An iteration starts a bare server and a watched one, and loads them in turns of
// a millisecond or two, so that both meet the same noise. The probe's heartbeat
// runs by the clock, so it is overstated as busy-% falls: twice at 50, which is the
// most that turns allow. Two processes can differ for life by how they were compiled,
// so use several: -benchtime 10x. In "control" both are bare.
func BenchmarkProbeCost(b *testing.B) {
	b.Setenv("NODE_PATH", testenv.NodeModules(b))
	for _, server := range []string{"http", "fastify"} {
		for _, mode := range []string{"control", "watch", "profile"} {
			b.Run(server+"/"+mode, func(b *testing.B) {
				var bare, busy, loop, process []float64
				for b.Loop() {
					base, share, extra := compare(b, server, mode)
					busy = append(busy, 100*share)
					bare, loop, process = append(bare, base/1000), append(loop, 100*extra.loop), append(process, 100*extra.process)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(quantile(bare, 0.5), "bare-µs/request")
				b.ReportMetric(quantile(busy, 0.5), "busy-%")
				b.ReportMetric(quantile(loop, 0.5), "loop-%")
				b.ReportMetric(quantile(loop, 0.75)-quantile(loop, 0.25), "loop-IQR")
				b.ReportMetric(quantile(process, 0.5), "process-%")
			})
		}
	}
}

func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

// A cost is CPU time in nanoseconds.
type cost struct{ loop, process float64 }

// compare returns a bare request's time on the loop, the share of the time that that
// loop was busy, and the share that the probe adds.
func compare(b *testing.B, server, mode string) (base, busy float64, extra cost) {
	const warmUp, rounds = 500, 1000
	bare, watched := startTarget(b, server, "control"), startTarget(b, server, mode)
	defer bare.stop()
	defer watched.stop()
	load := func(rounds int) (without, with cost) {
		for range rounds {
			bare.round(b)
			watched.round(b)
		}
		return bare.spent(b), watched.spent(b)
	}
	load(warmUp)
	began := time.Now()
	without, with := load(rounds)
	busy = without.loop / float64(time.Since(began))
	return without.loop / (rounds * connections), busy, cost{with.loop/without.loop - 1, with.process/without.process - 1}
}

const connections = 32

// A target is a server, and a client's connections to it.
type target struct {
	pid   int
	conns []net.Conn
	stop  func()
	total cost
}

func startTarget(b *testing.B, server, mode string) *target {
	r, w, err := os.Pipe()
	must(b, err)
	defer r.Close()
	defer w.Close()
	t, command := new(target), []string{"node", "testdata/bench.cjs", server}
	if mode == "control" {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdout = w
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as watch does, since Linux shares cores out by session
		must(b, cmd.Start())
		t.stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	} else {
		s, err := Start(Options{Command: command, Profile: mode == "profile", Output: w})
		must(b, err)
		t.stop = func() {
			must(b, s.Close())
			if s.Report().Requests.Completed == 0 {
				b.Error("the probe saw no requests")
			}
		}
	}
	var url string
	_, err = fmt.Fscan(bufio.NewReader(r), &t.pid, &url)
	must(b, err)
	for range connections {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		must(b, err)
		b.Cleanup(func() { _ = conn.Close() })
		t.conns = append(t.conns, conn)
	}
	return t
}

// round makes a request on each connection at once.
func (t *target) round(b *testing.B) {
	request, reply := []byte("GET /users/42?full=1 HTTP/1.1\r\nHost: localhost\r\n\r\n"), make([]byte, 1024)
	for _, conn := range t.conns {
		_, err := conn.Write(request)
		must(b, err)
	}
	for _, conn := range t.conns {
		_, err := conn.Read(reply) // so small a reply comes whole
		must(b, err)
	}
}

// spent is the CPU time since it was last asked.
func (t *target) spent(b *testing.B) cost {
	var total cost
	// The kernel adds a thread's time up when it sleeps.
	asleep := func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", t.pid))
		must(b, err)
		return strings.Contains(string(stat), ") S ")
	}
	if !testenv.Eventually(asleep) {
		b.Fatal("the server never went idle")
	}
	paths, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", t.pid))
	must(b, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(b, err)
		var ran float64
		_, err = fmt.Sscan(string(data), &ran)
		must(b, err)
		total.process += ran
		if filepath.Base(filepath.Dir(path)) == fmt.Sprint(t.pid) {
			total.loop = ran
		}
	}
	since := cost{total.loop - t.total.loop, total.process - t.total.process}
	t.total = total
	return since
}
