package scenario

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/scenario.md")

// TestReferenceIsCurrent keeps the reference page in step with the knob table.
func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../../docs/scenario.md", "<!-- Generated from the knob table: go test ./internal/model/scenario -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), marker)
	want := prose + marker + reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date: run go test ./internal/model/scenario -update", path)
	}
}

var numberRange = regexp.MustCompile(`^a [a-z ]+ from (\S+) to `)

// referenceLine is a knob's line in the reference: its key, its default, its range and its help.
func referenceLine(key string, k Knob) string {
	setting := fmt.Sprintf("`%s = %s`", key, literal(k.Value))
	if k.Key == PoolSize || k.String() == "" {
		setting = "`" + key + "`"
	}
	allowed := numberRange.ReplaceAllString(k.Allowed(), "$1–")
	allowed = strings.TrimPrefix(allowed, "text of ")
	if k.Key == PoolSize {
		allowed += "; by default one less than the cores"
	}
	if !k.Live() {
		setting += "†"
	}
	if allowed == "false or true" {
		return fmt.Sprintf("- %s: %s\n", setting, k.Help)
	}
	return fmt.Sprintf("- %s (%s): %s\n", setting, allowed, k.Help)
}

func reference() string {
	var page strings.Builder
	section := ""
	row := func(heading, key string, k Knob) {
		if heading != section {
			section = heading
			fmt.Fprintf(&page, "\n### %s\n\n", heading)
		}
		page.WriteString(referenceLine(key, k))
	}
	for _, k := range New().serviceKnobs() {
		if table, key, nested := strings.Cut(k.Key, "."); nested {
			row("`["+table+"]`", key, k)
		} else {
			row("Top level", k.Key, k)
		}
	}
	s := New()
	for _, k := range s.resourceTable(new(NewResource(""))) {
		row("`[[resource]]`", k.Key, k)
	}
	task := s.taskTable(new(NewTask("")))
	for _, k := range task {
		row("`[[task]]`", k.Key, k)
	}
	for _, k := range s.stageTable(new(NewStage(""))) {
		if k.Key == "name" || !has(task, k.Key) {
			row("`[[task.stage]]`, besides the task's keys from `run` to `movable`", k.Key, k)
		}
	}
	return page.String()
}
