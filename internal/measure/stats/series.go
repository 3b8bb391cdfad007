package stats

import "time"

// A series keeps the samples of one quantity.
type series interface {
	add(at, value time.Duration)
	// since returns the samples taken after from. The histogram is good until
	// the next call on any series of the same collector.
	since(from time.Duration) *Histogram
	reset()
}

// A union is a series whose samples some others keep between them.
type union []series

func (union) add(_, _ time.Duration) {}
func (union) reset()                 {}

func (u union) since(from time.Duration) *Histogram {
	var all *Histogram
	for _, s := range u {
		part := s.since(from)
		if all == nil {
			all = newHistogram(part.micros.precision) // only buckets of one precision can be merged
		}
		all.merge(part)
	}
	return all
}

// ignored is a series that nobody will read.
type ignored struct{}

func (ignored) add(_, _ time.Duration)         {}
func (ignored) since(time.Duration) *Histogram { return new(Histogram) }
func (ignored) reset()                         {}

// recent is a series that keeps the latest samples. When they come too fast for
// it to hold a whole span, it answers for the end of the span.
type recent struct {
	samples []sample // a ring, once it has reached limit
	next    int
	limit   int
	scratch *Histogram
}

type sample struct{ at, value time.Duration }

func (r *recent) add(at, value time.Duration) {
	if len(r.samples) < r.limit {
		r.samples = append(r.samples, sample{})
	}
	r.samples[r.next] = sample{at, value}
	r.next = (r.next + 1) % r.limit
}

func (r *recent) since(from time.Duration) *Histogram {
	r.scratch.reset()
	r.each(from, r.scratch.Add)
	return r.scratch
}

// each visits the samples taken after from, newest first.
func (r *recent) each(from time.Duration, visit func(time.Duration)) {
	n := len(r.samples)
	for i := range n {
		s := r.samples[(r.next-1-i+n)%n]
		if s.at <= from {
			return
		}
		visit(s.value)
	}
}

func (r *recent) reset() { r.samples, r.next = r.samples[:0], 0 }
