package markdown

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestAReportIsShortAndKeepsUsersTextAsText(t *testing.T) {
	file := filepath.Join(t.TempDir(), "app.mjs")
	check.Must(t, os.WriteFile(file, []byte("/* a */ ``;\nfunction render() {\n  spin();\n}\n"), 0o600))
	rep := &report.Report{Name: "<b>@shop", Summary: "8 causes stand out.", Figures: stats.Figures{Tasks: map[string]stats.Group{}}}
	for i := range 200 {
		rep.Tasks[fmt.Sprintf("GET /[a|b]/%03d", i)] = stats.Group{}
		rep.Notes = append(rep.Notes, "A note.")
	}
	for range 8 {
		rep.Advice = append(rep.Advice, report.Advice{Text: "It is *slow*.", Function: report.Function{Name: "render", File: file, Line: 2}})
	}
	text := string(Report(rep))
	check.Contains(t, text, `# \<b\>\@shop`, `**1.** It is \*slow\*.`, "app.mjs:2`)", "```js\n   1  /* … */ ``;\n   2  function render() {", `| GET /\[a\|b\]/000 |`, "And 190 more.")
	if lines := strings.Count(text, "\n"); lines > 80 {
		t.Errorf("it has %d lines", lines)
	}
}
