// Package format writes figures and users' text for people to read.
package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// None stands where there is no figure.
const None = "–"

// Text makes s safe for a terminal or a one-line comment: anything that could
// move the cursor, start an escape sequence or reorder the line becomes "�".
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Duration writes d in at most 7 cells, as "0.4 ms", "180 ms" or "2.8 s".
func Duration(d time.Duration) string {
	switch ms := float64(d) / float64(time.Millisecond); {
	case d == 0:
		return "0 ms"
	case ms < 0.0995:
		return Number(ms*1000) + " µs"
	case ms < 999.5:
		return Number(ms) + " ms"
	case d < 1000*time.Second:
		return Number(d.Seconds()) + " s"
	case d < 1000*time.Minute:
		return Number(d.Minutes()) + " min"
	}
	return Number(d.Hours()) + " h"
}

// Number writes x to about two or three digits, as "0.4", "118" or "25k".
func Number(x float64) string {
	switch size := math.Abs(x); {
	case size >= 999_500:
		return Number(x/1e6) + "M"
	case size >= 9999.5:
		return Number(x/1e3) + "k"
	case size >= 9.95 || x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'f', 1, 64)
}

// Percent writes a share of 1. One that is not quite nothing never reads "0%".
func Percent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// Clock writes elapsed time as "0:42" or "1:02:03".
func Clock(d time.Duration) string {
	s := int(d.Seconds())
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

// Count writes "1 worker" or "3 workers".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Or writes "a, b or c".
func Or(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

// Cell makes s safe for a CSV file, where a spreadsheet would run a formula.
func Cell(s string) string {
	s = Text(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}

// Bytes writes a size as Node's flags count it, with 1,024 to each step.
func Bytes(n uint64) string { return strings.Replace(humanize.IBytes(n), "iB", "B", 1) }

// Capitalised is text with its first letter in upper case. That must be one of ASCII's.
func Capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
