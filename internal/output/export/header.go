package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// header is made of line comments, which a name could end only with a line
// break, and format.Text leaves none.
func (m module) header() string {
	var b strings.Builder
	title := []string{
		fmt.Sprintf(`Settings for "%s", from tuneloop export.`, m.Name),
		"For Piscina 5.3 or later: earlier versions ignore stricterFIFO, and reorder waiting tasks.",
	}
	for _, line := range slices.Concat(title, m.instructions(), m.pooled(), m.chunked(), m.deployment(), m.figures(), m.notes(), m.omissions()) {
		b.WriteString(strings.TrimSpace("// "+format.Text(line)) + "\n")
	}
	return b.String()
}

func (m module) instructions() []string {
	lines := []string{"", "  const pool = new Piscina({ ...poolOptions, filename });"}
	if m.live {
		lines = append(lines, "  tunable(pool); // lets tuneloop watch resize it, and otherwise does nothing")
	}
	if m.guarded() {
		lines = append(lines, "  const run = guard(pool); // call this instead of pool.run")
	}
	lines = append(lines, m.resourceUsage()...)
	if m.refuses() {
		lines = append(lines, "  await admit(taskName, async () => { ... }); // around the whole of each request")
	}
	return append(lines,
		"  await forEachChunked(rows, (row) => { ... });",
		"",
		fmt.Sprintf("Set UV_THREADPOOL_SIZE=%d in the environment that starts Node.", m.IO.Threads),
	)
}

// pooled names the tasks and stages whose code must run on the pool.
func (m module) pooled() []string {
	var lines []string
	for work := range m.Work() {
		if work.Run == engine.Pool {
			lines = append(lines, "  "+work.Title())
		}
	}
	return section("Run these on the pool:", lines)
}

// chunked names the tasks and stages whose code must use forEachChunked.
func (m module) chunked() []string {
	var lines []string
	for t := range m.Work() {
		if t.Run != engine.Chunked {
			continue
		}
		unit := "request"
		if len(t.Task.Stages) > 0 {
			unit = "call"
		}
		line := fmt.Sprintf("  %s: %s a %s", t.Title(), format.Count(t.Items, "item"), unit)
		if t.Items == scenario.DefaultItems {
			line += " (the default; if that is wrong, set its items and tune again)"
		}
		lines = append(lines, line)
	}
	return section("Use forEachChunked in these. The figures assume:", lines)
}

func (m module) figures() []string {
	p := m.prediction
	lines := []string{
		"",
		fmt.Sprintf("Predicted on the virtual clock, for %v on %v:", p.Duration, p.Machine),
		fmt.Sprintf("  event-loop lag  p50 %v, p99 %v", p.Lag.P50, p.Lag.P99),
		fmt.Sprintf("  latency         p50 %v, p99 %v", p.Latency.P50, p.Latency.P99),
		fmt.Sprintf("  completed       %d of %d, %s a second", p.Requests.Completed, p.Requests.Offered, format.Number(p.Done())),
	}
	for _, check := range p.SLO.Checks {
		verdict := check.Status()
		if !check.Met {
			verdict = strings.ToUpper(verdict)
		}
		lines = append(lines, fmt.Sprintf("  SLO %-11s %v", verdict, check))
	}
	if len(m.Steps) > 0 {
		lines = append(lines, "The settings and the figures are those before any [[step]] of the scenario.")
	}
	return lines
}

func (m module) notes() []string {
	var lines []string
	for _, note := range m.prediction.Notes {
		paragraph := format.Paragraph("  ", note)
		lines = append(lines, strings.Split(strings.TrimRight(paragraph, "\n"), "\n")...)
	}
	return section("Before you trust the figures:", lines)
}

// omissions names each setting that shaped the figures but not the code.
func (m module) omissions() []string {
	var lines []string
	for _, k := range m.Knobs() {
		if k.ByHand != "" {
			lines = append(lines, fmt.Sprintf("  %s = %v: %s", k.Key, k.Value, k.ByHand))
		}
	}
	return section("The figures assume these settings, which this module does not implement:", lines)
}

// section puts a heading above the lines, if there are any.
func section(heading string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"", heading}, lines...)
}
