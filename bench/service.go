package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// A service is a scratch copy of examples/shop, or of another with the same files
// and variables, whose database is running.
type service struct {
	lab     *lab
	dir     string
	seconds float64 // of traffic in a run
	heap    int     // a limit in MB that its cache nearly fills
}

// A setup is how the service is started and loaded.
type setup struct {
	connections    int
	mix            string // a file of the service's, or "" for its usual traffic
	rate           float64
	speedUp        float64 // the same requests, this many times as fast; 0 is 1
	tightHeap      bool
	loginOnWorker  bool
	reportInChunks bool
}

// percentiles are in milliseconds.
type percentiles struct{ P50, P99 float64 }

// A reading is what a real run measured, or what the model says of it.
type reading struct {
	lag, latency, health percentiles
}

// open copies the service from a folder, and starts its database.
func (s *service) open(from string) error {
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	modules := filepath.Join(top, ".ci", "js", "node_modules")
	for _, entry := range entries {
		path := filepath.Join(from, entry.Name())
		switch entry.Name() {
		case "node_modules":
			modules = path
		case "tuning.mjs": // the questions export their own
		default:
			if _, err := output(s.lab.command("cp", "-R", path, s.dir)); err != nil {
				return err
			}
		}
	}
	if modules, err = filepath.Abs(modules); err != nil {
		return err
	}
	if err := os.Symlink(modules, filepath.Join(s.dir, "node_modules")); err != nil {
		return err
	}
	// The database may run as another user, who has to reach its folder.
	if err := os.Chmod(s.lab.dir, 0o711); err != nil {
		return err
	}
	_, err = output(s.command(s.lab.ctx, "./db.sh"))
	return err
}

// close stops the database, even after an interrupt.
func (s *service) close() error {
	_, err := output(s.command(context.WithoutCancel(s.lab.ctx), "./db.sh", "stop"))
	return err
}

func (s *service) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "NODE_ENV=production", "SHOP_DB="+filepath.Join(s.lab.dir, "db"))
	return cmd
}

func (u setup) variables(port string) []string {
	login, report := "inline", "inline"
	if u.loginOnWorker {
		login = "pool"
	}
	if u.reportInChunks {
		report = "chunked"
	}
	return []string{"PORT=" + port, "PG_POOL=" + strconv.Itoa(u.connections), "MIX=" + u.mix, "LOGIN=" + login, "REPORT=" + report}
}

// watch measures a run under watch, which saves it as a scenario.
func (s *service) watch(u setup, scenario string) (reading, *report.Report, error) {
	measured, out, err := s.run(u, s.lab.tuneloop, "watch", "--json", "--force", "--out", scenario, "--")
	if err != nil {
		return reading{}, nil, err
	}
	watched := new(report.Report)
	return measured, watched, json.Unmarshal(out, watched)
}

// measure makes a run that tuneloop has no part in.
func (s *service) measure(u setup) (reading, error) {
	measured, _, err := s.run(u)
	return measured, err
}

// run starts the server, under the watcher's command if there is one, loads it and
// ends it. It returns what the watcher printed.
func (s *service) run(u setup, watcher ...string) (measured reading, printed []byte, err error) {
	port, err := freePort()
	if err != nil {
		return reading{}, nil, err
	}
	witness, err := filepath.Abs(filepath.Join("peers", "witness.cjs"))
	if err != nil {
		return reading{}, nil, err
	}
	line := slices.Concat(watcher, []string{"node", "--require", witness})
	if u.tightHeap {
		line = append(line, fmt.Sprint("--max-old-space-size=", s.heap))
	}
	line = append(line, "server.js")

	serving, stop := context.WithCancel(s.lab.ctx)
	defer stop()
	lagFile := filepath.Join(s.lab.dir, "lag-"+port+".json")
	server := s.command(serving, line[0], line[1:]...)
	server.Env = append(append(server.Env, u.variables(port)...), "WITNESS="+lagFile)
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	server.WaitDelay = time.Minute
	var stdout, stderr strings.Builder
	server.Stdout, server.Stderr = &stdout, &stderr
	if err := server.Start(); err != nil {
		return reading{}, nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = server.Wait() // it reports the signal; the witness's file shows that all went well
		stop()
		close(ended)
	}()
	measured, err = s.load(serving, u, port)
	stop()
	<-ended
	if err == nil {
		measured.lag, err = readLag(lagFile)
	}
	if err != nil {
		err = fmt.Errorf("%w\nThe server said:\n%s", err, &stderr)
	}
	return measured, []byte(stdout.String()), err
}

// load waits for the server to listen, and runs the service's load generator.
func (s *service) load(serving context.Context, u setup, port string) (reading, error) {
	for !listens(port) {
		if serving.Err() != nil {
			return reading{}, errors.New("the server ended before it listened")
		}
		s.lab.wait(100 * time.Millisecond)
	}
	s.lab.wait(time.Second) // for workers to start
	speedUp := cmp.Or(u.speedUp, 1)
	load := s.command(serving, "node", "load.js", fmt.Sprint(u.rate*speedUp), fmt.Sprint(s.seconds/speedUp))
	load.Env = append(load.Env, u.variables(port)...)
	out, err := output(load)
	if err != nil {
		return reading{}, fmt.Errorf("%w%s", err, out)
	}
	return readLoad(string(out))
}

// readLoad reads lines such as "health 150 p50 1.2 p99 80.5".
func readLoad(out string) (reading, error) {
	if regexp.MustCompile(`(?m)^errors [1-9]`).MatchString(out) {
		return reading{}, fmt.Errorf("some requests failed:\n%s", out)
	}
	rows := map[string]percentiles{}
	for line := range strings.Lines(out) {
		var name string
		var count int
		var p percentiles
		if _, err := fmt.Sscanf(line, "%s %d p50 %f p99 %f", &name, &count, &p.P50, &p.P99); err == nil {
			rows[name] = p
		}
	}
	for _, name := range []string{"all", "health"} {
		if _, found := rows[name]; !found {
			return reading{}, fmt.Errorf("load.js printed no line like \"%s 150 p50 1.2 p99 80.5\":\n%s", name, out)
		}
	}
	return reading{latency: rows["all"], health: rows["health"]}, nil
}

func readLag(path string) (lag percentiles, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return lag, err
	}
	err = json.Unmarshal(data, &lag)
	return lag, err
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func listens(port string) bool {
	connection, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return false
	}
	_ = connection.Close() // nothing was sent
	return true
}
