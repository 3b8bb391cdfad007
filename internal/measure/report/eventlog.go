package report

import (
	"bufio"
	"encoding/json"
	"io"
	"sync/atomic"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

// eventBacklog is how many events may wait for the disk.
const eventBacklog = 1 << 14

// An EventLog writes events as JSON lines, on a goroutine of its own.
type EventLog struct {
	events  chan engine.Event
	lossy   bool
	dropped atomic.Int64
	done    chan error
}

type eventLine struct {
	At      stats.Millis     `json:"at_ms"`
	Event   engine.EventKind `json:"event"`
	ID      uint64           `json:"id,omitempty"`
	Task    string           `json:"task,omitempty"`
	Process int              `json:"process,omitempty"`
	Worker  int              `json:"worker,omitempty"`
	Took    stats.Millis     `json:"took_ms,omitempty"`
	Cause   string           `json:"cause"`
}

// NewEventLog starts writing to w. When the writer falls behind, a lossy log
// drops events, so as not to add lag to a live run; any other waits.
func NewEventLog(w io.Writer, tasks []string, lossy bool) *EventLog {
	l := &EventLog{events: make(chan engine.Event, eventBacklog), lossy: lossy, done: make(chan error, 1)}
	go func() {
		out := bufio.NewWriter(w)
		encoder := json.NewEncoder(out)
		for e := range l.events {
			line := eventLine{At: stats.Millis(e.At), Event: e.Kind, ID: e.Request.ID, Process: e.Process, Worker: e.Worker, Took: stats.Millis(e.Took), Cause: e.Cause}
			if e.Request.ID != 0 {
				line.Task = tasks[e.Request.Task]
			}
			_ = encoder.Encode(line) // out keeps its first error for the last Flush
			if len(l.events) == 0 {
				_ = out.Flush()
			}
		}
		l.done <- out.Flush()
	}()
	return l
}

// Add logs an event.
func (l *EventLog) Add(e engine.Event) {
	if l.lossy && len(l.events) == cap(l.events) {
		l.dropped.Add(1)
		return
	}
	l.events <- e
}

// Close waits for the log to be written, and says how many events it dropped.
func (l *EventLog) Close() (dropped int, err error) {
	close(l.events)
	return int(l.dropped.Load()), <-l.done
}
