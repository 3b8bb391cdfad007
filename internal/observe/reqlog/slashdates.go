package reqlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/input"
)

// slashDates reads a column of dates like 01/02/2026, as spreadsheets save them.
// Only the time between two rows matters, so it need not know whether the day or
// the month comes first until the two readings disagree about that.
type slashDates struct {
	first    time.Time // by any one reading
	readings []reading // that fit every row so far
}

type reading struct {
	layout string
	first  time.Time
}

func (d *slashDates) begun() bool { return d.readings != nil }

// begin reports whether a column's first date is of this kind.
func (d *slashDates) begin(text string) bool {
	for _, date := range []string{"1/2/2006", "2/1/2006", "1/2/06", "2/1/06"} {
		for _, clock := range []string{" 15:04:05", " 3:04:05 PM", ", 15:04:05", ", 3:04:05 PM"} {
			if t, err := time.Parse(date+clock, strings.ToUpper(text)); err == nil {
				d.first, d.readings = t, append(d.readings, reading{date + clock, t})
			}
		}
	}
	return d.begun()
}

func (d *slashDates) parse(text string) (stamp, error) {
	var fitting []reading
	var offsets []time.Duration
	for _, r := range d.readings {
		if t, err := time.Parse(r.layout, strings.ToUpper(text)); err == nil {
			fitting, offsets = append(fitting, r), append(offsets, t.Sub(r.first))
		}
	}
	switch {
	case fitting == nil:
		return stamp{}, fmt.Errorf("%s is not written like the dates above it; use one form throughout", input.Quote(text))
	case slices.Min(offsets) != slices.Max(offsets):
		return stamp{}, fmt.Errorf("%s could have the day or the month first; put the year first, like %s", input.Quote(text), exampleDate)
	}
	d.readings = fitting
	return stampOf(d.first.Add(offsets[0])), nil
}
