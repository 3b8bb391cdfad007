package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestOutputIsBoundedPlainText(t *testing.T) {
	var out tail
	for _, piece := range []string{strings.Repeat("old\n", 500), "\x1b[31mred\x1b[0m\r\n10%\r", "99%\n\x1b]0;title\a\x1b[2Ja\tb\n", strings.Repeat("x", 5000), "\nunfinished"} {
		_, _ = out.Write([]byte(piece))
	}
	want := append(slices.Repeat([]string{"old"}, maxLines-4), "red", "99%", "a    b", strings.Repeat("x", maxLineLength), "unfinished")
	check.Equal(t, "lines", out.lines(), want)
}
