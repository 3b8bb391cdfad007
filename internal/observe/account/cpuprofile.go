package account

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// What a cpuProfile keeps. Together they are under 60 MB.
const (
	maxProfileSamples = 1_000_000 // over two hours
	maxProfileNodes   = 200_000
)

// A cpuProfile joins slices into one of V8's profiles. It ends when it is full.
type cpuProfile struct {
	nodes   []profileNode // a node's ID is its index plus one, and the first is the root
	frames  map[probe.CallFrame]*probe.CallFrame
	ids     map[call]int32
	samples []int32
	deltas  []int64 // microseconds since the sample before
	end     time.Duration
	full    bool
}

type call struct {
	parent int32
	frame  *probe.CallFrame
}

type profileNode struct {
	ID       int32            `json:"id"`
	Frame    *probe.CallFrame `json:"callFrame"`
	Hits     int              `json:"hitCount"`
	Children []int32          `json:"children,omitempty"`
}

const rootNode = 1

// add leaves out the samples from before origin.
func (p *cpuProfile) add(s *probe.Profile, origin time.Duration) {
	if p.nodes == nil {
		p.nodes = []profileNode{{ID: rootNode, Frame: &probe.CallFrame{Function: "(root)", Script: "0", Line: -1, Column: -1}}}
		p.frames, p.ids = map[probe.CallFrame]*probe.CallFrame{}, map[call]int32{}
	}
	p.full = p.full || len(p.samples)+len(s.Samples) > maxProfileSamples || len(p.nodes)+len(s.Stacks) > maxProfileNodes
	if p.full {
		return
	}
	ids := make([]int32, len(s.Stacks))
	for i, stack := range s.Stacks {
		parent := int32(rootNode)
		if stack.Parent >= 0 {
			parent = ids[stack.Parent]
		}
		ids[i] = p.child(parent, s.Frames[stack.Frame].CallFrame)
	}
	for _, sample := range s.Samples {
		if at := sample.At.Duration() - origin; at > p.end && sample.Stack >= 0 {
			id := ids[sample.Stack]
			p.nodes[id-1].Hits++
			p.samples, p.deltas = append(p.samples, id), append(p.deltas, (at-p.end).Microseconds())
			p.end = at
		}
	}
}

func (p *cpuProfile) child(parent int32, frame probe.CallFrame) int32 {
	frame.URL, _, _ = strings.Cut(frame.URL, "?") // an import's query may hold anything
	if p.frames[frame] == nil {
		p.frames[frame] = new(frame)
	}
	c := call{parent, p.frames[frame]}
	if p.ids[c] == 0 {
		id := int32(len(p.nodes) + 1)
		p.ids[c], p.nodes = id, append(p.nodes, profileNode{ID: id, Frame: c.frame})
		p.nodes[parent-1].Children = append(p.nodes[parent-1].Children, id)
	}
	return p.ids[c]
}

// CPUProfile is the first process's samples so far, as a .cpuprofile file. If the run
// has outgrown it, cutAt is how much of the run it has.
func (b *Book) CPUProfile() (file []byte, cutAt time.Duration, err error) {
	p := &b.service.findings.file
	if len(p.samples) == 0 {
		return nil, 0, errors.New("V8's profiler took no sample")
	}
	if p.full {
		cutAt = p.end
	}
	// Some readers take a start of 0 for none.
	const start = time.Second
	file, err = json.Marshal(map[string]any{
		"nodes": p.nodes, "samples": p.samples, "timeDeltas": p.deltas,
		"startTime": start.Microseconds(), "endTime": (start + p.end).Microseconds(),
	})
	return file, cutAt, err
}
