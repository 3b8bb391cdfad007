package input

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// rowsOf gives each row as "name=duration@line", and then any error.
func rowsOf(text string) string {
	table, err := NewTable(UnixLines(Decode(strings.NewReader(text))), func(h Header) bool { return h.Index("took") >= 0 })
	var rows []string
	for err == nil {
		if err = table.Next(); err != nil {
			break
		}
		var took time.Duration
		if took, err = table.Duration(1, time.Millisecond); err == nil {
			rows = append(rows, fmt.Sprintf("%s=%v@%d", table.Text(0), took, table.Line()))
		}
	}
	if !errors.Is(err, io.EOF) {
		rows = append(rows, err.Error())
	}
	return strings.Join(rows, " ")
}

func TestATableIsReadHoweverItWasSaved(t *testing.T) {
	for text, want := range map[string]string{
		"name,took\na,1.5\nb,2 s\n":                      "a=1.5ms@2 b=2s@3",
		"\ufeffName;TOOK\r\na;1,5\r\n":                   "a=1.5ms@2",
		"My requests\n\nname\ttook\n\t\n\"a\tb\"\t1.5\n": "a\tb=1.5ms@5",
		"name|took\ra|1.5":                               "a=1.5ms@2",
	} {
		check.Equal(t, text, rowsOf(text), want)
	}
}

func TestACellThatIsNoDurationIsQuoted(t *testing.T) {
	for _, cell := range []string{"soon", "-1", "NaN"} {
		check.Contains(t, rowsOf("name,took\na,"+cell), cell)
	}
}
