package timeline

import (
	"cmp"
	"time"
)

// slowCommand is the least time of one that may hold up a batch.
const slowCommand = 5 * time.Millisecond

// pipelines are what is known of the calls that share their connections.
type pipelines struct {
	quickest  map[string]time.Duration // the least that each command has taken
	slow      []slowSent               // the latest that are known to be, or not yet known not to be
	consumers map[int64]consumer       // by their connections
}

// A consumer is code of no unit's that sends blocking commands, one after another.
type consumer struct {
	seen  period // from its first command to its last
	place *Place
}

func newPipelines() pipelines {
	return pipelines{quickest: map[string]time.Duration{}, consumers: map[int64]consumer{}}
}

type slowSent struct {
	*sent
	by *unit
}

func (p *pipelines) noteSent(s *sent, by *unit) {
	const most = 64
	if least, isKnown := p.quickest[s.place.Name]; s.place.Pipelined && (!isKnown || least >= slowCommand) {
		p.slow = keepAbout(append(p.slow, slowSent{s, by}), most)
	}
}

func (p *pipelines) noteConsumer(source int64, place *Place, at time.Duration) {
	if len(p.consumers) == maxSources {
		clear(p.consumers)
	}
	first := cmp.Or(p.consumers[source].seen.from, at)
	p.consumers[source] = consumer{period{first, at}, place}
}

// waitBehindConsumer puts a long wait down to any blocking command that the call's connection has lately had. Only some
// of a consumer's are followed.
func (p *pipelines) waitBehindConsumer(c *call) {
	const lately, usualCommand = 30 * time.Second, time.Millisecond
	if c.sent == nil || c.Took < slowCommand {
		return
	}
	if other, exists := p.consumers[c.sent.source]; exists && other.seen.from < c.to && other.seen.to > c.began-lately {
		c.behind, c.queued = other.place, c.Took-min(p.quickest[c.sent.place.Name], usualCommand)
	}
}

// shareBatch mends a pipelined call's wait. A server answers all that it has read at once, so the
// first of a batch seems to have taken the time of the rest. The least that each command has ever taken tells them apart.
func (p *pipelines) shareBatch(c *call) {
	const slower = 10
	if c.sent == nil || !c.sent.place.Pipelined {
		return
	}
	name := c.sent.place.Name
	own, isKnown := p.quickest[name]
	if !isKnown || c.Took < own {
		p.quickest[name] = c.Took
	}
	if !isKnown || !c.sent.behindAnother {
		return
	}
	own = min(own, c.Took)
	c.queued = min(c.queued, c.Took-own)
	longest := max(slower*own, slowCommand)
	for _, other := range p.slow {
		theirs := p.quickest[other.place.Name]
		overlaps := other.at+theirs/2 < c.to && (other.by.ended == 0 || other.by.ended > c.began)
		if other.source == c.sent.source && overlaps && theirs > longest {
			longest, c.behind, c.queued = theirs, other.place, c.Took-own
		}
	}
}
