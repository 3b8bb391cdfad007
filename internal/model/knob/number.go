package knob

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tuneloop/tuneloop/internal/input"
)

// A unit is how one kind of number is written.
type unit struct {
	noun    string
	parse   func(string) (float64, error)
	literal func(float64) any
}

// Rungs are the values that turning stops at in each power of ten.
var (
	coarse = []float64{1, 2, 5}
	fine   = []float64{1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8}
)

type number[T ~int | ~int64 | ~float64] struct {
	p         *T
	low, high T
	unit      *unit
	first     float64   // the lowest rung above zero
	rungs     []float64 // nil: turn by one
}

// Count is a whole number that turns by one.
func Count(p *int, low, high int) Value { return number[int]{p, low, high, &whole, 1, nil} }

// Size is a whole number that turns through 1, 2, 5, 10 and so on.
func Size(p *int, low, high int) Value { return number[int]{p, low, high, &whole, 1, coarse} }

// Real is a number from zero up. It turns in steps of about a quarter, from
// first, which is a power of ten.
func Real(p *float64, first, high float64) Value {
	return number[float64]{p, 0, high, &decimal, first, fine}
}

// Between is a multiplier within a range.
func Between(p *float64, low, high float64) Value {
	return number[float64]{p, low, high, &decimal, 0.01, fine}
}

// Weight is like Real, with the steps of Size.
func Weight(p *float64, first, high float64) Value {
	return number[float64]{p, 0, high, &decimal, first, coarse}
}

// Duration is a time with a unit, such as "100ms".
func Duration(p *time.Duration, low, high time.Duration) Value {
	return number[time.Duration]{p, low, high, &duration, float64(time.Millisecond), coarse}
}

// IsDuration reports whether Duration made a value.
func IsDuration(v Value) bool {
	_, is := v.(number[time.Duration])
	return is
}

// Bytes is a size with a unit, such as "1MB".
func Bytes(p *int64, high int64) Value { return number[int64]{p, 0, high, &bytes, 1000, coarse} }

func (n number[T]) Set(text string) error {
	x, err := n.unit.parse(strings.TrimSpace(text))
	switch {
	case errors.Is(err, errNoUnit):
		return fmt.Errorf(`%s has no unit; write it like "%[1]sms" or "%[1]ss"`, strings.TrimSpace(text))
	case err != nil || math.IsNaN(x):
		return fmt.Errorf("%s is not allowed; use %s", input.Quote(text), n.Allowed())
	case x < float64(n.low) || x > float64(n.high):
		return fmt.Errorf("%s is out of range; set it from %s to %s", strings.Trim(input.Quote(text), `"`), n.format(n.low), n.format(n.high))
	}
	*n.p = T(max(x, 0)) // not minus zero
	return nil
}

func (n number[T]) String() string { return n.format(*n.p) }
func (n number[T]) Literal() any   { return n.unit.literal(float64(*n.p)) }

func (n number[T]) format(x T) string {
	literal := n.unit.literal(float64(x))
	if f, ok := literal.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return fmt.Sprint(literal)
}

func (n number[T]) Allowed() string {
	return fmt.Sprintf("%s from %s to %s", n.unit.noun, n.format(n.low), n.format(n.high))
}

func (n number[T]) Turn(direction int) {
	x := float64(*n.p)
	below, above := x-1, x+1
	if n.rungs != nil {
		below, above = n.rungsAround(x)
	}
	if direction > 0 {
		below = above
	}
	*n.p = min(max(T(below), n.low), n.high)
}

func (n number[T]) rungsAround(x float64) (below, above float64) {
	for decade := n.first; ; decade *= 10 {
		for _, rung := range n.rungs {
			step := math.Round(rung*decade*1e6) / 1e6
			if step > x {
				return below, step
			}
			if step < x {
				below = step
			}
		}
	}
}

// Position is logarithmic, as the steps are.
func (n number[T]) Position() float64 {
	along := func(x T) float64 { return math.Log1p(float64(x-n.low) / n.first) }
	return along(max(*n.p, n.low)) / along(n.high)
}

var whole = unit{
	noun: "a whole number",
	parse: func(s string) (float64, error) {
		x, err := strconv.ParseFloat(s, 64)
		if x != math.Trunc(x) {
			return 0, strconv.ErrSyntax
		}
		return x, err
	},
	literal: func(x float64) any { return int64(x) },
}

var decimal = unit{
	noun:    "a number",
	parse:   func(s string) (float64, error) { return strconv.ParseFloat(s, 64) },
	literal: func(x float64) any { return x },
}

var errNoUnit = errors.New("no unit")

var duration = unit{
	noun: "a duration",
	parse: func(s string) (float64, error) {
		if x, err := strconv.ParseFloat(s, 64); err == nil && x > 0 && !math.IsInf(x, 0) {
			return 0, errNoUnit
		}
		d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(s), "")))
		return float64(d), err
	},
	literal: func(x float64) any {
		s := time.Duration(x).String()
		s = strings.Replace(s, "m0s", "m", 1)
		s = strings.Replace(s, "h0m", "h", 1)
		return strings.Replace(s, "µ", "u", 1)
	},
}

var bytes = unit{
	noun: "a size",
	parse: func(s string) (float64, error) {
		if strings.Contains(s, ",") {
			return 0, strconv.ErrSyntax // humanize would read "1,5MB" as 15 MB
		}
		n, err := humanize.ParseBytes(s)
		return float64(n), err
	},
	literal: func(x float64) any {
		n := int64(x)
		for _, u := range []struct {
			name string
			size int64
		}{{"GB", 1e9}, {"MB", 1e6}, {"MiB", 1 << 20}, {"kB", 1e3}, {"KiB", 1 << 10}} {
			if n > 0 && n%u.size == 0 {
				return fmt.Sprint(n/u.size, u.name)
			}
		}
		return fmt.Sprint(n, "B")
	},
}
