// Package markdown writes short reports for a colleague, a pull request or a coding agent.
package markdown

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
)

// A document is made of blocks, each of which ends in an empty line.
type document struct{ bytes.Buffer }

func (d *document) block(text string) {
	if text != "" {
		d.WriteString(text + "\n\n")
	}
}

// markup matches what Markdown could take for its own. An underscore within a word is not.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&#$@]|\\b_|_\\b")

// plain keeps users' text as text.
func plain(text string) string { return markup.ReplaceAllString(format.Text(text), `\$0`) }

var backticks = regexp.MustCompile("`+")

// fence is a run of at least so many backticks, and longer than any in some code.
func fence(code string, least int) string {
	for _, run := range backticks.FindAllString(code, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func inlineCode(code string) string {
	code = format.Text(code)
	if strings.Contains(code, "`") {
		code = " " + code + " "
	}
	return fence(code, 1) + code + fence(code, 1)
}

// table takes a header and some rows, which start with so many columns of words. Those past the most are only counted.
func (d *document) table(rows [][]string, words, most int) {
	if len(rows) < 2 {
		return
	}
	var lines []string
	for i, row := range rows[:min(len(rows), 1+most)] {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = plain(cell)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		if i == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", words)+strings.Repeat("--:|", len(row)-words))
		}
	}
	d.block(strings.Join(lines, "\n"))
	if left := len(rows) - 1 - most; left > 0 {
		d.block(fmt.Sprintf("And %d more.", left))
	}
}

func (d *document) notes(notes []string) {
	const most = 4
	var lines []string
	for _, note := range notes[:min(len(notes), most)] {
		lines = append(lines, "- Note: "+plain(note))
	}
	if len(notes) > most {
		lines = append(lines, fmt.Sprintf("- The text report has %d more.", len(notes)-most))
	}
	d.block(strings.Join(lines, "\n"))
}

func (d *document) bytes() []byte { return bytes.TrimSuffix(d.Bytes(), []byte("\n")) }
