// Package probe is the JavaScript that runs inside a watched Node process, and the messages
// that it sends and takes.
//
// The probe has hooks and a heartbeat on the application's loop, which write facts into shared
// memory. A thread of its own, the sentinel, sends those on, even while the loop is blocked.
package probe

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// Files is the probe, in the folder js. Node must preload js/probe.cjs.
//
//go:embed js/*.cjs js/libraries/*.cjs js/protocols/*.cjs
var Files embed.FS

const (
	// Version is that of the messages.
	Version = 2
	// MaxMessage is the longest line from a probe. A full ring of facts is under it.
	MaxMessage = 8 << 20
	// MaxOpen is the most units that a probe reports at once.
	MaxOpen = 1 << 16
	// MaxPlaces is the most kinds of call that it tells apart.
	MaxPlaces = 5000
	// maxTime keeps sums of a probe's times far from overflow.
	maxTime = 10 * 365 * 24 * time.Hour
)

// Peers are the processes whose probes are connected. The methods are safe for concurrent use.
type Peers interface {
	// PIDs are those that are known, the eldest first.
	PIDs() []int
	// Connected is how many probes there are, with or without a known ID.
	Connected() int
	// Heard reports whether any has ever sent a message.
	Heard() bool
	// Serving reports whether any has listened for HTTP.
	Serving() bool
	// Reported returns a condition that holds once a signal would lose nothing that
	// has happened so far.
	Reported() func() bool
}

// A Message is one line from js/sentinel.cjs. Instants are on the clock of the
// process that sent it, and totals count from its start.
type Message struct {
	Facts   Facts
	Now     Millis
	Due     Millis // the next heartbeat; long past if the loop is blocked
	CPU     Millis
	Threads []Thread
	Lost    int // the total of facts and messages that found no room

	// Each of these comes only now and then.
	Last   bool // the process is exiting in good order
	Hello  *Hello
	Survey *Survey
	Live   *Live
	Slice  *Profile
	Script *Script

	Seen        []Seen // in answer to a Recall, and then never nil
	WorkerSlice *Profile
	Allocations *Allocations
}

// Seen is a GET request that the process has answered. It may hold secrets.
type Seen struct {
	URL     string
	Headers []string // names and values in turn
	Port    int
}

// A Hello is what a probe's first message says of its process.
type Hello struct {
	Version   int
	PID       int  // as it knows itself
	Parent    int  // likewise
	Attached  bool // it was running before the probe came
	Node      string
	Epoch     Millis // the machine's monotonic clock when the process's was 0
	Sampled   bool   // V8's profiler is on
	CanFollow bool   // this Node's hooks are safe to use
}

// A Thread is one of the application's workers.
type Thread struct {
	ID     int
	Busy   Millis
	CPU    bool   // Busy is CPU time, not the time that its loop was awake
	Waited Millis // for a core, if CPU is set
}

// A Survey is the figures that come once a second. Sizes are in bytes.
type Survey struct {
	Heap, Committed uint64 // in use, and taken from the system
	Old, OldLimit   uint64 // of the old generation
	External        uint64 // in Buffers and the like
	SemiSpace       uint64
	RSS             uint64
	Libuv           int    // how many threads it has
	OwnCPU          Millis // of the probe's threads, where the system tells
}

// A Script is what Node knows of one that was compiled in memory.
type Script struct {
	URL, Map string
	Verbatim bool // its lines are those of its source
}

// A Change is one line to the probe. It has all the settings that have been asked for.
type Change struct {
	Change   int            `json:"change"` // how many there have been
	Settings map[string]any `json:"settings"`
	// Census has allocations sampled, if it is not 0. Each time that it rises from there, those that survive are sent.
	Census int `json:"census,omitempty"`
	// Recall has the latest GET requests sent, each time that it rises.
	Recall int `json:"recall,omitempty"`
	// Cut has the samples so far sent, each time that it rises.
	Cut int `json:"cut,omitempty"`
}

// Millis is a duration that JSON holds as milliseconds.
type Millis time.Duration

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) }

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Millis) UnmarshalJSON(data []byte) error {
	ms, err := strconv.ParseFloat(string(data), 64)
	if err != nil || ms < 0 || ms > float64(maxTime.Milliseconds()) {
		return fmt.Errorf("%.20s is not a time", data)
	}
	*m = Millis(duration(ms))
	return nil
}

// duration is to the microsecond.
func duration(ms float64) time.Duration { return time.Duration(ms*1000+0.5) * time.Microsecond }

// Parse trusts nothing: the probe shares its process with the user's code.
func Parse(line []byte) (*Message, error) {
	m := new(Message)
	if err := json.Unmarshal(line, m); err != nil {
		return nil, err
	}
	switch {
	case m.Hello != nil && m.Hello.Version != Version:
		return nil, fmt.Errorf("the probe's version is %d, and this tuneloop's is %d", m.Hello.Version, Version)
	case len(m.Threads) > scenario.MaxWorkers:
		return nil, errors.New("there are more threads than a probe follows")
	}
	return m, errors.Join(m.Slice.check(), m.WorkerSlice.check(), m.Allocations.check(), m.Live.check())
}
