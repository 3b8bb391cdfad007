package trace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/workload"
)

func scenarioFor(path string) *scenario.Scenario {
	s := scenario.New()
	s.Load.Trace = path
	page := scenario.NewTask("page")
	page.Stages = []scenario.Stage{scenario.NewStage("query"), scenario.NewStage(""), scenario.NewStage("two words")}
	s.Tasks = []scenario.Task{scenario.NewTask("a"), scenario.NewTask("b"), scenario.NewTask("caf\u00e9"), page}
	return s
}

func read(t *testing.T, text string) (rows []workload.Row, problem string) {
	path := filepath.Join(t.TempDir(), "x.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	trace, err := Open(scenarioFor(path))
	if err != nil {
		return nil, strings.TrimPrefix(err.Error(), path)
	}
	for row, err := range trace.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows, ""
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	fixture, err := os.ReadFile("testdata/v1.csv")
	if err != nil {
		t.Fatal(err)
	}
	const µs = time.Microsecond
	want := []workload.Row{
		{At: 500 * µs, CPU: 10_000 * µs, HasCPU: true},
		{At: 1_234_500 * µs, Task: 1, Wait: 2250 * µs, HasWait: true, Priority: engine.High, HasPriority: true},
	}
	clean := string(fixture)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":                  clean,
		"byte-order mark":        "\ufeff" + clean,
		"UTF-16":                 utf16,
		"CRLF":                   replace("\n", "\r\n"),
		"tabs":                   replace(",", "\t"),
		"decimal commas":         replace(",", ";", ".", ","),
		"grouped thousands":      replace("1234.5", `"1,234.5"`),
		"grouped the other way":  replace("1234.5", "1.234,5", ",", ";", ".", ","),
		"a title and empty rows": "Monday's \"traffic\n\n" + replace("\n", "\n,,,,\n\n"),
		"letter case":            strings.ToUpper(clean),
		"spaces and units":       replace(",10,", ", 10 ms,", "1234.5", "1.2345s", "at_ms", "At (ms)"),
		"other order, unsorted":  "priority,note,wait_ms,task,at_ms,cpu_ms\nhigh,slow,2.25,b,1234.5\n,,,a,0.5,10",
	} {
		if got, problem := read(t, text); !slices.Equal(got, want) {
			t.Errorf("%s: %+v %s", name, got, problem)
		}
	}
}

func TestAccentsMatchHoweverTheyAreEncoded(t *testing.T) {
	if got, problem := read(t, "at_ms,task\n0,cafe\u0301"); !slices.Equal(got, []workload.Row{{Task: 2}}) {
		t.Errorf("%+v %s", got, problem)
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	const header = "at_ms,task,cpu_ms\n"
	for text, want := range map[string]string{
		"1,a,2":                              ":1: no header; a trace starts with at_ms,task,cpu_ms and may add wait_ms and priority",
		header:                               ": no requests below the header",
		"at_ms,task,cpu\n1,a,2":              ":1: cpu: unknown column; did you mean cpu_ms?",
		"at_ms,task,cpu_ms,wiat_ms\n1,a,2,3": ":1: wiat_ms: unknown column; did you mean wait_ms?",
		"at_ms,task,cpu_ms,io_ms\n1,a,2,3":   ":1: io_ms: unknown column; did you mean wait_ms?",
		"at_ms,task,cup_ms\n1,a,2":           ":1: cup_ms: unknown column; did you mean cpu_ms?",
		"at_ms,task,pirority\n1,a,low":       ":1: pirority: unknown column; did you mean priority?",
		"at_ms,task,stages\n1,page,1=2":      ":1: stages: unknown column; did you mean calls?",
		"at_ms,task,calls\n1,page,qeury=1":   `:2: calls: the task "page" has no stage "qeury"; did you mean "query"?`,
		"at_ms,task,calls\n1,page,1=1 1=1@1": `:2: calls: "1=1@1" waits for a call that is not joined to it by &`,
		"at_ms,task,calls\n1,a,1=1":          `:2: calls: the task "a" has no [[task.stage]]`,
		"at_ms,task,calls\n1,page,query=-1":  `:2: calls: "query=-1" is not allowed; ` + errCallForm.Error(),
		"at_ms,task,calls\n1,page," + strings.Repeat("1=1 ", 10_001): ":2: calls: too many; a request may have up to 10000",
		header + "\n1,aa,2":                             `:3: task: the scenario has no task "aa"; did you mean "a"?`,
		header + "1,a,-2":                               `:2: cpu_ms: "-2" is not allowed; use a number from 0 up`,
		header + "NaN,a,2":                              `:2: at_ms: "NaN" is not allowed; use a number from 0 up`,
		header + "1,a,1e9":                              ":2: cpu_ms: 1e9 is out of range; use milliseconds from 0 to 3600000",
		header + `"1,234",a,2`:                          ":2: at_ms: 1,234 could be a fraction or thousands; write it as 1.234 or 1234",
		header + "1,a,2,5":                              ":2: 4 fields under a header of 3; put quotes around a value that holds ','",
		"at_ms;task\n1.234;a\n2,5;a":                    `:3: at_ms: "2,5" has ',' as its decimal mark, but numbers above have '.'; use one throughout`,
		header + strings.Repeat("1", 3<<20):             ":2: the line is too long; lines may have up to 1 MiB, and a quote must be closed",
		header + `1,"` + strings.Repeat("a,1\n", 1<<20): ":2: the line is too long; lines may have up to 1 MiB, and a quote must be closed",
	} {
		if _, got := read(t, text); got != want {
			t.Errorf("%.60q\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add("at_ms,task,cpu_ms,wait_ms,priority\n0.5,a,10,1 s,low\n")
	f.Add("at_ms,task,calls\n1,page,query=0/4.5&query=0/3 2=1\n")
	f.Add("Title\nat_ms;task\n1.234,5;b\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := newParser(strings.NewReader(text), scenarioFor("").Tasks)
		for err == nil {
			var row workload.Row
			if row, err = p.next(); err == nil && (min(row.At, row.CPU, row.Wait) < 0 || row.At > MaxAt || max(row.CPU, row.Wait) > maxCost) {
				t.Fatalf("out of range: %+v", row)
			}
		}
	})
}

func TestCallsReadBackAsTheyAreWritten(t *testing.T) {
	const µs = time.Microsecond
	want := engine.Calls{{Wait: 4500 * µs}, {CPU: 20 * µs, Wait: 3000 * µs, Parallel: true, After: 1}, {Stage: 1, CPU: 3200 * µs, Yield: true, Release: true}, {Stage: 2, Wait: 500 * µs, Until: true}}
	written := FormatCalls(want, &scenarioFor("").Tasks[3])
	if written != "query=0/4.5&query=0.02/3@1 2=3.2~! 3=0/..0.5" {
		t.Errorf("the cell is %q", written)
	}
	for _, cell := range []string{written, "  QUERY=0/4.5 & 1=0.02/3@1   2=3.2/0~! 3=0/..0.5"} {
		rows, problem := read(t, "at_ms,task,calls,status\n0,page,"+cell+",200")
		if problem != "" || !slices.Equal(*rows[0].Calls, want) {
			t.Errorf("%q gives %+v %s", cell, rows, problem)
		}
	}
}
