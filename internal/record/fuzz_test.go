package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/page"
	"github.com/tuneloop/tuneloop/ui"
)

// use does with a file all that replay can. It may be refused, but not panic.
func use(t *testing.T, data []byte) {
	rec, err := open(data)
	if err != nil {
		return
	}
	var timeline page.Timeline
	if err := rec.Frames(timeline.Add); errors.Is(err, ErrDamaged) {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	rep := rec.Report()
	_, _, _ = rep.Text(), rep.Spectrum.Hgrm(), page.Of(rep, &timeline).Encode()
	p := must(rec.Play())
	p.Seek(rec.Length())
	options := dashboard.Options{Mirror: func(time.Duration, int, int, string) error { return nil }}
	must(0, ui.Render(t.Context(), p, options, dashboard.Take{Width: 120, Height: 40}))
}

func FuzzFile(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/v1/serve.rec")))
	f.Fuzz(use)
}

// FuzzEntries gets past the checksums, as a file made by another program would.
func FuzzEntries(f *testing.F) {
	for _, source := range []string{"run", "serve", "watch"} {
		rec := must(open(must(os.ReadFile("testdata/v1/" + source + ".rec"))))
		shots, rep, err := rec.decode(0)
		whole := newEntry(new(feed.Frame), must(shots, err)[len(shots)-1].frame)
		f.Add(must(json.Marshal(whole)), must(json.Marshal(entry{Report: rep, Spectrum: rep.Spectrum})))
	}
	compressor := must(zstd.NewWriter(nil, zstd.WithWindowSize(window)))
	f.Fuzz(func(t *testing.T, frame, report []byte) {
		use(t, bytes.Join([][]byte{
			fmt.Appendf(nil, firstLine, version),
			newBlock(opensRun|opensSegment, time.Second, compressor.EncodeAll(frame, nil)),
			newBlock(hasReport|isLast, time.Second, compressor.EncodeAll(report, nil)),
		}, nil))
	})
}
