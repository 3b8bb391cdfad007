package reqlog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// A plan is how one log is read: the key of each part of a request, or "" for a
// part that the log lacks.
type plan struct {
	dialect  *dialect
	format   Format
	writer   writer
	table    bool
	envelope string
	first    line // that shows a request, or the header

	time, duration, url, method, status, upstream string
	process                                       []string
	where                                         field // a line is a request only if this field starts so, in any letter case
	decimalComma                                  bool  // in durations

	atEnd      bool
	timeLayout string        // the one to try first
	unit       time.Duration // of a duration that is a bare number
	unitBasis  string        // how that is known, to follow "in seconds, "
}

// inbound marks the requests in the log of Istio's sidecar, which also has the calls that
// the service makes. A gateway's log has no such line, and all of it is requests.
var inbound = field{"upstream_cluster", "inbound"}

// starts reports whether a value starts with the field's, in any letter case.
func (f field) starts(value string) bool {
	return len(value) >= len(f.value) && strings.EqualFold(value[:len(f.value)], f.value)
}

// choose settles a plan's fields. For each, the user's word comes first, then the
// dialect's, then the common names, and last what unlabelled words look like.
func (p *plan) choose(s *survey, o Options) error {
	p.format, p.writer = p.dialect.format, p.dialect.writer
	p.where = p.dialect.where
	if s.count(inbound.key, inbound.starts) > 0 {
		p.where = inbound
	}
	told := map[Role]string{}
	for _, role := range Roles() {
		if key := o.Fields[role]; key != "" {
			told[role] = s.spelled(key)
			if told[role] == "" {
				return noSuchField(role, key, s)
			}
		}
	}

	var err error
	p.duration = cmp.Or(told[Duration], firstOf(p.dialect.duration, s.has))
	if p.duration == "" {
		if p.duration, err = p.findDuration(s, told[Time]); err != nil {
			return err
		}
	}
	if p.duration != "" && p.dialect.id == "" { // the other lines are not requests
		s = surveyOf(slices.DeleteFunc(slices.Clone(s.records), func(r record) bool {
			_, timed := r.lookup(p.duration)
			return !timed
		}))
	}
	pick := func(role Role, own string, find func(*survey) string) string {
		if key, ok := o.Fields[role]; ok && key == "" {
			return ""
		}
		return cmp.Or(told[role], firstOf(own, s.has), find(s))
	}
	p.url = pick(URL, p.dialect.url, p.findURL)
	p.method = pick(Method, p.dialect.method, p.findMethod)
	p.status = pick(Status, p.dialect.status, p.findStatus)
	p.chooseTime(s, told[Time])
	if err := p.lacking(); err != nil {
		return err
	}
	if err := p.chooseComma(s); err != nil {
		return err
	}
	if err := p.chooseUnit(s, o); err != nil {
		return err
	}
	p.checkTimeByOrder(s)

	address := cmp.Or(firstOf(p.dialect.process, s.has), p.findUpstreamAddress(s))
	p.upstream = cmp.Or(firstOf(p.dialect.upstream, s.has), p.findUpstream(s, address))
	switch key, given := o.Fields[Process]; {
	case given && key == "":
	case given || address != "":
		p.process = []string{cmp.Or(told[Process], address)}
	case p.writer != proxy && p.writer != client:
		p.process = findProcess(s)
	}
	return nil
}

// fitting is the first key that most records have, with values that pass the test.
// A table's cells are not tested, since a bad one there is an error.
func (p *plan) fitting(s *survey, keys []string, test func(value string) bool) string {
	return first(keys, func(key string) bool {
		return key != p.duration && s.usuallyHas(key) && (p.table || s.holds(key, test))
	})
}

func isURL(value string) bool { return isTarget(value) || isRequest(value) }

func (p *plan) findURL(s *survey) string {
	if p.table {
		return p.fitting(s, s.called(columnNames), nil)
	}
	return p.fitting(s, s.called(urlNames), isURL)
}

func (p *plan) findMethod(s *survey) string {
	return p.fitting(s, s.called(methodNames), func(value string) bool { return isMethod(strings.ToUpper(strings.TrimSpace(value))) })
}

func (p *plan) findStatus(s *survey) string {
	isStatus := func(value string) bool { return statusOf(value) != 0 || value == "0" || value == "000" }
	keys := s.called(statusNames)
	if s.has(requestKey) && !p.table {
		keys = append(keys, "+1", "-1", "+2")
	}
	return p.fitting(s, keys, isStatus)
}

func statusOf(value string) int {
	if len(value) != len("200") {
		return 0
	}
	if status, _ := strconv.Atoi(value); 100 <= status && status <= 599 {
		return status
	}
	return 0
}

// findDuration refuses to choose between two fields, unless they say the same.
func (p *plan) findDuration(s *survey, timeKey string) (string, error) {
	durations := func(keys []string) []string {
		return slices.DeleteFunc(keys, func(key string) bool { return key == timeKey || !p.table && !s.holds(key, isDuration) })
	}
	keys := durations(s.called(durationNames))
	if len(keys) == 0 && !p.table {
		keys = unlabelledDurations(s)
		if len(keys) == 0 {
			keys = slices.DeleteFunc(durations(s.called(lastResortNames)), func(key string) bool { return s.holds(key, isStamp) })
		}
	}
	if len(keys) == 0 {
		return "", nil
	}
	slices.SortStableFunc(keys, func(a, b string) int { return len(s.values[b]) - len(s.values[a]) })
	best := keys[0]
	rivals := slices.DeleteFunc(keys, func(key string) bool {
		return key != best && (10*len(s.values[key]) < len(s.values[best]) || saySame(s, key, best))
	})
	if len(rivals) > 1 {
		return "", ambiguityError{fmt.Errorf("the duration could be %s; choose one, as in --field duration=%s", format.Or(quoteAll(rivals)), format.Text(shellescape.Quote(best)))}
	}
	return best, nil
}

// saySame reports whether two fields give each request the same duration, as far
// as a millisecond's rounding can tell.
func saySame(s *survey, a, b string) bool {
	for _, r := range s.records {
		x, okX := parseDuration(r.get(a), cmp.Or(unitInName(a), time.Millisecond))
		y, okY := parseDuration(r.get(b), cmp.Or(unitInName(b), time.Millisecond))
		written := unitInName(a) != 0 && unitInName(b) != 0
		agree := okX && okY && (x == y || written && (x-y).Abs() <= time.Millisecond)
		if !agree && r.get(a) != r.get(b) {
			return false
		}
	}
	return true
}

// isUpstreamAddress matches an address with a port, or the last of several.
var isUpstreamAddress = regexp.MustCompile(`(^|[ /])(\d+(\.\d+){3}:\d+|\[[\da-f:]+\]:\d+|unix:\S+)$`).MatchString

func (p *plan) findUpstreamAddress(s *survey) string {
	if p.writer == server || p.writer == client {
		return ""
	}
	after := slices.DeleteFunc(s.unlabelled(), func(key string) bool { return placeOf(key) < 0 || !s.has(requestKey) })
	return first(slices.Concat(s.called(upstreamNames), after), func(key string) bool {
		distinct := len(slices.Compact(slices.Sorted(slices.Values(s.values[key]))))
		clients := placeOf(key) != 0 && distinct > max(8, len(s.records)/4)
		return s.holds(key, isUpstreamAddress) && !clients
	})
}

// findUpstream is a field that is blank when the proxy answered by itself.
func (p *plan) findUpstream(s *survey, address string) string {
	if p.writer != proxy {
		return ""
	}
	keys := s.called(upstreamTimeNames)
	if placeOf(p.duration) != 0 {
		keys = append(keys, nginxTimes(s)...)
	}
	return cmp.Or(address, first(keys, func(key string) bool { return key != p.duration && len(s.filled(key)) > 0 }))
}

// isSource matches what is put before a line to say whose it is: by kubectl
// --prefix, by pm2, by syslog or Heroku, and by pino-pretty.
var isSource = regexp.MustCompile(`^(pod/\S+|\d+\|\S+|\S+\[\S*\d\]:|\(\S*\d\):)$`).MatchString

func findProcess(s *survey) (keys []string) {
	for _, key := range s.keys {
		place := placeOf(key)
		isBar := func(value string) bool { return value == "|" }
		startsLine := place != 0 && !s.has(fmt.Sprintf("%+d", place-1)) && place < 2
		composeName := startsLine && s.holds(fmt.Sprintf("%+d", place+1), isBar) && !s.holds(key, func(value string) bool { return isDigit(value[0]) })
		named := slices.Contains(processNames, plainName(strings.TrimPrefix(key, outer), loggerObjects))
		if s.usuallyHas(key) && (named || composeName || place != 0 && s.holds(key, isSource)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keys lists every field that the plan reads.
func (p *plan) keys() []string {
	keys := append([]string{p.time, p.duration, p.url, p.method, p.status, p.upstream, p.dialect.id, p.dialect.received, p.where.key}, p.process...)
	if p.envelope != "" {
		keys = append(keys, outer+p.envelope)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// describe reads what needs no parsing: all of a request but its times.
func (p *plan) describe(r record) (e entry) {
	if !p.where.starts(r.get(p.where.key)) {
		return e
	}
	if target := r.get(p.url); !isBlank(target) && target != "null" { // as in JMeter's sums of several requests
		e.route = p.route(r.get(p.method), target)
	}
	e.status, e.id = statusOf(r.get(p.status)), r.get(p.dialect.id)
	e.byProxy = p.upstream != "" && isBlank(r.get(p.upstream))
	for i, key := range p.process {
		name := r.get(key)
		switch {
		case i > 0:
			e.process += " " + name
		case p.writer == proxy:
			e.process = name[strings.LastIndexByte(name, ' ')+1:] // the last that it tried
		default:
			e.process = name
		}
	}
	return e
}

// route folds a URL, which may follow its method, and keeps any other name.
func (p *plan) route(method, target string) string {
	if p.method == "label" { // any text, which may start with the method
		method, _, _ = strings.Cut(method, " ")
		if !isMethod(method) || p.url == p.method {
			method = ""
		}
	}
	if !strings.Contains(target, "/") {
		return strings.TrimSpace(strings.ToUpper(method) + " " + target)
	}
	if word, rest, ok := strings.Cut(target, " "); ok && isMethod(strings.ToUpper(word)) {
		method = word
		target, _, _ = strings.Cut(strings.TrimSpace(rest), " HTTP/")
	}
	return routes.OfURL(method, target)
}

// entry reads a line's record.
func (p *plan) entry(r record) entry {
	e := p.describe(r)
	if e.route == "" && e.id == "" {
		return e
	}
	e.at, e.dated = parseStamp(r.get(p.time), p.timeLayout)
	took := r.get(p.duration)
	if p.decimalComma {
		took = withoutComma(took, true)
	}
	e.took, e.timed = parseDuration(took, p.unit)
	if e.byProxy && e.dated && !isBlank(e.process) {
		if received, known := parseStamp(r.get(p.dialect.received), ""); known {
			e.took, e.timed, e.byProxy = max(0, e.at.Sub(received.Time)), true, false
		}
	}
	return e
}

// used is the plan's fields, as --field would name them.
func (p *plan) used() map[Role]string {
	fields := map[Role]string{}
	for i, key := range []string{p.time, p.duration, p.url, p.method, p.status, strings.Join(p.process, " and ")} {
		if key != "" {
			fields[Roles()[i]] = format.Text(key)
		}
	}
	return fields
}

// summary says which fields and which unit were used.
func (p *plan) summary() string {
	used, marks := p.used(), "start"
	if p.atEnd {
		marks = "end"
	}
	var others []string
	for _, role := range []Role{URL, Method, Status, Process} {
		if key := used[role]; key != "" {
			others = append(others, fmt.Sprintf("the %s from %s", role, key))
		}
	}
	text := fmt.Sprintf("Read the duration from %s, in %s, %s. Read the time from %s, as the request's %s; %s.",
		used[Duration], unitNames[p.unit], p.unitBasis, used[Time], marks, strings.Join(others, "; "))
	if slices.ContainsFunc(p.keys(), func(key string) bool { return placeOf(key) != 0 }) {
		text += " " + p.numbering()
	}
	return text
}

func (p *plan) numbering() string {
	if p.url == requestKey {
		return "A number counts words from the request."
	}
	return "A number counts words from the start of the line."
}
