package record

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/output/htmlreport"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/ui"
)

// use does with a file all that replay can. It may be refused, but not panic.
func use(t *testing.T, data []byte) {
	rec, err := open(data)
	if err != nil {
		return
	}
	var timeline feed.Timeline
	if err := rec.Frames(timeline.Add); errors.Is(err, ErrDamaged) {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	rep := rec.Report()
	_, _, _ = rep.Text(), rep.Spectrum.Hgrm(), htmlreport.Of(rep, &timeline).Encode()
	p := must(rec.Play())
	p.Seek(rec.Length())
	options := dashboard.Options{Mirror: func(time.Duration, int, int, string) error { return nil }}
	for _, take := range []dashboard.Take{{Width: 120, Height: 40}, {Width: 80, Height: 24}} {
		must(0, ui.Render(t.Context(), p, options, take))
	}
}

func FuzzFile(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/v1/serve.rec")))
	f.Fuzz(use)
}

// samples are the fixtures, a recording of stages and resources, and one of a cluster.
func samples() (all [][]byte) {
	for _, source := range fixtures {
		all = append(all, must(os.ReadFile("testdata/v1/"+source+".rec")))
	}
	for _, x := range []*session{begin(transaction()), begin(cluster(3))} {
		x.wait(5 * time.Second)
		x.end()
		all = append(all, x.Bytes())
	}
	return all
}

// lastEntries is a recording's last frame, whole, and its report.
func lastEntries(data []byte) [2][]byte {
	rec := must(open(data))
	shots, rep, err := rec.decode(0)
	last := must(shots, err)[len(shots)-1].frame
	whole := newEntry(new(feed.Frame), last)
	for _, s := range last.Activity {
		whole.Activity = append(whole.Activity, shrink(s, 200))
	}
	return [2][]byte{must(json.Marshal(whole)), must(json.Marshal(entry{Report: rep, Spectrum: rep.Spectrum}))}
}

var compressor = must(zstd.NewWriter(nil, zstd.WithWindowSize(window)))

// useEntries gets past the checksums, as a file made by another program would.
func useEntries(t *testing.T, frame, report []byte) {
	use(t, slices.Concat(
		fmt.Appendf(nil, firstLine, version),
		newBlock(opensRun|opensSegment, time.Second, compressor.EncodeAll(frame, nil)),
		newBlock(hasReport|isLast, time.Second, compressor.EncodeAll(report, nil)),
	))
}

func FuzzEntries(f *testing.F) {
	for _, sample := range samples() {
		entries := lastEntries(sample)
		f.Add(entries[0], entries[1])
	}
	f.Fuzz(useEntries)
}

var oddRounds = flag.Int("odd", 20, "how many times to scatter odd numbers over each fixture")

// The fuzzer's mutations are seldom still JSON, and these always are.
func TestOddNumbersNeverPanic(t *testing.T) {
	testenv.Slow(t)
	number, odd := regexp.MustCompile(`[:,\[]-?\d[\d.]*`), []string{"-1", "0", "1", "200", "9000000000000", "-9000000000000"}
	r := rand.New(rand.NewPCG(1, 1))
	for _, sample := range samples() {
		entries := lastEntries(sample)
		scatter := func(text []byte) []byte {
			return number.ReplaceAllFunc(text, func(match []byte) []byte {
				if r.IntN(60) > 0 {
					return match
				}
				return append([]byte{match[0]}, odd[r.IntN(len(odd))]...)
			})
		}
		for range *oddRounds {
			useEntries(t, scatter(entries[0]), scatter(entries[1]))
		}
	}
}
