package timeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

const (
	// maxFrames is how many are kept of all places together.
	maxFrames = 100_000
	// maxLibraryFrames is how many of one place's may be in node_modules, where an application's own code seldom is.
	maxLibraryFrames = 40
)

// IsPlumbing reports whether a file is of a package that applications are built on or run by, and that is no application itself.
var IsPlumbing = regexp.MustCompile(`node_modules[\\/]@?(` +
	`pg|postgres|mysql2|mariadb|mongodb|mongoose|ioredis|redis|knex|tarn|typeorm|sequelize|prisma|drizzle|kysely|mikro|undici|axios|` +
	`express|router|fastify|koa|hono|next|nuxt|react|remix|astro|nestjs|graphql|apollo|rxjs|dotenv|reflect|` +
	`tsx|ts-node|tslib|vite|babel|swc|pm2|wattpm|platformatic)\b`).MatchString

// A Place is one kind of call that one route makes.
type Place struct {
	Name      string
	Statement string
	Variant   int // tells it from others of that name, in any process
	Pipelined bool
	Protocol  probe.Protocol
	// Frames led to it, the latest first. They come some time after the call, and may be replaced by better.
	Frames []probe.SiteFrame

	unknown       bool // its name says only who its peer is
	hasAnswered   bool // some request, before that ended
	libraryFrames int
}

type places struct {
	byID     map[int]*Place
	answered map[int64]*Place // the last call of each source
	frames   int
}

// A sent is a call as the probe told of it.
type sent struct {
	at            time.Duration
	source        int64
	place         *Place
	newConnection bool
	behindAnother bool // its connection had another unit's call under way
	call          *call
}

func (p *places) add(f *probe.Place) {
	if len(p.byID) < probe.MaxPlaces {
		p.byID[f.ID] = &Place{Name: routes.TaskName(f.Name), Statement: strings.ToValidUTF8(f.Statement, ""), Variant: f.Variant, Pipelined: f.Pipelined, Protocol: f.Protocol, unknown: f.Unknown}
	}
}

func (p *places) addFrame(f *probe.SiteFrame) {
	place := p.byID[f.Place]
	if place == nil {
		return
	}
	if f.Depth == 0 {
		p.frames -= len(place.Frames)
		place.Frames, place.libraryFrames = nil, 0
	}
	if strings.Contains(f.URL, "node_modules") {
		if IsPlumbing(f.URL) || place.libraryFrames == maxLibraryFrames {
			return
		}
		place.libraryFrames++
	}
	if p.frames < maxFrames {
		p.frames++
		f.URL = unique.Make(f.URL).Value()
		place.Frames = append(place.Frames, *f)
	}
}

func (t *Timeline) called(f *probe.Called) {
	place, u := t.places.byID[f.Place], t.open[f.Unit]
	if c := t.loop.callback; c != nil && c.source == f.Source && f.Unit == probe.Nobody {
		c.answers = place
	}
	if place != nil && f.Blocks {
		t.pipelines.noteConsumer(f.Source, place, f.At)
	}
	if place == nil || u == nil {
		return
	}
	if len(t.places.answered) == maxSources {
		clear(t.places.answered)
	}
	t.places.answered[f.Source] = place
	if c := t.loop.callback; c != nil && c.source == f.Source && c.kind != probe.Socket {
		c.answers, u.answered = place, place
	}
	if len(u.sent) < maxSlicesOfUnit {
		u.sent = append(u.sent, &sent{at: f.At, source: f.Source, place: place, newConnection: f.NewConnection, behindAnother: f.BehindAnother})
		t.pipelines.noteSent(u.sent[len(u.sent)-1], u)
	}
}

// lastSent is nil unless one of the unit's last few calls was on that socket.
func (u *unit) lastSent(source int64) *sent {
	const few = 32
	for _, s := range slices.Backward(u.sent[max(0, len(u.sent)-few):]) {
		if s.source == source {
			return s
		}
	}
	return nil
}

// An answered is a call that has had its reply.
type answered struct {
	period
	place *Place
}

func (u *unit) noteLongest(s *sent, at time.Duration) {
	if at-s.at > u.longest.length() {
		u.longest = answered{period{s.at, at}, s.place}
	}
}

// nameCalls gives each call the place that the probe told of.
func (r *request) nameCalls(calls []*call) {
	type identity struct {
		source int64
		at     time.Duration
	}
	known := make(map[identity]*sent, len(r.sent))
	for _, s := range r.sent {
		known[identity{s.source, s.at}], known[identity{0, s.at}] = s, s
		known[identity{s.source, 0}] = s
	}
	for _, c := range calls {
		v := c.first
		s := known[identity{v.source, v.asked}]
		if s == nil && v.kind == probe.Worker { // a pool's task is answered in its port's callback
			s = known[identity{0, v.asked}]
		}
		if s == nil || v.kind == probe.Socket && v.asked == 0 {
			continue
		}
		c.sent = s
		if !s.place.unknown {
			c.Call, c.Variant = s.place.Name, s.place.Variant
		}
		if s.call == nil {
			s.call = c
		}
	}
}

// A Call is one thing that a unit waited for.
type Call struct {
	Place          *Place
	Kind           infer.ActivityKind
	Resource       string // whose slot it had, or ""
	Holding        string // another whose slot its unit kept meanwhile, or ""
	From, To       time.Duration
	Queued, Waited time.Duration
	Parsing        time.Duration // its reply, on the loop
	NewConnection  bool
	Unanswered     bool   // a timer ended the wait for it
	InTransaction  bool   // its connection was kept for others of its unit's
	Behind         *Place // the call that it was queued behind, on its connection or for libuv's threads, or nil
}

// described lists the calls that have names.
func (t *Timeline) described(r *request, calls []*call) (all []Call) {
	index, parsing := map[*sent]int{}, map[*call]time.Duration{}
	for _, v := range r.visits {
		parsing[v.call] += v.driver
	}
	for _, c := range calls {
		if c.sent == nil || r.isLeftBehind(c) {
			continue
		}
		behind := cmp.Or(c.behind, t.libuvHolder(c))
		if i, isPiece := index[c.sent]; isPiece { // as zlib's are
			all[i].To, all[i].Queued, all[i].Waited = c.to, all[i].Queued+c.queued, all[i].Waited+c.waited
			all[i].Behind = cmp.Or(all[i].Behind, behind)
			continue
		}
		described := Call{Place: c.sent.place, Kind: c.Kind, From: c.from, To: c.to, Queued: c.queued, Waited: c.waited, Parsing: parsing[c], NewConnection: c.sent.newConnection, Unanswered: c.isUnanswered, Behind: behind}
		if c.lease != nil {
			described.Resource, described.InTransaction = t.pools.all[c.lease.pool].Name, c.Kind == infer.Transaction || c.Lease != 0
		}
		if i := slices.IndexFunc(r.leases, func(l *lease) bool { return l != c.lease && l.from <= c.from && c.to <= l.to }); i >= 0 && !c.isBesideLease(r.leases[i], calls) {
			described.Holding = t.pools.all[r.leases[i].pool].Name
		}
		if q := t.hidden[c.queueKey()]; q != nil && c.lease == nil && described.Holding == t.pools.all[q.pool].Name {
			described.Resource, described.Holding, described.InTransaction = described.Holding, "", true
		}
		index[c.sent], all = len(all), append(all, described)
	}
	for _, batch := range r.batches() {
		last := index[batch[len(batch)-1]]
		all = append(all, all[last].splitAmong(batch)...)
		all[last] = all[len(all)-1]
		all = all[:len(all)-1]
	}
	slices.SortStableFunc(all, func(a, b Call) int { return cmp.Compare(a.From, b.From) })
	return all
}

// batches are the calls that were answered together on one connection. Only the last of each has a reply of its own.
func (r *request) batches() (batches [][]*sent) {
	unanswered := map[int64][]*sent{}
	for _, s := range r.sent {
		if s.call == nil && s.place.unknown { // a driver's logging in, which is over before the first query is run
			continue
		}
		unanswered[s.source] = append(unanswered[s.source], s)
		if s.call == nil {
			continue
		}
		batch := unanswered[s.source]
		delete(unanswered, s.source)
		if len(batch) > 1 && s.call.first.kind == probe.Socket {
			batches = append(batches, batch)
		}
	}
	return batches
}

// splitAmong makes a call of each in a batch. A database runs those in turn, and nothing tells which took
// longer, so they share the wait evenly. Pipelined ones each waited for all of it.
func (c Call) splitAmong(batch []*sent) []Call {
	calls := slices.Repeat([]Call{c}, len(batch))
	for i, s := range batch {
		if s.call == nil {
			calls[i].Place, calls[i].From = s.place, s.at
		}
		if !s.place.Pipelined {
			calls[i].Waited = c.Waited / time.Duration(len(batch))
		}
		if i > 0 { // the batch queued once, and was read once
			calls[i].Queued, calls[i].Behind, calls[i].Parsing = 0, nil, 0
		}
	}
	return calls
}

// isBesideLease reports whether a lease was busy with a call of its own for most of this one.
func (c *call) isBesideLease(l *lease, calls []*call) bool {
	var busy time.Duration
	for _, other := range calls {
		if other.lease == l && other.first != nil {
			busy += other.overlap(c.period)
		}
	}
	return 2*busy > c.length()
}
