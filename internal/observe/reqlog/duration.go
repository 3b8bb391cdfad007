package reqlog

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// splitDuration reads a number and its unit, which is 0 if none is written. A
// plus sign marks the time since the line before, which Nest and winston log.
func splitDuration(text string) (x float64, unit time.Duration, ok bool) {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") { // protobuf's
		r := (&scanner{wanted: []string{"nanos", "seconds"}}).scan(text)
		seconds, _ := strconv.ParseFloat(r.get("seconds"), 64) // it leaves out a part that is 0
		nanos, _ := strconv.ParseFloat(r.get("nanos"), 64)
		return seconds + nanos/1e9, time.Second, len(r) > 0
	}
	text = strings.TrimPrefix(text, "(")
	if text == "" || !isDigit(text[0]) {
		return 0, 0, false
	}
	if !isDigit(text[len(text)-1]) {
		text = strings.TrimSuffix(withoutComma(text, false), ")")
		number := strings.TrimRightFunc(text, unicode.IsLetter)
		unit = units[strings.ToLower(text[len(number):])]
		if unit == 0 || strings.ContainsAny(number, "hm") {
			d, err := time.ParseDuration(text)
			return d.Seconds(), time.Second, err == nil
		}
		text = strings.TrimSpace(number)
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, unit, err == nil
}

// parseDuration reads a length of time. A written unit wins over the given one.
func parseDuration(text string, unit time.Duration) (time.Duration, bool) {
	x, written, ok := splitDuration(text)
	d, inRange := scale(x, cmp.Or(written, unit))
	return d, ok && inRange
}

// scale is x units, if that is a length of time.
func scale(x float64, unit time.Duration) (time.Duration, bool) {
	x = math.Round(x * float64(unit))
	return time.Duration(x), 0 <= x && x < math.MaxInt64
}

// isDuration leaves out numbers so large that they are dates in milliseconds.
func isDuration(value string) bool {
	x, _, ok := splitDuration(value)
	return ok && x < 1e12
}

func hasUnit(value string) bool {
	_, unit, ok := splitDuration(value)
	return ok && unit != 0
}
