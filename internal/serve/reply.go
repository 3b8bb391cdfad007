package serve

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// A reply is the body of any answer but a healthy one.
type reply struct {
	N        *int          `json:"n,omitempty"`
	Result   *int          `json:"result,omitempty"`
	Duration *stats.Millis `json:"duration,omitempty"`
	PoolSize int           `json:"workerPoolSize,omitempty"`
	ID       uint64        `json:"id,omitempty"`
	Task     string        `json:"task,omitempty"`
	Priority string        `json:"priority,omitempty"`
	Degraded string        `json:"degraded,omitempty"`
	Poll     string        `json:"poll,omitempty"`
	Error    string        `json:"error,omitempty"`
}

var jsonType = []string{"application/json"}

func (r *reply) send(w http.ResponseWriter, status int) {
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(r) // a client that has gone needs no telling
}

func refuse(w http.ResponseWriter, status int, why string) { (&reply{Error: why}).send(w, status) }

// answer puts an outcome into HTTP.
func (s *Server) answer(w http.ResponseWriter, result *engine.Result) {
	settings := s.scenario.Load()
	r := reply{
		ID: result.ID, Task: settings.Tasks[result.Task].Name, Priority: result.Priority.String(),
		Duration: new(stats.Millis(result.At - result.Due)), PoolSize: settings.Pool.Size,
	}
	status := http.StatusOK
	switch result.Outcome {
	case engine.Completed:
	case engine.Degraded:
		r.Degraded = result.Overflow.String()
		w.Header().Set("X-Degraded", r.Degraded)
		if result.Overflow == engine.Defer {
			status, r.Poll = http.StatusAccepted, "/result/"+strconv.FormatUint(result.ID, 10)
			w.Header().Set("Location", r.Poll)
		}
	case engine.Rejected:
		status, r.Error = s.options.RejectStatus, "the service is too busy"
	case engine.TimedOut:
		status, r.Error = http.StatusGatewayTimeout, "the request timed out"
	case engine.Failed:
		status, r.Error = http.StatusInternalServerError, "the task failed"
	case engine.Unfinished:
		status, r.Error = http.StatusServiceUnavailable, "the server stopped"
	}
	if result.Outcome == engine.Rejected || r.Poll != "" {
		w.Header().Set("Retry-After", "1")
	}
	if work, ok := result.Computation.(*fibonacci); ok {
		r.N, r.Result = &work.n, s.resultOf(work, result)
	}
	r.send(w, status)
}

// resultOf is nil if there is none, as when the cache has yet to see this n.
func (s *Server) resultOf(work *fibonacci, result *engine.Result) *int {
	switch degraded := result.Outcome == engine.Degraded; {
	case result.Outcome == engine.Completed:
		value := new(work.result())
		s.known[work.n].Store(value)
		return value
	case degraded && result.Overflow == engine.Cached:
		return s.known[work.n].Load()
	case degraded && result.Overflow == engine.Approximate:
		return new(int(math.Round(work.approximate())))
	}
	return nil
}
