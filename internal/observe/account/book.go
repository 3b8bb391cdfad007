// Package account turns the messages of a command's probes into figures: the dashboard's
// frames, the report, and a model of the traffic. It reads no clock and starts no goroutine.
//
// Of a command's Node processes one is followed, with any others that serve the same
// program. Together those are the service.
package account

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// MaxPeers is how many Node processes may report at once.
const MaxPeers = 256

// Options say what a Book keeps. All are optional.
type Options struct {
	// Command is what advice calls it.
	Command string
	// Warmup is left out of every figure. It counts from when the service listens.
	Warmup time.Duration
	// KeepProfile keeps the samples for [Book.CPUProfile].
	KeepProfile bool
	// Undrawn leaves the lanes out of frames. They take a third of a busy service's account.
	Undrawn bool
	// Arrivals is like [timeline.Arrivals], on the machine's monotonic clock.
	Arrivals timeline.Arrivals

	targets *scenario.Scenario
}

// A Book is the account of one command. It is not safe for concurrent use.
type Book struct {
	options  Options
	peers    []*Peer // that have not gone, the eldest first
	followed *Peer
	service  *service
	servers  int  // how many processes have listened
	leftOut  int  // how many requests other programs have answered
	ending   bool // the command has been asked to end
}

// A Peer is one Node process of the command.
type Peer struct {
	// Throttled is for the caller to keep up: the total time for which its quota has frozen it.
	Throttled time.Duration

	pid           int
	machine       report.Machine
	hello         probe.Hello
	program       probe.Program
	addresses     []netip.AddrPort
	unknown       []string // the libraries whose versions its probe does not know
	process       *process // nil unless it is of the service
	timeline      *timeline.Timeline
	origin        time.Duration // its own clock, when that of its timeline was 0
	suspensions   suspensions
	sources       sources
	live          probe.Live
	lost, refused int // messages

	listening, gone bool
	exited, died    bool          // in good order; or else, though it was not asked to end
	lag             time.Duration // of the block that it is in
	messages        int
}

// NewBook returns the account of a command that has yet to report.
func NewBook(options Options) *Book {
	b := &Book{options: options}
	b.options.targets = scenario.New()
	b.service = newService(&b.options)
	b.service.admit(b.newPeer(), &probe.Message{}, 0)
	return b
}

func (b *Book) newPeer() *Peer {
	return &Peer{machine: report.Machine{Cores: scenario.UsableCores()}, timeline: timeline.New(noTasks{}, nil)}
}

// Open adds a process that has connected. Each of the numbers is 0 if it is not known.
func (b *Book) Open(pid, cores int, quota float64) *Peer {
	p := b.newPeer()
	p.pid, p.machine = pid, report.Machine{Cores: cmp.Or(cores, p.machine.Cores), Quota: quota}
	b.peers = append(b.peers, p)
	return p
}

// Peers are those that have not gone, the eldest first.
func (b *Book) Peers() []*Peer { return b.peers }

// Followed is the process whose knobs are shown, or nil until one reports.
func (b *Book) Followed() *Peer { return b.followed }

// Serving reports whether any process has listened for HTTP.
func (b *Book) Serving() bool { return b.servers > 0 }

// NoteEnding says that the command has been asked to end.
func (b *Book) NoteEnding() { b.ending = true }

// PID is 0 until it is known.
func (p *Peer) PID() int { return p.pid }

// Gone reports whether the process has hung up.
func (p *Peer) Gone() bool { return p.gone }

// Died reports whether it did so with no warning.
func (p *Peer) Died() bool { return p.died }

// Ended reports whether it did so, or exited by itself.
func (p *Peer) Ended() bool { return p.died || p.exited }

// Listening reports whether it serves HTTP.
func (p *Peer) Listening() bool { return p.listening }

// Addresses are those at which it can be reached from this machine.
func (p *Peer) Addresses() []netip.AddrPort { return p.addresses }

// Ports are theirs.
func (p *Peer) Ports() (ports []int) {
	for _, address := range p.addresses {
		ports = append(ports, int(address.Port()))
	}
	return ports
}

func (p *Peer) addAddress(f *probe.Port) {
	host, err := netip.ParseAddr(f.Host)
	if err != nil || host.IsUnspecified() {
		host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if address := netip.AddrPortFrom(host, uint16(f.Number)); f.Number > 0 && len(p.addresses) < maxListed && !slices.Contains(p.addresses, address) {
		p.addresses = append(p.addresses, address)
	}
}

// Routes are the names of the service's, as they may be shown.
func (b *Book) Routes() []string { return b.service.tasks.names(b.doubt()) }

// Live is what it last said of its knobs.
func (p *Peer) Live() *probe.Live { return &p.live }

// Reported returns a condition that holds once p has told of all that has happened so
// far. Its next message may be on its way already, so that takes two.
func (p *Peer) Reported() func() bool {
	enough := p.messages + 2
	return func() bool { return p.gone || p.process == nil || !p.listening || p.messages >= enough }
}

// Part closes the account of a process that has gone. If it was followed, another of the
// service now is.
func (b *Book) Part(p *Peer) {
	p.gone, p.died = true, !p.exited && !b.ending
	b.peers = slices.DeleteFunc(slices.Clone(b.peers), func(other *Peer) bool { return other == p })
	if p.process == nil {
		return
	}
	p.process.close(b.ending)
	for _, other := range b.peers {
		if b.followed.gone && other.process != nil {
			b.followed = other
		}
	}
}

// Receive takes in a message, and may change it.
func (b *Book) Receive(p *Peer, m *probe.Message) {
	if own := p.process; own != nil && b.service.clock-own.now >= leftBehind {
		p.suspensions.overlook()
	}
	p.suspensions.mend(m)
	listened, answered := p.learn(m)
	if listened > 0 {
		b.servers++
	}
	switch {
	case p.process == nil && b.joins(p):
		b.service.admit(p, m, listened)
	case p == b.followed && listened > 0, p.process == nil && b.displaces(p, listened > 0 || answered > 0):
		for _, other := range b.peers {
			other.process = nil
		}
		if f := b.followed; f != nil && f != p && !f.gone { // it was not the application, so this is no restart
			b.service = newService(&b.options)
		}
		b.service, b.followed = b.service.successor(p, m, listened), p
	}

	m.Retime(func(at time.Duration) time.Duration { return at - p.origin })
	p.timeline.Add(m.Facts)
	if m.Lost > p.lost { // those came after these facts
		p.timeline.Lose()
	}
	p.lost = max(p.lost, m.Lost)
	if p.process == nil {
		p.timeline.Take()
		b.leftOut += answered
		return
	}
	p.process.add(m)
	// The followed process's knobs are shown, and only one with traffic has used them.
	if b.followed.gone || b.followed.process.attempts == 0 && p.process.attempts > 0 {
		b.followed = p
	}
}

// learn takes in what m says of the process itself. It returns when that began to listen,
// if it has just done so, and how many requests it has answered.
func (p *Peer) learn(m *probe.Message) (listened time.Duration, answered int) {
	p.messages++
	p.exited = p.exited || m.Last
	p.sources.learn(m.Script)
	if m.Hello != nil {
		p.hello = *m.Hello
	}
	if p.pid == 0 && p.hello.PID > 1 { // 1 is a sandbox's name for it, and must not be signalled
		p.pid = p.hello.PID
	}
	if m.Live != nil {
		p.live = *m.Live
	}
	if m.Survey != nil {
		p.timeline.SetLibuv(m.Survey.Libuv)
	}
	for _, fact := range m.Facts {
		switch f := fact.(type) {
		case *probe.Listened:
			if !p.listening {
				p.listening, p.program, listened = true, f.Program, max(f.At, 1)
				p.sources.startedBy(f.Program.Script)
			}
		case *probe.Port:
			p.addAddress(f)
		case *probe.Unknown:
			if name := format.Cell(f.Library); len(p.unknown) < maxListed && !slices.Contains(p.unknown, name) {
				p.unknown = append(p.unknown, name)
			}
		case *probe.Ended:
			answered++
		}
	}
	p.lag = max(0, m.Now.Duration()-max(m.Due.Duration(), listened))
	return listened, answered
}

// maxListed is how many of a process's ports, and of its unknown libraries, are kept.
const maxListed = 16

// joins reports whether p is another process of the service. A server that starts after
// a lone one has ended is its successor instead.
func (b *Book) joins(p *Peer) bool {
	f := b.followed
	return f != nil && f.listening && p.listening && p.program == f.program && (!f.gone || b.service.several() && !b.ending)
}

// displaces reports whether p is more likely the application than the one followed.
// An HTTP server beats a script, a cluster's worker beats its primary, and any other server beats
// a helper that it has started. Among equals, the first stays until it ends. A server then gives way to one that is carrying on, and
// not to one that is only slower to exit.
func (b *Book) displaces(p *Peer, carriesOn bool) bool {
	followed := b.followed
	switch {
	case followed == nil:
		return true
	case p.listening != followed.listening:
		return p.listening
	case !p.listening:
		return followed.gone
	case !followed.program.Worker && (p.program.Worker || p.hello.PID == followed.hello.Parent && !followed.gone):
		return true
	}
	return followed.gone && !b.ending && carriesOn
}

// shown is the followed process or, until there is one, a blank.
func (b *Book) shown() *process {
	return cmp.Or(b.followed, &Peer{process: b.service.processes[0]}).process
}

// machineTime is an instant of p's timeline on the machine's monotonic clock.
func (p *Peer) machineTime(at time.Duration) time.Duration {
	return at + p.origin + p.suspensions.total + p.hello.Epoch.Duration()
}

// arrivals asks the kernel's record on the clock of p's timeline.
func (p *Peer) arrivals(onMachine timeline.Arrivals) timeline.Arrivals {
	if onMachine == nil {
		return nil
	}
	return func(port int, after, by time.Duration) (time.Duration, bool) {
		at, known := onMachine(port, p.machineTime(after), p.machineTime(by))
		return at - p.machineTime(0), known
	}
}
