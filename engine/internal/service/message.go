package service

import (
	"time"

	"github.com/tuneloop/tuneloop/engine/internal/loop"
)

// A message is one round trip to a worker: a request, or a batch that the
// worker runs one after another and answers together.
type message struct {
	worker  *worker
	jobs    []*job
	cpu     time.Duration // on the worker, cloning included
	parts   []loop.Part   // its real work, besides
	io      loop.Work     // the jobs' waits
	culprit *job          // that will crash the worker
	reading time.Duration // the loop's share of the hand-off that the reply still costs

	reply, timeout loop.Callback
}

func (m *message) init() {
	m.reply.Init("result", func() { m.worker.onReply(m) })
	m.timeout.Init("run timeout", m.expire)
	m.io.Done = func() { m.worker.reply(m) }
}

func (m *message) add(j *job) *message {
	m.jobs = append(m.jobs, j)
	return m
}

func (m *message) recycle() {
	m.jobs = m.jobs[:0]
	m.worker.s.pool.messages.put(m)
}

// pack pays the loop's cost of sending m to w, and works out the worker's.
func (m *message) pack(w *worker) {
	costs, first := &w.s.settings.Costs, m.jobs[0]
	onLoop, onWorker := w.s.pool.handOff()
	m.worker, m.cpu, m.parts, m.io.Wait, m.culprit, m.reading = w, onWorker, nil, 0, nil, onLoop/2
	m.reply.Request, m.timeout.Request = first.ref(), first.ref()
	first.compute(onLoop - m.reading)

	for _, j := range m.jobs {
		j.worker = w
		task := j.task()
		send, receive := costs.Clone(task, task.Payload)
		j.compute(send)
		switch {
		case m.culprit != nil: // the worker will not get this far
		case j.crashes():
			m.culprit = j
			m.cpu += receive + scale(j.CPU, j.draw(drawCrashPoint))
		default:
			sendBack, _ := costs.Clone(task, task.Result)
			m.cpu += receive + sendBack
			j.assign(&m.cpu, &m.parts)
			m.io.Wait += j.Wait
		}
	}
}

// begin runs on the worker's thread, as it takes m up.
func (m *message) begin() {
	s := m.worker.s
	for _, j := range m.jobs {
		j.start()
	}
	if limit := s.settings.Pool.RunTimeout; limit > 0 {
		s.loop.SetTimer(&m.timeout, s.host.Now()+limit*time.Duration(len(m.jobs)))
		s.host.Wake() // the loop may be asleep until later than that
	}
}

// unpack pays the loop's cost of reading the reply.
func (m *message) unpack() {
	m.jobs[0].compute(m.reading)
	for _, j := range m.jobs {
		task := j.task()
		_, receive := j.s.settings.Costs.Clone(task, task.Result)
		j.compute(receive)
	}
}

func (m *message) expire() {
	for _, j := range m.jobs {
		j.abandon("run timeout")
	}
	m.worker.kill("its worker was killed")
}
