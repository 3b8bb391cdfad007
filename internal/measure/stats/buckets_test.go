package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
)

func TestBucketsAreTheLibrarys(t *testing.T) {
	const samples = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	for digits, precision := range map[int]int{2: twoDigits, 3: threeDigits} {
		want := hdrhistogram.New(1, longest.Microseconds(), digits)
		got, other := buckets{precision: precision}, buckets{precision: precision}
		got.add(12345, 7)
		got.reset()
		for i := range samples {
			value := uint64(math.Pow(float64(longest.Microseconds()), rng.Float64())) - 1
			[]*buckets{&got, &other}[i%2].add(value, 1)
			if err := want.RecordValue(int64(value)); err != nil {
				t.Fatal(err)
			}
		}
		got.merge(&other)
		for rank := int64(1); rank <= samples; rank++ {
			if got, want := got.atRank(rank), want.ValueAtPercentile(100*float64(rank)/samples); int64(got) != want {
				t.Fatalf("to %d digits, rank %d is %d, want %d", digits, rank, got, want)
			}
		}
	}
}
