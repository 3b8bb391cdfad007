package feed

import "github.com/tuneloop/tuneloop/internal/measure/report"

// Watch is the Source of frames that show a real Node process.
const Watch = "watch"

// Watched is what a frame has only if its Source is Watch. The routes are the
// tasks of the frame's figures; its scenario is a placeholder.
type Watched struct {
	PID      int    // 0 until a Node process reports
	Node     string // its version, like "v20.20.2"
	Attached bool   `json:",omitempty"` // it was running before, and will go on
	Profiled bool   // a route's CPU figure is its measured time on the loop
	// SocketWait is set if latency includes an estimate of the wait in the socket.
	SocketWait bool `json:",omitempty"`
	// ByLoop is set if some worker's busy time is its loop's utilisation, which
	// counts Atomics.wait as work, and not its CPU time.
	ByLoop    bool
	Open      int      // requests that await an answer
	Heap      []uint64 // bytes of the old generation, for each second of Memory, oldest first
	HeapLimit uint64
	LiveHeap  uint64   `json:",omitempty"` // as in [report.Heap]
	Leaks     bool     `json:",omitempty"` // that keeps growing
	Ports     []int    `json:",omitempty"` // on which it listens
	Answered  bool     `json:",omitempty"` // it has had a request since it started
	Output    []string // the command's latest lines, oldest first
	Routes    []string `json:",omitempty"` // by task; background is last, a place that is free has "", and several may have one name

	Summary string `json:",omitempty"` // a sentence on the advice, once there has been time for any
	// Earlier is the advice from before the latest change that has not been given again.
	Earlier []EarlierAdvice `json:",omitempty"`
	Traffic string          `json:",omitempty"` // a sentence on what tuneloop sends
	Undone  string          `json:",omitempty"` // one on a change that has just been taken back

	// These come from V8's profiler, and begin again at a reset.
	Sampled  bool             `json:",omitempty"`
	Stalls   []report.Stall   `json:",omitempty"` // the latest, oldest first
	Hotspots []report.Hotspot `json:",omitempty"` // only in an older recording, which has no Detail
}

// EarlierAdvice is an entry whose cause has gone, or may have.
type EarlierAdvice struct {
	report.Advice
	Gone bool
}
