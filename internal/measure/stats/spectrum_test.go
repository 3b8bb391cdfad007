package stats

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestHgrmIsWhatTheLibraryPrints(t *testing.T) {
	h := NewHistogram()
	for i := range 2000 { // up to 2048 µs, the library rounds nothing
		h.Add(time.Duration(i) * time.Microsecond)
	}
	var printed strings.Builder
	if _, err := h.hdr().PercentilesPrint(&printed, stepsPerHalf, 1000); err != nil {
		t.Fatal(err)
	}
	got, want := strings.Fields(h.spectrum().Hgrm()), strings.Fields(strings.Replace(printed.String(), "inf", "", 1))
	if len(got) != len(want) {
		t.Fatalf("got\n%s\nwant\n%s", h.spectrum().Hgrm(), &printed)
	}
	for i := range got {
		var a, b float64
		if _, err := fmt.Sscan(got[i]+" "+want[i], &a, &b); got[i] != want[i] && (err != nil || math.Abs(a-b) > 1e-6) {
			t.Errorf("word %d is %s, want %s", i, got[i], want[i])
		}
	}
}
