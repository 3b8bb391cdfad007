package cluster

import "github.com/tuneloop/tuneloop/engine"

// The balancer chooses a process for each attempt.
type balancer struct {
	serving []*process
	turn    int              // the index of the one that is next
	idle    fifo[connection] // the clients' open connections, under Sticky
	runs    map[int]int      // how many each staggered task has had
}

// A connection lasts as long as the process that accepted it.
type connection struct {
	process *process
	starts  int
}

func (b *balancer) follow(processes []*process) {
	b.serving = b.serving[:0]
	for _, p := range processes {
		if p.state == engine.ProcessServing {
			b.serving = append(b.serving, p)
		}
	}
}

// first is nil if no process is serving.
func (b *balancer) first() *process {
	if len(b.serving) == 0 {
		return nil
	}
	return b.serving[0]
}

// nextFor is the process whose turn it is to run a staggered task, or nil if none is serving.
func (b *balancer) nextFor(task int) *process {
	if len(b.serving) == 0 {
		return nil
	}
	if b.runs == nil {
		b.runs = map[int]int{}
	}
	b.runs[task]++
	return b.serving[b.runs[task]%len(b.serving)]
}

// choose returns nil if no process is serving.
func (b *balancer) choose(balance engine.Balance) *process {
	n := len(b.serving)
	if n == 0 {
		return nil
	}
	for balance == engine.Sticky && b.idle.len() > 0 {
		if conn := b.idle.pop(); conn.process.state == engine.ProcessServing && conn.process.starts == conn.starts {
			return conn.process
		}
	}
	chosen := b.turn % n
	for i := 1; balance == engine.LeastOpen && i < n; i++ {
		if other := (b.turn + i) % n; b.serving[other].open < b.serving[chosen].open {
			chosen = other
		}
	}
	b.turn = chosen + 1
	return b.serving[chosen]
}

// keep notes that a client has its answer from p, and keeps the connection. A client that
// gives up closes its own.
func (b *balancer) keep(balance engine.Balance, p *process) {
	if balance == engine.Sticky {
		b.idle.push(connection{p, p.starts})
	}
}
