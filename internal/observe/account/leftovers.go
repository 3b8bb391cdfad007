package account

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tuneloop/tuneloop/internal/measure/stacks"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

// leavers count the followed samples of each piece of background work, by the task whose requests left it
// behind. They stand for its runs that were not followed.
type leavers map[ownCode]map[int]int

// learnLeavers takes samples of which none has yet been adopted.
func (p *process) learnLeavers(samples []sample) {
	l := p.service.findings.leavers
	for _, s := range samples {
		if s.task != background {
			continue
		}
		task, isKnown := p.peer.timeline.LeftBy(s.at)
		if !isKnown {
			continue
		}
		code := ownCodeOf(s.stack)
		if l[code] == nil && len(l) == maxSites {
			continue
		}
		if l[code] == nil {
			l[code] = map[int]int{}
		}
		l[code][task]++
	}
}

// of is the task that has left some code behind most of the time. It is background if the code runs
// unprompted, and unknown if no one task stands out.
func (l leavers) of(stack *stacks.Frame) int {
	counts := l[ownCodeOf(stack)]
	total := 0
	for _, count := range counts {
		total += count
	}
	if 2*counts[background] >= total {
		return background
	}
	most := slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	if 2*counts[most] <= total {
		return unknown
	}
	return most
}

// causeOf is that of most of some samples of background work.
func (l leavers) causeOf(samples ...sample) timeline.Cause {
	left := 0
	for _, s := range samples {
		if l.of(s.stack) != background {
			left++
		}
	}
	if 2*left > len(samples) {
		return timeline.Leftover
	}
	return timeline.Unprompted
}

// routesOf names the route that leaves each of some stacks behind, if one does.
func (l leavers) routesOf(code stacks.Times, names []string) map[*stacks.Frame]string {
	routes := map[*stacks.Frame]string{}
	for stack := range code {
		if task := l.of(stack); task < firstUnrouted {
			routes[stack] = names[task]
		}
	}
	return routes
}
