package serve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

func (s *Server) routes(metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/health", s.health)
	mux.HandleFunc("/compute", s.compute)
	mux.HandleFunc("/result/{id}", s.poll)
	mux.Handle("/metrics", metrics)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "no such path; there are /health, /compute, /task/NAME and /metrics")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mux would redirect to a path with no double slash, but a name may start with a slash.
		if name, ok := strings.CutPrefix(r.URL.Path, "/task/"); ok {
			s.task(w, r, name)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

var healthy = []byte(`{"ok":true}`)

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	result, ok := s.ask(w, r, workload.Row{Task: s.tasks[healthTask]}, nil)
	if ok && result.Outcome == engine.Completed {
		w.Header()["Content-Type"] = jsonType
		_, _ = w.Write(healthy)
	} else if ok {
		s.answer(w, &result)
	}
}

func (s *Server) compute(w http.ResponseWriter, r *http.Request) {
	n := defaultN
	if query, err := url.ParseQuery(r.URL.RawQuery); err != nil || query.Has("n") {
		if n, err = strconv.Atoi(query.Get("n")); err != nil || n < 0 || n > maxN {
			refuse(w, http.StatusBadRequest, fmt.Sprintf("n must be a whole number from 0 to %d", maxN))
			return
		}
	}
	work := newFibonacci(n)
	if result, ok := s.ask(w, r, workload.Row{Task: s.tasks[computeTask], CPU: work.estimate(), HasCPU: true}, work); ok {
		s.answer(w, &result)
	}
}

// task runs the task of that name. The path may leave out a slash that the name starts with.
func (s *Server) task(w http.ResponseWriter, r *http.Request, name string) {
	task, ok := s.tasks[scenario.NameKey(name)]
	if !ok {
		task, ok = s.tasks[scenario.NameKey("/"+name)]
	}
	if !ok {
		nearest := scenario.Nearest(name, s.scenario.Load().TaskNames())
		refuse(w, http.StatusNotFound, fmt.Sprintf("there is no task %s; did you mean %s?", input.Quote(name), input.Quote(nearest)))
	} else if result, ok := s.ask(w, r, workload.Row{Task: task}, nil); ok {
		s.answer(w, &result)
	}
}

// ask puts a request through the engine, unless it refuses it first.
func (s *Server) ask(w http.ResponseWriter, r *http.Request, row workload.Row, work engine.Computation) (result engine.Result, ok bool) {
	if query, err := url.ParseQuery(r.URL.RawQuery); err != nil || query.Has("priority") {
		choice := knob.Choice(&row.Priority, engine.Critical, engine.High, engine.Normal, engine.Low)
		if err := cmp.Or(err, choice.Set(query.Get("priority"))); err != nil {
			refuse(w, http.StatusBadRequest, "priority: "+err.Error())
			return result, false
		}
		row.HasPriority = true
	}
	// Until a body has been read, net/http does not notice a client hang up.
	if r.ContentLength != 0 && !s.discardBody(w, r) {
		return result, false
	}
	result = s.intake.ask(r.Context(), row, work)
	s.renewDeadline(w)
	w.Header()["X-Request-Id"] = []string{strconv.FormatUint(result.ID, 10)}
	if result.Outcome == engine.Unfinished && r.Context().Err() != nil {
		// Node drops such a request too. The client can still read, if it closed only its sending side.
		refuse(w, http.StatusBadRequest, "the client closed its side of the connection before the answer; keep it open until then")
		return result, false
	}
	return result, true
}

// discardBody refuses a request whose body it cannot read to the end.
func (s *Server) discardBody(w http.ResponseWriter, r *http.Request) (ok bool) {
	_, err := io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, maxBody))
	s.renewDeadline(w)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		refuse(w, http.StatusRequestEntityTooLarge, "a body must be at most 1 MiB")
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, http.StatusRequestTimeout, fmt.Sprintf("a request must arrive within %v", s.options.timeout))
	case err != nil:
		refuse(w, http.StatusBadRequest, "the body is malformed or cut short")
	}
	return err == nil
}

// renewDeadline gives a client its full time to read, however long its request
// took or the run was paused.
func (s *Server) renewDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.options.timeout)) // it fails if the client has gone
}

// poll answers for deferred work. It does not go through the loop.
func (s *Server) poll(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.ParseUint(r.PathValue("id"), 10, 64) // no request has the ID 0
	result, ok := s.later.find(id)
	if !ok {
		refuse(w, http.StatusNotFound, fmt.Sprintf("no such deferred request; the last %d results are kept", keptResults))
		return
	}
	w.Header().Set("X-Request-Id", strconv.FormatUint(id, 10))
	s.answer(w, &result)
}
