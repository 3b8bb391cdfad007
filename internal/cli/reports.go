package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/output/htmlreport"
	"github.com/tuneloop/tuneloop/internal/output/markdown"
)

// reports are the files that a single run's report can be written to.
type reports struct {
	files                *outputs
	html, markdown, hgrm *string
	timeline             feed.Timeline
}

func takesReports(cmd *cobra.Command, files *outputs) *reports {
	return &reports{
		files: files, html: takesPage(cmd, files), markdown: takesMarkdown(cmd, files),
		hgrm: files.add(cmd, "hgrm", "write the latency percentiles to `FILE`, as HdrHistogram's text"),
	}
}

func takesPage(cmd *cobra.Command, files *outputs) *string {
	return files.add(cmd, "html", "write a self-contained page to `FILE`")
}

func takesMarkdown(cmd *cobra.Command, files *outputs) *string {
	return files.add(cmd, "markdown", "write a short report to `FILE`, for a colleague, a pull request or a coding agent")
}

func (r *reports) asked() bool         { return *r.html != "" || *r.markdown != "" || *r.hgrm != "" }
func (r *reports) needsTimeline() bool { return *r.html != "" }

func (r *reports) write(rep *report.Report) error {
	return errors.Join(
		r.files.write(*r.html, htmlreport.Of(rep, &r.timeline).Encode),
		r.files.write(*r.markdown, func() []byte { return markdown.Report(rep) }),
		r.files.write(*r.hgrm, func() []byte { return []byte(rep.Spectrum.Hgrm()) }),
	)
}
