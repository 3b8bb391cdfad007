package watch

import (
	"maps"
	"slices"
)

// probes is what ending the command needs to know of a session's peers. It
// implements child.Probes.
type probes struct{ s *Session }

func (ps probes) PIDs() (pids []int) {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	for _, p := range slices.SortedFunc(maps.Values(ps.s.peers), func(a, b *peer) int { return a.order - b.order }) {
		if p.pid != 0 {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

func (ps probes) Connected() int {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	return len(ps.s.peers)
}

// Reported lets each server report what it has answered, which a signal that it
// does not catch would lose. The next batch may be on its way already, so it takes
// two. A blocked loop sends none.
func (ps probes) Reported() func() bool {
	ps.s.mu.Lock()
	defer ps.s.mu.Unlock()
	ps.s.ending = true // this is the first step of every ending
	enough := map[*peer]int{}
	for _, p := range ps.s.peers {
		if p.account != nil && p.listening {
			enough[p] = p.batches + 2
		}
	}
	return func() bool {
		ps.s.mu.Lock()
		defer ps.s.mu.Unlock()
		maps.DeleteFunc(enough, func(p *peer, batches int) bool { return p.gone || p.lag > announced || p.batches >= batches })
		return len(enough) == 0
	}
}

func (ps probes) Close() error {
	close(ps.s.closing)
	ps.s.searcher.Wait()
	ps.s.mu.Lock()
	ps.s.adviser.forget()
	ps.s.mu.Unlock()
	ps.s.modelling.Lock()
	err := ps.s.probe.remove()
	ps.s.modelling.Unlock()
	ps.s.hangUp()
	ps.s.readers.Wait()
	return err
}
