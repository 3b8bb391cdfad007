package reqlog

import (
	"strconv"
	"strings"
	"time"
)

// A stamp is a logged time.
type stamp struct {
	time.Time
	precise bool // it shows that its log tells parts of a second apart
}

func stampOf(t time.Time) stamp { return stamp{t, t.Nanosecond() != 0} }

// stampAt is the time d after 1970, in a log that counts in the given unit. A
// float64 has no room for the nanoseconds of a date, so they are noise.
func stampAt(d, unit time.Duration) stamp {
	s := stampOf(time.Unix(0, int64(d.Round(time.Microsecond))))
	s.precise = s.precise || unit < time.Second
	return s
}

// sinceEpoch reads a count since 1970. Only one of seconds, milliseconds,
// microseconds and nanoseconds puts it between 2001 and 2096. A fine unit does
// not make it precise, since exports pad whole seconds with zeros.
func sinceEpoch(count float64) (stamp, bool) {
	for unit := time.Second; unit > 0; unit /= 1000 {
		if d, ok := scale(count, unit); ok && 1e9*time.Second <= d && d < 4e9*time.Second {
			return stampAt(d, time.Second), true
		}
	}
	return stamp{}, false
}

const commonLogTime = "02/Jan/2006:15:04:05 -0700"

// layouts leaves out 01/02/2006, which reads two ways unless it is written as in
// the United States: see slashDates. Each also takes a fraction of a second.
var layouts = []string{
	time.RFC3339, "2006-01-02 15:04:05", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00",
	"2006/1/2 15:04:05", "2.1.2006 15:04:05", "2 Jan 2006 15:04:05", "2-Jan-2006 15:04:05", "Jan 2, 2006 15:04:05",
	commonLogTime, time.RFC1123, time.Stamp, "Jan-02-2006 15:04:05", "1/2/2006, 3:04:05 PM", time.TimeOnly,
}

// layoutOf is the layout that a date is written in, or "".
func layoutOf(text string) string {
	text = tidyDate(text)
	if !strings.Contains(text, ":") {
		return ""
	}
	return first(layouts, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// tidyDate drops what follows a date in a prefix. It also mends winston's much
// copied HH:mm:ss:ms, which ends in the minute and the second again.
func tidyDate(text string) string {
	text = strings.TrimSuffix(strings.TrimSuffix(text, ":"), " UTC")
	const n = len(time.DateTime)
	if len(text) <= n || text[n] != ':' || text[4] != '-' {
		return text
	}
	if text[n+1:] == strings.TrimPrefix(text[n-5:n-3], "0")+strings.TrimPrefix(text[n-2:n], "0") {
		return text[:n]
	}
	return text[:n] + "." + text[n+1:]
}

// parseDate takes a time with no zone as UTC: only differences matter. It is
// quickest if it is given the right layout.
func parseDate(text, likely string) (stamp, bool) {
	t, err := time.Parse(likely, tidyDate(text))
	if err != nil {
		t, err = time.Parse(layoutOf(text), tidyDate(text))
	}
	return stampOf(t), err == nil && len(text) >= len("1:04:05")
}

// parseStamp reads a date, or a count since 1970.
func parseStamp(text, likely string) (stamp, bool) {
	if strings.Contains(text, ":") {
		return parseDate(text, likely)
	}
	count, _ := strconv.ParseFloat(text, 64)
	at, ok := sinceEpoch(count)
	at.precise = at.precise || count > 1e11 // not in seconds, even if it falls on one
	return at, ok
}
