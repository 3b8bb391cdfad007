package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/output/htmlreport"
)

// reports are the files that a single run's report can be written to.
type reports struct {
	files      *outputs
	html, hgrm *string
	timeline   feed.Timeline
}

func takesReports(cmd *cobra.Command, files *outputs) *reports {
	return &reports{
		files: files, html: takesPage(cmd, files),
		hgrm: files.add(cmd, "hgrm", "write the latency percentiles to `FILE`, as HdrHistogram's text"),
	}
}

func takesPage(cmd *cobra.Command, files *outputs) *string {
	return files.add(cmd, "html", "write a self-contained page to `FILE`")
}

func (r *reports) asked() bool         { return *r.html != "" || *r.hgrm != "" }
func (r *reports) needsTimeline() bool { return *r.html != "" }

func (r *reports) write(rep *report.Report) error {
	return errors.Join(
		r.files.write(*r.html, htmlreport.Of(rep, &r.timeline).Encode),
		r.files.write(*r.hgrm, func() []byte { return []byte(rep.Spectrum.Hgrm()) }),
	)
}
