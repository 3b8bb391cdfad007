package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/watch/timeline"
)

const (
	// maxMessage is the longest line from a probe. A full batch of the longest
	// paths, every byte escaped, is under half of it.
	maxMessage = 4 << 20
	// maxOpen is the most requests that a probe follows at once.
	maxOpen = 1 << 16
	// maxTime keeps sums of a probe's times far from overflow.
	maxTime = 10 * 365 * 24 * time.Hour
)

// A message is one line from js/sentinel.cjs. Instants are on the clock of the
// process that sent it, and totals count from its start.
type message struct {
	PID      int
	Node     string
	Program  program // once it has listened
	Uptime   micros  // Now, on the clock that all the machine's processes share
	Now      micros
	Listened micros // when its first HTTP server began to listen, or 0
	Due      micros // the next heartbeat; long past if the loop is blocked
	Idle     micros // the loop's total sleep
	Holder   string // the method and path of the request on the loop, if known
	CPU      micros
	RSS      uint64
	Threads  []thread
	Open     int // requests that await an answer
	Dropped  int // the total of messages that were not sent

	Sampled bool // V8's profiler is on, and these come in messages of their own
	Slice   *profileSlice
	Script  *script

	// These come from the loop, so a message during a block has none.
	Beats    []heartbeat
	Requests columns
	Survey   *survey
	Live     *live
	Timeline *timeline.Part   // if the process is profiled
	Running  []runningRequest // likewise, the oldest of those that are open
}

// A program is what a server runs. Those that run the same are one cluster.
type program struct {
	Script string
	Worker bool // node:cluster hands it its connections
}

// A heartbeat answers for each instant of the lag grid from Due until it Ran.
type heartbeat struct{ Due, Ran, Idle micros }

type runningRequest struct {
	ID           int64
	Method, Path string
}

type thread struct {
	ID   int
	Busy micros
	CPU  bool // Busy is CPU time, not the time that its loop was awake
}

// A survey is the figures that come once a second.
type survey struct {
	Heap, HeapLimit uint64
	Old, OldLimit   uint64 // of the old generation; the limit is 0 unless a flag sets it
	SemiSpace       uint64
	Delay           struct{ Mean, P50, P90, P99, Max micros } // from monitorEventLoopDelay
}

func (s *survey) nodeDelay() stats.Dist {
	d := &s.Delay
	return stats.Dist{Mean: stats.Millis(d.Mean), P50: stats.Millis(d.P50), P90: stats.Millis(d.P90), P99: stats.Millis(d.P99), Max: stats.Millis(d.Max)}
}

// columns are ended requests, one at each index.
type columns struct {
	ID                []int64  // only if they are profiled
	Earliest          []micros // likewise: the last answer on the same connection, or 0
	Method, Path      []string
	Start, Took, Loop []micros
	Status            []int // 0 if there was no answer
}

type request struct {
	route             route
	task              int
	start, took, loop time.Duration
	status            int
	id                int64
	mostUnseen        time.Duration // the longest that it can have sat in its socket
	steps             []infer.Step
}

func (c *columns) all() iter.Seq[request] {
	return func(yield func(request) bool) {
		var route route
		for i, status := range c.Status {
			if i == 0 || c.Path[i] != c.Path[i-1] || c.Method[i] != c.Method[i-1] {
				route = parseRoute(c.Method[i], c.Path[i])
			}
			r := request{route: route, start: c.Start[i].d(), took: c.Took[i].d(), loop: c.Loop[i].d(), status: status, mostUnseen: maxTime}
			if i < len(c.ID) && i < len(c.Earliest) {
				r.id, r.mostUnseen = c.ID[i], max(0, r.start-c.Earliest[i].d())
			}
			if !yield(r) {
				return
			}
		}
	}
}

func (r request) outcome() engine.Outcome {
	switch {
	case r.status == 0:
		return engine.Unfinished
	case r.status == 429 || r.status == 503:
		return engine.Rejected
	case r.status == 408 || r.status == 504:
		return engine.TimedOut
	case r.status >= 500:
		return engine.Failed
	}
	return engine.Completed
}

// micros is a duration that JSON holds as whole microseconds.
type micros time.Duration

func (m micros) d() time.Duration { return time.Duration(m) }

func (m *micros) UnmarshalJSON(data []byte) error {
	n, err := strconv.ParseInt(string(data), 10, 64)
	if err != nil || n < 0 || n > maxTime.Microseconds() {
		return fmt.Errorf("%.20s is not a time", data)
	}
	*m = micros(time.Duration(n) * time.Microsecond)
	return nil
}

// parseMessage trusts nothing: the probe shares its process with the user's code.
func parseMessage(line []byte) (*message, error) {
	m := new(message)
	if err := json.Unmarshal(line, m); err != nil {
		return nil, err
	}
	c := &m.Requests
	for _, n := range []int{len(c.Method), len(c.Path), len(c.Start), len(c.Took), len(c.Loop)} {
		if n != len(c.Status) {
			return nil, errors.New("the requests' columns differ in length")
		}
	}
	switch {
	case m.PID <= 0:
		return nil, errors.New("the process has no ID")
	case m.Open < 0 || m.Open > maxOpen || len(m.Threads) > scenario.MaxWorkers:
		return nil, errors.New("there are more requests or threads than a probe follows")
	}
	return m, errors.Join(m.Slice.check(), m.Timeline.Check(), m.Live.check())
}
