package reqlog

import (
	"cmp"
	"hash/maphash"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// A spanKind is what a span is to an import.
type spanKind uint8

const (
	innerSpan  spanKind = iota // only links others
	serverSpan                 // a request
	callSpan
	slotSpan // a wait for a pool's connection
)

// A span is what is kept of one of OpenTelemetry's. It holds no part of its line.
type span struct {
	id, parent uint64 // hashes, of the trace's ID too
	start, end int64  // in nanoseconds since 1970
	from       *origin
	name       string // a request's route, or a call's target
	address    string // of that target
	call       string // a call's own name
	status     int16
	kind       spanKind
	isPattern  bool // the route is its framework's
}

// An origin is the process that spans came from.
type origin struct{ service, language, process string }

func hasSpans(l line) bool {
	return strings.Contains(l.text[:min(len(l.text), 1024)], `"resourceSpans`)
}

// appendSpans reads a line of OTLP JSON.
func appendSpans(spans []span, text string) []span {
	if strings.HasPrefix(text, dockerStart) {
		text = strings.TrimSpace((&scanner{wanted: []string{"log"}}).scan(text).get("log"))
	}
	text = text[max(0, strings.IndexByte(text, '{')):]
	if !strings.HasSuffix(text, "}") {
		return spans // cut short
	}
	j := &jsonReader{text}
	for range j.each("resourceSpans") {
		from := new(origin)
		for name := range j.members {
			switch name {
			case "resource":
				from.read(j)
			case "scopeSpans":
				for range j.elements {
					for range j.each("spans") {
						spans = appendSpan(spans, j, from)
					}
				}
			}
		}
	}
	return spans
}

func readAttribute(j *jsonReader) (key, value string) {
	for name := range j.members {
		switch name {
		case "key":
			key = j.value()
		case "value":
			for range j.members { // one, named for its type
				value = j.value()
			}
		}
	}
	return key, value
}

func (o *origin) read(j *jsonReader) {
	for range j.each("attributes") {
		switch key, value := readAttribute(j); key {
		case "service.name":
			o.service = strings.Clone(value)
		case "telemetry.sdk.language":
			o.language = strings.Clone(value)
		case "service.instance.id", "k8s.pod.name", "container.id", "host.name", "faas.instance", "process.pid":
			o.process += " " + value
		}
	}
}

// attributes are those of a span that say what it was.
type attributes struct {
	method, route, path, status           string
	system, database, host, port, address string
	operation, table, statement           string
}

// set knows the stable semantic conventions, and those before them.
func (a *attributes) set(key, value string) {
	switch key {
	case "http.request.method", "http.method":
		a.method = value
	case "http.route":
		a.route = value
	case "url.path", "http.target":
		a.path = value
	case "url.full", "http.url":
		a.path, a.address = value, value
	case "http.response.status_code", "http.status_code":
		a.status = value
	case "db.system.name", "db.system":
		a.system = value
	case "db.operation.name", "db.operation":
		a.operation = value
	case "db.collection.name", "db.sql.table", "db.mongodb.collection":
		a.table = value
	case "db.query.text", "db.statement":
		a.statement = value
	case "db.namespace", "db.name":
		a.database = "/" + value
	case "server.address", "net.peer.name":
		a.host = value
	case "server.port", "net.peer.port":
		a.port = value
	case "peer.service", "rpc.service":
		a.address = value
	}
}

var spanKinds = map[string]spanKind{"2": serverSpan, "SPAN_KIND_SERVER": serverSpan, "3": callSpan, "SPAN_KIND_CLIENT": callSpan}

func appendSpan(spans []span, j *jsonReader, from *origin) []span {
	var trace, id, parent, name string
	var a attributes
	s := span{from: from}
	for member := range j.members {
		switch member {
		case "traceId":
			trace = j.value()
		case "spanId":
			id = j.value()
		case "parentSpanId":
			parent = j.value()
		case "name":
			name = j.value()
		case "kind":
			s.kind = spanKinds[strings.TrimSuffix(j.value(), ".0")]
		case "startTimeUnixNano":
			s.start = nanoseconds(j.value())
		case "endTimeUnixNano":
			s.end = nanoseconds(j.value())
		case "attributes":
			for range j.elements {
				a.set(readAttribute(j))
			}
		}
	}
	if s.start <= 0 || s.end < s.start {
		return spans
	}
	if id != "" {
		s.id = maphash.Comparable(seed, [2]string{trace, id})
	}
	if parent != "" {
		s.parent = maphash.Comparable(seed, [2]string{trace, parent})
	}
	switch s.kind {
	case serverSpan:
		s.describeRequest(name, &a)
	case callSpan, slotSpan:
		s.describeCall(name, &a)
	case innerSpan:
	}
	return append(spans, s)
}

// nanoseconds also reads a count that has been through a float, as jq leaves it.
// It is 0 for anything else.
func nanoseconds(text string) int64 {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if d, ok := parseDuration(text, time.Nanosecond); ok {
		return int64(d)
	}
	return 0
}

func (s *span) describeRequest(name string, a *attributes) {
	s.status = int16(statusOf(a.status))
	if strings.Contains(a.route, "*") && a.path != "" { // a catch-all says less than the path
		a.route = ""
	}
	if word, _, _ := strings.Cut(strings.TrimSpace(name), " "); a.method == "" && isMethod(word) {
		a.method = word
	}
	switch {
	case a.route != "":
		s.name, s.isPattern = routes.OfPattern(a.method, a.route), true
	case a.path != "":
		s.name = routes.OfURL(a.method, a.path)
	case strings.Contains(name, "/"):
		s.name = routes.OfURL(a.method, strings.TrimPrefix(name, a.method))
	default:
		s.name = strings.Clone(cmp.Or(name, "unnamed"))
	}
}

func (s *span) describeCall(name string, a *attributes) {
	if a.host == "" && a.address != "" {
		a.host = a.address
		if u, err := url.Parse(a.address); err == nil && u.Host != "" {
			a.host, a.port = u.Hostname(), u.Port()
		}
	}
	s.name = strings.Clone(cmp.Or(a.system, a.host, "unknown"))
	s.address = strings.Clone(cmp.Or(strings.TrimSuffix(a.host+":"+a.port, ":")+a.database, "no address"))
	s.call = unique.Make(a.callName()).Value()
	if name == "pg-pool.connect" {
		s.kind = slotSpan
	}
}

// statementStart finds a statement's verb and its table, before any literal or comment.
var statementStart = regexp.MustCompile(`(?i)^\s*([a-z]{2,12})\b(?:(?:(?:[^'"()$#/-]|"\w+"|\([^'()]*\))*?\b(?:from|into))?\s+(?:["\x60]?\w+["\x60]?\.)?["\x60]?([a-z_]\w*))?`)

// callName is an operation and its target, and never a value.
func (a *attributes) callName() string {
	if a.system == "" {
		return routes.TaskName(a.method + " " + strings.TrimSuffix(a.host+":"+a.port, ":"))
	}
	operation, table := a.operation, a.table
	if start := statementStart.FindStringSubmatch(a.statement); start != nil && (operation == "" || table == "") {
		verb, head := strings.ToUpper(start[1]), strings.ToUpper(start[0])
		operation = cmp.Or(operation, verb)
		hasTable := verb == "UPDATE" || strings.Contains(head, "FROM") || strings.Contains(head, "INTO")
		if hasTable && slices.Contains([]string{"SELECT", "INSERT", "UPDATE", "DELETE"}, verb) {
			table = cmp.Or(table, start[2])
		}
	}
	if a.system == "redis" {
		return routes.TaskName("redis " + strings.ToUpper(operation))
	}
	return routes.TaskName(cmp.Or(operation, a.system) + " " + table)
}

func (s *span) took() time.Duration { return time.Duration(s.end - s.start) }
