// Package serve lets real HTTP requests into the live engine, so that any load
// generator can be the traffic.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// The tasks behind /health and /compute.
const (
	healthTask  = "health"
	computeTask = "compute"
)

// Limits on clients. Further connections wait in the kernel's backlog.
const (
	maxConnections = 10_000
	maxHeader      = 16 << 10
	maxBody        = 1 << 20
	clientTimeout  = 10 * time.Second // to send a request, and again to take its answer
	idleTimeout    = time.Minute
)

// Options say how to serve.
type Options struct {
	// Tracer, if set, is told what each thread does.
	Tracer engine.Tracer
	// RejectStatus answers a request that finds a queue full.
	RejectStatus int
	// Hurry, called as the drain begins, returns what may cut it short.
	Hurry func() (context.Context, context.CancelFunc)

	timeout time.Duration // instead of clientTimeout, for tests
}

// A Server is the feed of a live run whose requests come over HTTP.
type Server struct {
	*feed.Run
	options  Options
	intake   intake
	http     http.Server
	stopped  chan error
	scenario atomic.Pointer[scenario.Scenario] // as of the latest frame, for the handlers
	tasks    map[string]int                    // by scenario.NameKey
	later    *deferrals
	known    [maxN + 1]atomic.Pointer[int] // results, for cached answers
}

// Tasks are those behind /health and /compute, for a scenario without its own.
func Tasks() []scenario.Task {
	health, compute := scenario.NewTask(healthTask), scenario.NewTask(computeTask)
	health.CPU = 0
	compute.Run, compute.CPU = engine.Pool, newFibonacci(defaultN).estimate().Round(time.Millisecond)
	return []scenario.Task{health, compute}
}

// Start serves a scenario that was read with Tasks, until Close.
func Start(s *scenario.Scenario, listener net.Listener, options Options) (*Server, error) {
	options.timeout = cmp.Or(options.timeout, clientTimeout)
	server := &Server{options: options, stopped: make(chan error, 1), tasks: map[string]int{}, later: newDeferrals()}
	server.scenario.Store(s)
	for i, task := range s.Tasks {
		server.tasks[scenario.NameKey(task.Name)] = i
	}
	metrics := newMetrics(s.TaskNames(), &server.intake)
	var err error
	server.Run, err = feed.Start(s, runner.Options{Clock: runner.Live, External: &server.intake, Observer: runner.Tee(metrics, server.later), Tracer: options.Tracer})
	if err != nil {
		return nil, err
	}
	server.http = http.Server{
		Handler:     server.routes(metrics.handler()),
		ReadTimeout: options.timeout, WriteTimeout: options.timeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: log.New(io.Discard, "", 0), // it would write over the dashboard
	}
	go func() { server.stopped <- server.http.Serve(netutil.LimitListener(listener, maxConnections)) }()
	return server, nil
}

// Advance implements [feed.Feed].
func (s *Server) Advance(elapsed time.Duration) {
	s.Run.Advance(elapsed)
	s.scenario.Store(s.Run.Frame().Scenario)
}

// Frame implements [feed.Feed].
func (s *Server) Frame() *feed.Frame {
	f := s.Run.Frame()
	f.Source, f.Ended = feed.Served, f.Ended || len(s.stopped) > 0 || f.Snapshot.Deadlock != ""
	return f
}

// Set implements [feed.Feed].
func (s *Server) Set(next *scenario.Scenario) error {
	for _, d := range s.Run.Frame().Scenario.Diff(next) {
		switch k, _ := next.Knob(d.Key); {
		case k.Group == scenario.GroupTraffic:
			return fmt.Errorf("%s cannot act here: your HTTP clients are the load", d.Label)
		case k.Group == scenario.GroupMachine:
			return fmt.Errorf("%s cannot act here: serve uses this machine", d.Label)
		case strings.EqualFold(d.Key, scenario.TaskKey(computeTask, "cpu")):
			return fmt.Errorf("%s cannot act here: /compute?n= decides it", d.Label)
		}
	}
	s.scenario.Store(next)
	return s.Run.Set(next)
}

// Do implements [feed.Feed].
func (s *Server) Do(action feed.Action) error {
	if action != feed.Pause && action != feed.Reset {
		return errors.New("serve runs in real time")
	}
	return s.Run.Do(action)
}

// Close stops accepting, and finishes what the server holds within the
// scenario's drain. Whatever is left then is told so.
func (s *Server) Close() error {
	f := s.Run.Frame()
	if f.Paused {
		_ = s.Run.Do(feed.Pause) // which never fails
	}
	hurry, stop := s.options.Hurry()
	defer stop()
	drain, cancel := context.WithTimeout(hurry, f.Scenario.Load.Drain)
	defer cancel()
	_ = s.http.Shutdown(drain) // running out of time is no failure: the report counts what was left
	s.intake.close(drain)
	err := s.Run.Close()

	const lastWords = time.Second
	ctx, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	_ = s.http.Shutdown(ctx)
	_ = s.http.Close()
	if stopped := <-s.stopped; !errors.Is(stopped, http.ErrServerClosed) {
		return errors.Join(err, stopped)
	}
	return err
}
