package reqlog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tuneloop/tuneloop/internal/input"
)

var unitNames = map[time.Duration]string{
	time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds",
}

// chooseUnit settles the unit of durations that are bare numbers.
func (p *plan) chooseUnit(s *survey, o Options) error {
	var bare sizes
	var written time.Duration
	for _, value := range s.values[p.duration] {
		if x, unit, ok := splitDuration(value); ok && unit == 0 {
			bare = append(bare, x)
		} else if ok && (written == 0 || unit < written) {
			written = unit
		}
	}
	slices.Sort(bare)
	named, own := unitInName(p.duration), p.duration == firstOf(p.dialect.duration, s.has)

	switch {
	case written != 0 && len(bare) == 0:
		p.unit, p.unitBasis = cmp.Or(named, written), "as written"
	case named != 0:
		p.unit, p.unitBasis = named, "as its name says"
	case o.Unit != 0:
		p.unit, p.unitBasis = o.Unit, "as --unit says"
	case own && p.dialect.unit != 0:
		p.unit, p.unitBasis = p.dialect.unit, fmt.Sprintf("as %s writes it", p.format)
	case p.dialect == accessLog && o.Format == nginx:
		p.unit, p.unitBasis = time.Second, "as nginx writes it"
	case p.dialect == accessLog && o.Format == morgan:
		p.unit, p.unitBasis = time.Millisecond, "as morgan writes it"
	case len(bare) == 0:
		p.unit, p.unitBasis = time.Millisecond, "for want of any to judge by"
	default:
		if err := p.inferUnit(s, bare, own); err != nil {
			return err
		}
	}
	if p.dialect == accessLog {
		p.nameAccessLog(s, written)
	}
	if o.Unit != 0 && o.Unit != p.unit {
		p.unitBasis += ", which wins over --unit"
	}
	return nil
}

// inferUnit takes the one unit that the sizes allow or, of several, the one that
// the writer or the field's name is known for.
func (p *plan) inferUnit(s *survey, bare sizes, own bool) error {
	usual, whose := usualUnits[plainName(p.duration, loggerObjects, requestObjects)], "a field of that name"
	if usual == time.Second && p.dialect != accessLog && !bare.looksLikeSeconds() {
		usual = 0 // applications give nginx's names to milliseconds too
	}
	if p.dialect.usual != 0 && (own || usual == 0 && p.dialect.duration == "") {
		usual, whose = p.dialect.usual, string(p.format)
	}
	if unit, mark := p.writerMark(s, bare); unit != 0 {
		p.unit, p.unitBasis = unit, "since "+mark
		return nil
	}

	span := p.span(s)
	possible := bare.possibleUnits()
	switch {
	case bare.areWhole() && bare.at(0.5) < 1000 && bare.at(0.9) < 3000:
		p.unit, p.unitBasis = time.Millisecond, "since whole numbers of this size are too coarse for seconds and too small for microseconds"
	case p.tooQuickForMilliseconds(s, bare, usual, span):
		p.unit, p.unitBasis = time.Second, "since in milliseconds some would be quicker than Node can answer"
	case !bare.areWhole() && span > 0 && bare.at(0.9)-bare.at(0.1) > 4*span.Seconds() && bare.at(0.5) < 1000:
		p.unit, p.unitBasis = time.Millisecond, "since in seconds requests would last many times as long as the log does"
	case len(possible) == 1 && (usual == 0 || possible[0] >= min(usual, time.Millisecond)): // long jobs do take minutes
		p.unit, p.unitBasis = possible[0], "since in any other unit requests would take minutes, or next to nothing"
	case slices.Contains(possible, usual) && (usual != time.Millisecond || !bare.looksLikeSeconds()):
		p.unit, p.unitBasis = usual, fmt.Sprintf("as is usual for %s; if that is wrong, give --unit", whose)
	default:
		example := strconv.FormatFloat(bare.at(0.5), 'f', -1, 64)
		return ambiguityError{fmt.Errorf("the duration, %s, has no unit, and nothing shows what %s means; give --unit s, ms, us or ns", input.Quote(p.duration), example)}
	}
	return nil
}

// tooQuickForMilliseconds reports whether the quickest requests must be in seconds.
// Express gets down to about 0.04 ms, but only when a heavy load keeps it warm.
func (p *plan) tooQuickForMilliseconds(s *survey, bare sizes, usual, span time.Duration) bool {
	const heavyLoad = 200 // requests a second
	floor := 0.05
	if usual == time.Millisecond || span > 0 && float64(len(bare)) > heavyLoad*span.Seconds() {
		floor = 0.01
	}
	if p.dialect == accessLog && s.holds(p.duration, hasThreePlaces) && bare.at(0) < floor && bare.at(0.9) < 10 {
		return true // morgan times every request, so one is enough
	}
	// Elsewhere a zero may be a rounded millisecond, or stand for a failure.
	positive := slices.DeleteFunc(slices.Clone(bare), func(x float64) bool { return x == 0 })
	return len(positive) > 0 && (positive.at(0.05) < 0.005 || positive.at(0.05) < floor && bare.at(0.9) < 10)
}

// span is the time that the surveyed records cover, or 0 if that is not known.
func (p *plan) span(s *survey) time.Duration {
	var times []time.Time
	for _, value := range s.values[p.time] {
		if at, ok := parseStamp(value, p.timeLayout); ok {
			times = append(times, at.Time)
		}
	}
	if len(times) < 20 || !p.atEnd {
		return 0
	}
	return slices.MaxFunc(times, time.Time.Compare).Sub(slices.MinFunc(times, time.Time.Compare)) + time.Second
}

// sizes are durations with no unit, in order.
type sizes []float64

func (z sizes) at(share float64) float64 { return z[min(int(share*float64(len(z))), len(z)-1)] }

func (z sizes) looksLikeSeconds() bool { return z.at(0.5) < 1 && z.at(1) < 10 }

func (z sizes) areWhole() bool {
	return !slices.ContainsFunc(z, func(x float64) bool { return x != math.Trunc(x) })
}

// possibleUnits lists the units that requests to Node could have these sizes in.
func (z sizes) possibleUnits() (possible []time.Duration) {
	const tooSlow = 120 // seconds, for a quarter of all requests
	for unit := time.Second; unit > 0; unit /= 1000 {
		seconds := func(share float64) float64 { return z.at(share) * unit.Seconds() }
		tooQuick := unit < time.Millisecond && seconds(0.5) < 0.001 && seconds(0.9) < 0.003
		tooCoarse := unit == time.Second && z.areWhole()
		if seconds(0.75) <= tooSlow && !tooQuick && !tooCoarse {
			possible = append(possible, unit)
		}
	}
	return possible
}
