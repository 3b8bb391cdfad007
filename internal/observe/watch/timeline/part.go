package timeline

import (
	"errors"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const (
	maxPeers = 32
	// maxMicros keeps sums of a probe's times far from overflow.
	maxMicros = int64(10 * 365 * 24 * time.Hour / time.Microsecond)
)

// A Part is what js/timeline.cjs has seen since the last one. Its instants are in
// microseconds, on the clock of its process.
type Part struct {
	Slices []int64 // sliceWidth numbers for each
	Pauses []struct {
		From, To int64
		Major    bool
	}
	Leases []struct {
		ID, Owner, Socket int64
		Pool              int
		Asked, Got        int64
		Failed            bool // it got no connection
	}
	Releases []struct{ ID, At int64 }
	Chunked  []struct{ Owner, From, To, Items int64 } // the calls of forEachChunked that have ended

	Pools []struct {
		Library             string
		Ordinal             int // among its library's, in the order of making; 0 if unknown
		Size, Waiting, Peak int
		Timeout             int64
	}
	Peers   []string // as "host:port"; slices number them from 1
	Threads int      // libuv's
}

// The numbers of one slice.
const (
	sliceOwner = iota
	sliceFrom
	sliceTo
	sliceKind
	sliceSource
	slicePeer
	sliceAsked
	sliceFlags
	sliceWidth
)

const (
	flagDriver = 1 << iota // a socket's own callback
	flagFirst              // the first slice since the loop called back
)

// Owners that are no request.
const (
	nobody   = 0
	theProbe = -1
)

// A kind is what woke the loop. js/sources.cjs has the same list.
type kind uint8

const (
	kindOther    kind = iota
	kindIncoming      // a request's headers or body, or room to write more
	kindImmediate
	kindTimer
	kindSocket
	kindWorker
	kindCompute // on one of libuv's threads
	kindFile    // likewise, but it mostly waits there
	kindSpawn   // a worker that the request started itself
)

// Retime changes every instant of p, which may be nil.
func (p *Part) Retime(change func(time.Duration) time.Duration) {
	p.eachInstant(func(t *int64) { *t = change(time.Duration(*t) * time.Microsecond).Microseconds() })
}

func (p *Part) eachInstant(visit func(*int64)) {
	if p == nil {
		return
	}
	for s := range slices.Chunk(p.Slices, sliceWidth) {
		visit(&s[sliceFrom])
		visit(&s[sliceTo])
		visit(&s[sliceAsked])
	}
	for i := range p.Pauses {
		visit(&p.Pauses[i].From)
		visit(&p.Pauses[i].To)
	}
	for i := range p.Leases {
		visit(&p.Leases[i].Asked)
		visit(&p.Leases[i].Got)
	}
	for i := range p.Releases {
		visit(&p.Releases[i].At)
	}
	for i := range p.Chunked {
		visit(&p.Chunked[i].From)
		visit(&p.Chunked[i].To)
	}
}

// Check refuses what no probe would send. p may be nil.
func (p *Part) Check() error {
	if p == nil {
		return nil
	}
	if len(p.Slices)%sliceWidth != 0 || len(p.Pools) > scenario.MaxResources || len(p.Peers) > maxPeers {
		return errors.New("the timeline has the wrong number of entries")
	}
	valid := true
	p.eachInstant(func(t *int64) { valid = valid && 0 <= *t && *t <= maxMicros })
	for s := range slices.Chunk(p.Slices, sliceWidth) {
		valid = valid && s[sliceFrom] <= s[sliceTo] && 0 <= s[slicePeer] && s[slicePeer] <= int64(len(p.Peers))
	}
	for _, pause := range p.Pauses {
		valid = valid && pause.From <= pause.To
	}
	for _, l := range p.Leases {
		valid = valid && 0 <= l.Pool && l.Pool < len(p.Pools) && l.Asked <= l.Got
	}
	if !valid {
		return errors.New("the timeline has a value that is out of range")
	}
	return nil
}
