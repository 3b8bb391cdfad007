package account

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/observe/probe/probetest"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

const ms = time.Millisecond

type puppet struct {
	*probetest.Puppet
	peer *Peer
}

func (b *Book) puppet(pid int) puppet {
	peer := b.Open(pid, 2, 0)
	p := puppet{probetest.New(pid, func(m *probe.Message) { b.Receive(peer, m) }), peer}
	p.Next.Hello.Epoch = probe.Millis(max(0, b.service.uptime-p.Now)) // it starts now
	return p
}

func (b *Book) server(pid int, program probe.Program) puppet {
	p := b.puppet(pid)
	p.Listen(program)
	p.Send()
	return p
}

func (b *Book) worker(pid int) puppet {
	return b.server(pid, probe.Program{Script: "server.js", Worker: true})
}

func newServer(options Options) (*Book, puppet) {
	b := NewBook(options)
	return b, b.server(7, probe.Program{})
}

// settle lets the account catch up with what has just ended.
func (p puppet) settle() { p.Idle(2 * engine.LagInterval) }

// answer tells of n requests at once.
func (p puppet) answer(n int) {
	for range n {
		p.Answer("GET /", 200, 0)
	}
	p.settle()
}

// together lets the puppets idle for the same stretch of time.
func together(d time.Duration, puppets ...puppet) {
	for range d / engine.LagInterval {
		for _, p := range puppets {
			p.Idle(engine.LagInterval)
		}
	}
}

func (b *Book) saved(t *testing.T) (saved *scenario.Scenario, trace string) {
	t.Helper()
	model, err := b.Traffic().Model("node", b.Values())
	check.Must(t, err)
	path := filepath.Join(t.TempDir(), "saved.toml")
	check.Must(t, model.Save(path, false))
	saved, _, err = scenario.ReadFile(path)
	check.Must(t, err)
	rows, err := os.ReadFile(infer.TracePath(path))
	check.Must(t, err)
	return saved, string(rows)
}

func near(t testing.TB, what string, got stats.Millis, want time.Duration) {
	if (got.Duration() - want).Abs() > want/100 {
		t.Helper()
		t.Errorf("%s = %v, want %v", what, got.Duration(), want)
	}
}

// reply spends 0.1 ms on the answer to a unit's call. Each call has a source of its own.
func (p puppet) reply(unit probe.UnitID, kind probe.Kind, asked time.Duration) {
	p.Tell(&probe.Woke{At: p.Now, Ready: probe.Ready{From: p.Now, By: p.Now}, Source: int64(asked), Kind: kind, Owner: unit})
	p.Now += ms / 10
	p.CPU += ms / 10
	p.Tell(&probe.Ran{Until: p.Now, Owner: unit, Asked: asked, Driver: kind == probe.Socket})
}
