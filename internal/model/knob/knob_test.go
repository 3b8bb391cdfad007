package knob

import (
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestAValueIsReadAsPeopleTypeIt(t *testing.T) {
	count, duration, size, flag := Count(new(1), 1, 64), Duration(new(time.Second), 0, time.Hour), Bytes(new(int64(0)), 4e9), Flag(new(false))
	for _, tc := range []struct {
		value      Value
		text, want string
	}{
		{count, " 8 ", "8"},
		{count, "1e1", "10"},
		{count, "2.5", `"2.5" is not allowed; use a whole number from 1 to 64`},
		{count, "0", "0 is out of range; set it from 1 to 64"},
		{duration, "1.5 S", "1.5s"},
		{duration, "60m", "1h"},
		{duration, "0", "0s"},
		{duration, "20", `20 has no unit; write it like "20ms" or "20s"`},
		{size, "1 MiB", "1MiB"},
		{size, "1,5MB", `"1,5MB" is not allowed; use a size from 0B to 4GB`},
		{flag, "TRUE", "true"},
		{flag, "yes", `"yes" is not allowed; use false or true`},
	} {
		before, err := tc.value.String(), tc.value.Set(tc.text)
		if err == nil {
			check.Equal(t, tc.text, tc.value.String(), tc.want)
			continue
		}
		check.Equal(t, tc.text, err.Error(), tc.want)
		check.Equal(t, "the value after "+tc.text, tc.value.String(), before)
	}
}

func TestTurningStopsAtRoundValuesAndAtTheEnds(t *testing.T) {
	for _, tc := range []struct {
		value     Value
		direction int
		want      string
	}{
		{Count(new(2), 1, 4), 1, "3 4 4 4"},
		{Size(new(7), 1, 1000), 1, "10 20 50 100"},
		{Size(new(7), 0, 1000), -1, "5 2 1 0"},
		{Duration(new(time.Duration(0)), 0, 3*time.Millisecond), 1, "1ms 2ms 3ms 3ms"},
		{Choice(new("a"), "a", "b", "c"), -1, "c b a c"},
	} {
		var stops []string
		for range 4 {
			tc.value.Turn(tc.direction)
			stops = append(stops, tc.value.String())
		}
		check.Equal(t, "the stops", strings.Join(stops, " "), tc.want)
	}
}
