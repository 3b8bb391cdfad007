package account

import (
	"strings"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// framesOf is the service's own form of each of some stacks, without the probe's functions and its hooks.
func (p *process) framesOf(sampled *probe.Tree) []*stacks.Frame {
	from := &p.peer.sources
	functions := make([]stacks.Frame, len(sampled.Frames))
	for i, f := range sampled.Frames {
		switch {
		case f.Probe || strings.HasSuffix(f.URL, "async_hooks"):
		case f.URL != "":
			functions[i].Function = from.locate(f.CallFrame)
			functions[i].Own = from.isOwn(functions[i].Function)
		default:
			functions[i].Function = report.Function{Name: f.Function}
		}
	}
	frames := make([]*stacks.Frame, len(sampled.Stacks))
	for i, stack := range sampled.Stacks {
		frame := functions[stack.Frame]
		frame.Caller = itemOf(frames, stack.Parent)
		if frames[i] = frame.Caller; frame.Name != "" {
			frames[i] = p.service.stacks.Frame(frame)
		}
	}
	return frames
}
