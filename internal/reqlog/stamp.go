package reqlog

import (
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

// layouts leaves out 01/02/2006, which reads two ways: see slashDates. Each also
// takes a fraction of a second.
var layouts = []string{
	time.RFC3339, "2006-01-02 15:04:05", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00",
	"2006/1/2 15:04:05", "2.1.2006 15:04:05", "2 Jan 2006 15:04:05", "2-Jan-2006 15:04:05", "Jan 2, 2006 15:04:05",
	commonLogTime, time.RFC1123, time.TimeOnly,
}

// parseDate takes a time with no zone as UTC: only differences matter.
func parseDate(text string) (stamp, bool) {
	text = strings.TrimSuffix(text, " UTC")
	for _, layout := range layouts {
		if layout == time.RFC3339 && !strings.Contains(text, "T") {
			continue // a failure costs more than a success
		}
		if t, err := time.Parse(layout, text); err == nil {
			return stampOf(t), true
		}
	}
	return stamp{}, false
}
