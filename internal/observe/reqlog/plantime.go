package reqlog

import (
	"slices"
	"strings"
	"time"
)

func isStamp(value string) bool {
	_, ok := parseStamp(value, "")
	return ok
}

// chooseTime settles the time's field and what it marks. With nothing else to go
// by, a program dates a line as it writes it, at the request's end, whereas people
// who keep a table note when things began.
func (p *plan) chooseTime(s *survey, told string) {
	isTime := func(key string) bool { return p.fitting(s, []string{key}, isStamp) != "" }
	start, end := firstOf(p.dialect.start, isTime), firstOf(p.dialect.end, isTime)
	others := s.called(startNames, timeNames, endNames, dateNames)
	if !p.table {
		words := s.unlabelled()
		isLongNumber := func(key string) bool {
			return s.holds(key, func(value string) bool { return !strings.ContainsAny(value, ".:") })
		}
		others = slices.Concat(others, slices.DeleteFunc(slices.Clone(words), isLongNumber), envelopeTimes(s), words)
	}
	p.time = first([]string{told, start, end}, func(key string) bool { return key != "" })
	if p.time == "" {
		p.time = first(others, isTime)
	}

	switch {
	case p.time == "":
		return
	case p.time == start || p.time != end && slices.Contains(s.called(startNames), p.time):
		p.atEnd = false
	default:
		p.atEnd = p.time == end || !p.table || slices.Contains(s.called(endNames), p.time)
	}
	if told == "" && p.atEnd && !p.table && s.count(p.time, isPrecise) == 0 {
		if finer := first(others, func(key string) bool { return isTime(key) && refines(s, key, p.time) }); finer != "" {
			p.time = finer
		}
	}
	if values := s.filled(p.time); len(values) > 0 {
		p.timeLayout = layoutOf(values[0])
	}
}

func envelopeTimes(s *survey) []string {
	return slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool {
		inner, ok := strings.CutPrefix(key, outer)
		return !ok || !slices.Contains(slices.Concat(timeNames, dateNames), squash(inner))
	})
}

func isPrecise(value string) bool {
	at, _ := parseStamp(value, "")
	return at.precise
}

// refines reports whether one field gives the same times as another in finer
// detail, as nginx's $msec does for $time_local. A zone may be all that differs.
func refines(s *survey, fine, coarse string) bool {
	const slack, zoneStep = 20 * time.Millisecond, 15 * time.Minute
	agreed := 0
	for _, r := range s.records {
		a, okA := parseStamp(r.get(fine), "")
		b, okB := parseStamp(r.get(coarse), "")
		ahead := a.Sub(b.Time)
		ahead -= ahead.Round(zoneStep)
		if okA && okB && -slack <= ahead && ahead < time.Second+slack {
			agreed++
		}
	}
	return s.count(fine, isPrecise) > 0 && 100*agreed >= 99*len(s.records)
}

// checkTimeByOrder corrects a time that was only assumed to be the end. Lines are
// written as requests end, so times that are out of order until the durations
// are added to them are starts.
func (p *plan) checkTimeByOrder(s *survey) {
	if !p.atEnd || p.table || p.dialect.end == p.time {
		return
	}
	const slack = 2 * time.Millisecond
	var asEnds, asStarts int // lines out of order
	var last entry
	for _, r := range s.records {
		e := p.entry(r)
		if !e.dated || !e.timed {
			continue
		}
		gap := e.at.Sub(last.at.Time)
		if last.dated && e.at.precise {
			if gap < -slack {
				asEnds++
			}
			if gap+e.took-last.took < -slack {
				asStarts++
			}
		}
		last = e
	}
	p.atEnd = asEnds < 3 || 5*asStarts > asEnds
}
