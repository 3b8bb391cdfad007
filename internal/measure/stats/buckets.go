package stats

import "math/bits"

// How many of a value's leading bits tell its bucket, for it to be right to so many digits.
const twoDigits, threeDigits = 8, 11

// buckets count whole numbers in HdrHistogram's layout: one bucket for each small value, and
// then equally many for each doubling.
//
// They are not the library's own, whose checks on each sample, and fixed 220 kB to clear and
// merge, were the largest cost of a simulated run. These reach only as far as the largest value.
type buckets struct {
	precision int
	counts    []int64
}

func (b *buckets) index(value uint64) int {
	if shift := bits.Len64(value) - b.precision; shift > 0 {
		return shift<<((b.precision-1)&63) + int(value>>(shift&63)) // a mask spares a test of the range
	}
	return int(value)
}

func (b *buckets) add(value uint64, times int64) {
	i := b.index(value)
	if i >= len(b.counts) {
		b.grow(i + 1)
	}
	b.counts[i] += times
}

func (b *buckets) grow(n int) { b.counts = append(b.counts, make([]int64, n-len(b.counts))...) }

// top is the largest value in the bucket with an index.
func (b *buckets) top(i int) uint64 {
	shift := max(0, i>>(b.precision-1)-1)
	return uint64(i-shift<<(b.precision-1)+1)<<shift - 1
}

// atRank is the top of the bucket that holds the value with a rank, from 1.
func (b *buckets) atRank(rank int64) uint64 {
	i := 0
	for ; i+8 <= len(b.counts); i += 8 { // eight at a time is four times as fast
		c := (*[8]int64)(b.counts[i:])
		sum := c[0] + c[1] + c[2] + c[3] + c[4] + c[5] + c[6] + c[7]
		if sum >= rank {
			break
		}
		rank -= sum
	}
	for ; b.counts[i] < rank; i++ {
		rank -= b.counts[i]
	}
	return b.top(i)
}

// countOver counts the values in the buckets above that of a value.
func (b *buckets) countOver(value uint64) (n int64) {
	for _, count := range b.counts[min(b.index(value)+1, len(b.counts)):] {
		n += count
	}
	return n
}

func (b *buckets) merge(other *buckets) {
	b.grow(max(len(b.counts), len(other.counts)))
	for i, count := range other.counts {
		b.counts[i] += count
	}
}

func (b *buckets) reset() { b.counts = b.counts[:0] }
