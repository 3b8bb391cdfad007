package infer

import (
	"slices"
	"testing"
)

func TestStepsAreFoundAgainAcrossPages(t *testing.T) {
	var table stepTable
	kept, total := map[uint32][]step{0: nil}, 0
	for i := range 2*requestsPerPage + 2 {
		steps := slices.Repeat([]step{{took: micros(i)}}, 1+i%3)
		kept[table.keepSteps(steps...)] = steps
		total += len(steps)
	}
	if len(kept) != 2*requestsPerPage+3 || table.stepCount != total {
		t.Fatalf("%d numbers were given for %d steps, of %d", len(kept)-1, table.stepCount, total)
	}
	for number, want := range kept {
		if got := table.stepsOf(number); !slices.Equal(got, want) {
			t.Fatalf("number %d has %v, want %v", number, got, want)
		}
	}
}
