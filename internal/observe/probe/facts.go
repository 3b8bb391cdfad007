package probe

import "time"

// Facts are what the loop has reported, in order. js/facts.cjs has the same list.
type Facts []Fact

// A Fact is one of the types in this file.
type Fact interface {
	// instants calls visit with each instant that the fact has.
	instants(visit func(*time.Duration))
}

// Retime changes every instant of the facts. An instant of 0 stands for none, and stays.
func (fs Facts) Retime(change func(time.Duration) time.Duration) {
	visit := func(at *time.Duration) {
		if *at != 0 {
			*at = change(*at)
		}
	}
	for _, f := range fs {
		f.instants(visit)
	}
}

// A UnitID numbers a process's units from 1. As an owner, it is negated once the unit has ended.
type UnitID int64

// Nobody is the owner of work that is no unit's.
const Nobody UnitID = 0

// A Beat is a heartbeat. It answers for each instant of the lag grid from Due until At.
type Beat struct {
	At, Due time.Duration
	// These are the main thread's totals.
	Idle, CPU, AwaitingCore time.Duration
	Own                     time.Duration // in the probe's own code
	HookCost                time.Duration // of one of its hooks, lately
}

// Listened says that the process's first HTTP server has begun to listen.
type Listened struct {
	At      time.Duration
	Program Program
}

// A Program is what a server runs. Those that run the same are one service.
type Program struct {
	Script string
	Worker bool // node:cluster hands it its connections
}

// A Port is one on which an HTTP server listens.
type Port struct {
	Number int
	Host   string // its address
}

// Following says whether callbacks are reported from now on.
type Following struct{ On bool }

// A Ready says when an event happened, as far as the turns of the loop show it.
type Ready struct {
	From time.Duration
	By   time.Duration // when the turn that handles it began
}

// Woke begins a callback from the loop.
type Woke struct {
	At time.Duration
	// Lead is the time since the last callback that libuv did not count as sleep. Some of it may have been.
	Lead   time.Duration
	Ready  Ready
	Source int64 // the resource that is called back
	Kind   Kind
	Owner  UnitID
}

// A Kind is what woke the loop. js/sources.cjs has the same list.
type Kind uint8

// The kinds.
const (
	Other    Kind = iota
	Incoming      // a request's headers or body, or room to write more
	Immediate
	Timer
	Socket
	Worker
	Compute // on one of libuv's threads
	File    // likewise, but it mostly waits there
	Spawn   // a worker that the unit started itself
)

// Ran ends a slice of a callback, which began where the last ended.
type Ran struct {
	Until  time.Duration
	Owner  UnitID
	Asked  time.Duration // when the owner made the call that the callback answers, or 0
	Driver bool          // a socket's own callback was running
	Hooks  float64       // how many of the probe's ran
	Next   UnitID        // whose the next slice seems to be
}

// A Peer names the far end of a socket, as "host:port".
type Peer struct {
	Source  int64
	Address string
}

// Began is the start of a unit.
type Began struct {
	At    time.Duration
	Unit  UnitID
	Name  string // a request's method and path, which may hold secrets
	Ready Ready
	// Earliest is when its connection had its last answer, or 0. It was not sent before.
	Earliest      time.Duration
	Port          int // its client's, or 0
	Followed      bool
	NewConnection bool
}

// Routed says what a unit's framework has made of it. A later one replaces it.
type Routed struct {
	Unit  UnitID
	How   Routing
	Text  string
	Depth int // how many segments a mount has or, for an Operation, 1 if the unit is followed from now on
}

// A Routing says how a route's name is made. js/units.cjs has the same list.
type Routing uint8

// The routings.
const (
	Matched   Routing = iota // of a path that may hold values, a space and a pattern
	Mounted                  // of a pattern, after as much of the URL as that does not cover
	Unmatched                // of the pattern of a mount, in which a router has yet to match it
	ByURL
	Named     // it is the text itself
	Operation // the text is a GraphQL operation, and replaces nothing
)

// Abandoned says that a unit's client has left. Its work goes on.
type Abandoned struct {
	At   time.Duration
	Unit UnitID
}

// Ended is the end of a unit.
type Ended struct {
	At        time.Duration
	Unit      UnitID
	Status    int  // 0 if it never finished its work
	InOneTurn bool // it began in the same turn of the loop
}

// A Queue gives the settings of one, such as a connection pool.
type Queue struct {
	Number  int // from 1
	Name    string
	Size    int // 0 for no limit
	Timeout time.Duration
}

// Asked is the start of a lease, which waits for a slot of a queue.
type Asked struct {
	At    time.Duration
	Lease int64
	Queue int
	Unit  UnitID
	Place int // or 0
}

// Granted ends a lease's wait.
type Granted struct {
	At     time.Duration
	Lease  int64
	Socket int64 // the source of its connection, or 0
	Failed bool  // it got no slot
}

// Released ends a lease.
type Released struct {
	At    time.Duration
	Lease int64
}

// Paused is a collection.
type Paused struct {
	At, From time.Duration
	Major    bool
	Live     uint64 // the bytes that it left of the old generation, or 0 if that is not known
}

// Listed is a call of the exported module's forEachChunked that has ended.
type Listed struct {
	At, From time.Duration
	Unit     UnitID
	Items    int64
}

// A Place describes one kind of call that one route makes, or its taking of a queue's slot.
type Place struct {
	ID              int
	Name, Statement string
	Variant         int // tells it from others of its name, or is 0
	Pipelined       bool
	Unknown         bool // its name says only who its peer is
	Protocol        Protocol
}

// A Protocol is what a call speaks.
type Protocol int

// The protocols. 0 is none that is known.
const (
	SQL Protocol = iota + 1
	MongoDB
	Redis
	HTTP
)

// Called is a call. It comes as that is sent on a socket, and otherwise as it is answered.
type Called struct {
	At            time.Duration
	Unit          UnitID // or Nobody, for a call on libuv's threads or one that Blocks
	Source        int64
	Place         int
	NewConnection bool
	BehindAnother bool // another unit's call is under way on its connection
	Blocks        bool // it is no unit's, and its server puts off the answers to any behind it
}

// TakenUp says that one of libuv's threads has become free for a source's call. It comes before the first slice of the answer.
type TakenUp struct {
	Queued time.Duration // when the call was queued
	Source int64
}

// Fetched says that a unit is a job, which a worker has taken from a queue outside the process.
type Fetched struct {
	Unit   UnitID
	Waited time.Duration // there, while the worker had no room
	Slots  int           // how many the worker runs at once
}

// A SiteFrame is one of those that led to a place. Its lines and columns count from 1.
type SiteFrame struct {
	Place, Depth           int // a depth of 0 begins them afresh
	Function, URL          string
	Line, Column           int
	StartLine, StartColumn int // of the function
}

// Unknown names a library whose version the probe does not know, and has left alone.
type Unknown struct{ Library string }

type visitor = func(*time.Duration)

func each(visit visitor, instants ...*time.Duration) {
	for _, at := range instants {
		visit(at)
	}
}

func (f *Beat) instants(visit visitor)      { each(visit, &f.At, &f.Due) }
func (f *Listened) instants(visit visitor)  { visit(&f.At) }
func (*Port) instants(visitor)              {}
func (*Following) instants(visitor)         {}
func (f *Woke) instants(visit visitor)      { each(visit, &f.At, &f.Ready.From, &f.Ready.By) }
func (f *Ran) instants(visit visitor)       { each(visit, &f.Until, &f.Asked) }
func (*Peer) instants(visitor)              {}
func (f *Began) instants(visit visitor)     { each(visit, &f.At, &f.Ready.From, &f.Ready.By, &f.Earliest) }
func (*Routed) instants(visitor)            {}
func (f *Abandoned) instants(visit visitor) { visit(&f.At) }
func (f *Ended) instants(visit visitor)     { visit(&f.At) }
func (*Queue) instants(visitor)             {}
func (f *Asked) instants(visit visitor)     { visit(&f.At) }
func (f *Granted) instants(visit visitor)   { visit(&f.At) }
func (f *Released) instants(visit visitor)  { visit(&f.At) }
func (f *Paused) instants(visit visitor)    { each(visit, &f.At, &f.From) }
func (f *Listed) instants(visit visitor)    { each(visit, &f.At, &f.From) }
func (*Place) instants(visitor)             {}
func (f *Called) instants(visit visitor)    { visit(&f.At) }
func (f *TakenUp) instants(visit visitor)   { visit(&f.Queued) }
func (*Fetched) instants(visitor)           {}
func (*SiteFrame) instants(visitor)         {}
func (*Unknown) instants(visitor)           {}
