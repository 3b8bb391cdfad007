package trace

import (
	"bytes"
	"encoding/csv"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The fixtures are as watch --out and import saved them. They are never
// rewritten, and must open for good. What was opened is written out again, and compared
// with what a plain TOML or CSV reader finds in the file.
func TestSavedScenariosOpenWholeWithTheirTraces(t *testing.T) {
	for _, name := range []string{"v1-watch", "v1-import", "v1-pieces", "v1-named", "v1-transactions"} {
		t.Run(name, func(t *testing.T) {
			s, _, err := scenario.ReadFile("testdata/" + name + ".toml")
			check(t, err)
			checkSettings(t, s, "testdata/"+name+".toml")
			checkRows(t, s, "testdata/"+name+".csv")
		})
	}
}

func checkSettings(t *testing.T, s *scenario.Scenario, path string) {
	text, err := os.ReadFile(path)
	check(t, err)
	var stored, opened map[string]any
	check(t, toml.Unmarshal(text, &stored))
	check(t, toml.Unmarshal(s.Encode("testdata", scenario.Comments{}), &opened))
	delete(opened, "name") // which is the file's own
	if diff := cmp.Diff(stored, opened); diff != "" {
		t.Errorf("the settings differ (-stored +opened):\n%s", diff)
	}
}

func checkRows(t *testing.T, s *scenario.Scenario, path string) {
	text, err := os.ReadFile(path)
	check(t, err)
	stored, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	check(t, err)
	trace, err := Open(s)
	check(t, err)
	cell := func(d time.Duration, given bool) string {
		if !given {
			return ""
		}
		return strconv.FormatFloat(stats.Millis(d).Float(), 'f', -1, 64)
	}
	opened := [][]string{{"at_ms", "task", "cpu_ms", "wait_ms", "calls"}}
	for row, err := range trace.Rows() {
		check(t, err)
		task, calls := &s.Tasks[row.Task], ""
		if row.Calls != nil {
			calls = FormatCalls(*row.Calls, task)
		}
		opened = append(opened, []string{cell(row.At, true), task.Name, cell(row.CPU, row.HasCPU), cell(row.Wait, row.HasWait), calls})
	}
	if diff := cmp.Diff(stored, opened); diff != "" {
		t.Errorf("the rows differ (-stored +opened):\n%s", diff)
	}
}
