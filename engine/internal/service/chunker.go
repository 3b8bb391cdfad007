package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// leastChunk keeps time moving when a billion chunks, and their yields, are all
// said to cost nothing. No real yield is as quick.
const leastChunk = 10 * time.Nanosecond

// The chunker runs requests on the loop a chunk at a time.
type chunker struct {
	s       *Service
	running int
	waiting queue // for a place under the concurrency limit

	chunks int   // run or promised in this turn
	parked queue // running, but out of chunks until a later turn
}

// submit runs the first chunk at once, in the arrival's own callback, if there
// is room.
func (c *chunker) submit(j *job) {
	switch {
	case c.running+c.waiting.len >= c.s.settings.Loop.QueueLimit:
		j.finish(engine.Rejected, "too many chunked requests")
	case c.hasRoom():
		c.admit(j)
		j.askForChunk()
	default:
		c.waiting.push(j, c.s.host.Now())
	}
}

func (c *chunker) hasRoom() bool {
	limit := c.s.settings.Loop.Concurrency
	return limit == 0 || c.running < limit
}

func (c *chunker) admit(j *job) {
	c.running++
	j.items, j.cpuLeft = max(j.task().Items, 1), j.CPU
}

// refill starts waiting jobs, each after one yield, as places come free.
func (c *chunker) refill() {
	for c.waiting.len > 0 && c.hasRoom() {
		j := c.waiting.pop(c.s.host.Now(), c.s.settings.Aging)
		c.admit(j)
		c.yield(j)
	}
}

// reconfigure brings the chunker within new limits. Jobs in progress finish.
func (c *chunker) reconfigure() {
	for c.waiting.len > 0 && c.running+c.waiting.len > c.s.settings.Loop.QueueLimit {
		c.waiting.remove(c.waiting.last(), c.s.host.Now()).finish(engine.Rejected, "the queue limit was lowered")
	}
	c.refill()
}

// newTurn gives the turn's chunks first to the jobs that went without.
func (c *chunker) newTurn() {
	for c.chunks = 0; c.parked.len > 0 && c.hasChunks(); c.chunks++ {
		j := c.parked.popOldest(c.s.host.Now())
		c.s.loop.SetImmediate(j.next("chunk", (*job).runChunk))
	}
}

func (c *chunker) hasChunks() bool {
	limit := c.s.settings.Loop.ChunksPerTurn
	return limit == 0 || c.chunks < limit
}

func (j *job) askForChunk() {
	c := &j.s.chunker
	if !c.hasChunks() {
		c.parked.push(j, j.s.host.Now())
		return
	}
	c.chunks++
	j.runChunk()
}

func (j *job) runChunk() {
	c := &j.s.chunker
	j.start()
	items := c.chunkItems(j)
	if items >= j.items {
		j.perform(j.share, 1, j.cpuLeft)
		c.running--
		c.refill()
		j.s.io.submit(j)
		return
	}
	ofRest, from := float64(items)/float64(j.items), j.share
	cpu := scale(j.cpuLeft, ofRest)
	j.items -= items
	j.cpuLeft -= cpu
	j.share += (1 - from) * ofRest
	j.perform(from, j.share, max(cpu+c.yieldCost(), leastChunk))
	c.yield(j)
}

// chunkItems is the size of j's next chunk. Code that yields by time looks at
// the clock between items, so it overshoots by up to one.
func (c *chunker) chunkItems(j *job) int {
	settings := &c.s.settings.Loop
	if settings.ChunkTime == 0 {
		return settings.ChunkSize
	}
	item := max(1, j.cpuLeft/time.Duration(j.items))
	return int(min((settings.ChunkTime+item-1)/item, time.Duration(j.items)))
}

func (c *chunker) yieldCost() time.Duration {
	if y := c.s.settings.Loop.Yield; y == engine.YieldMicrotask || y == engine.YieldNextTick {
		return c.s.settings.Costs.YieldMicrotask
	}
	return c.s.settings.Costs.YieldImmediate
}

func (c *chunker) yield(j *job) {
	s, resume := c.s, j.next("chunk", (*job).askForChunk)
	switch s.settings.Loop.Yield {
	case engine.YieldImmediate:
		s.loop.SetImmediate(resume)
	case engine.YieldTimeout:
		s.loop.SetTimer(resume, s.host.Now()+s.settings.Costs.YieldTimeout)
	case engine.YieldMicrotask:
		s.loop.QueueMicrotask(resume)
	case engine.YieldNextTick:
		s.loop.NextTick(resume)
	}
}
