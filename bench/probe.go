package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// probeTarget is the most that the probe may add to a service's CPU time.
	probeTarget = 0.05
	// probeWarmup is how many requests come first. V8 compiles in waves until about 15,000, and one wave costs more than the probe does.
	probeWarmup = 24_000
	// The servers are then loaded in turns, so that they meet the same noise.
	probeTurn, probeRounds = 100 * time.Millisecond, 30
	// probeStarts is how many times they are started, since two processes can differ for life by how V8 compiled them.
	probeStarts  = 7
	probeClients = 8
)

// probeCost is how much more CPU time a request takes under watch, and under a profiler that only samples.
func probeCost(l *lab) (rows []row, err error) {
	dir, err := filepath.Abs("services")
	if err != nil {
		return nil, err
	}
	flame := l.find("@platformatic/flame", []string{"node"}, "-p", "require('./services/node_modules/@platformatic/flame/package.json').version")
	if !flame.found() {
		return []row{{"The probe's cost", "", "run npm install --prefix bench/services", "", "not compared"}}, nil
	}
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer database.Close()
	go echo(database)

	node := l.find("Node", []string{"node"}, "--version")
	for _, kind := range []struct{ name, what string }{{"orm", "three Sequelize queries"}, {"graphql", "a GraphQL query"}} {
		service := []string{filepath.Join(dir, "service.cjs"), kind.name, strconv.Itoa(database.Addr().(*net.TCPAddr).Port)}
		starters := [][]string{
			{"node"},
			{l.tuneloop, "watch", "--json", "--", "node"},
			{l.tuneloop, "watch", "--json", "--profile", "--", "node"},
			{"env", "FLAME_AUTO_START=true", "node", "--require", filepath.Join(dir, "node_modules/@platformatic/flame/preload.js")},
			{"node"}, // which shows the noise
		}
		added := make([][]float64, len(starters))
		for range probeStarts {
			costs, err := l.costsInTurns(starters, service)
			if err != nil {
				return nil, err
			}
			for i, cost := range costs {
				added[i] = append(added[i], cost/costs[0]-1)
			}
		}
		share := func(starter int) string { return percent(median(added[starter])) }
		rows = append(rows, row{
			"CPU time added to " + kind.what + ", on Node " + node.version, share(1) + "; with `--profile`, " + share(2),
			flame.name + " " + flame.version + ": " + share(3) + "; a second bare server, " + share(4), "at most " + percent(probeTarget), holds(median(added[1]) <= probeTarget),
		})
	}
	return rows, nil
}

func echo(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(conn, conn) // until the service ends
			_ = conn.Close()
		}()
	}
}

// A contender is one of the servers, with what its turns have come to.
type contender struct {
	pid      int
	url      string
	cpu      float64
	requests atomic.Int64
}

// costsInTurns starts a service in each way, and returns each one's CPU time for a request.
func (l *lab) costsInTurns(starters [][]string, service []string) (costs []float64, err error) {
	var all []*contender
	for _, starter := range starters {
		c, stop, err := l.startContender(append(starter[:len(starter):len(starter)], service...))
		if err != nil {
			return nil, err
		}
		defer stop()
		all = append(all, c)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: probeClients}}
	defer client.CloseIdleConnections()
	var warming errgroup.Group
	for _, c := range all {
		warming.Go(func() error {
			return c.load(client, func() bool { return c.requests.Load() < probeWarmup && l.ctx.Err() == nil })
		})
	}
	if err := warming.Wait(); err != nil {
		return nil, err
	}
	for _, c := range all {
		c.requests.Store(0)
	}
	for round := range probeRounds {
		for i := range all {
			if err := errors.Join(l.ctx.Err(), all[(round+i)%len(all)].turn(client)); err != nil {
				return nil, err
			}
		}
	}
	for _, c := range all {
		costs = append(costs, c.cpu/float64(c.requests.Load()))
	}
	return costs, nil
}

func (l *lab) startContender(command []string) (c *contender, stop func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd := l.command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, w, w
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as watch does, since Linux shares cores out by session
	if err := errors.Join(cmd.Start(), w.Close()); err != nil {
		return nil, nil, err
	}
	c = new(contender)
	stop = func() { _, _, _ = syscall.Kill(c.pid, syscall.SIGKILL), r.Close(), cmd.Wait() } // it has nothing to save
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if _, err := fmt.Sscanf(lines.Text(), "serving %d %s", &c.pid, &c.url); err == nil {
			return c, stop, nil
		}
	}
	return nil, nil, errors.Join(fmt.Errorf("%v did not serve", cmd), cmd.Wait())
}

// turn keeps the server busy for a while.
func (c *contender) turn(client *http.Client) error {
	before, err := cpuTime(c.pid)
	if err != nil {
		return err
	}
	end := time.Now().Add(probeTurn)
	if err := c.load(client, func() bool { return time.Now().Before(end) }); err != nil {
		return err
	}
	after, err := cpuTime(c.pid)
	c.cpu += after - before
	return err
}

func (c *contender) load(client *http.Client, goesOn func() bool) error {
	var clients errgroup.Group
	for range probeClients {
		clients.Go(func() (err error) {
			for err == nil && goesOn() {
				err = get(client, c.url)
				c.requests.Add(1)
			}
			return err
		})
	}
	return clients.Wait()
}

func get(client *http.Client, url string) error {
	reply, err := client.Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", reply.Status, body)
	}
	return err
}
