package reqlog

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// The common names of a request's parts, as from plainName, the likeliest first.
var (
	startNames = strings.Fields("start starttime startedat startat requeststart requeststarttime requesttimeepoch receivedat")
	timeNames  = strings.Fields("time timestamp ts at datetime msec timeiso8601 timelocal eventtime createdat realtimetimestamp t")
	endNames   = strings.Fields("end endtime endedat finishedat completedat")
	dateNames  = []string{"date"}

	durationNames = strings.Fields(`duration latency responsetime requesttime elapsed took elapsedtime timetaken
		requestduration responseduration executiontime processingtime totaltime responselatency restime reqtime dur rt`)
	// lastResortNames are durations only where their values are, and nothing else is.
	lastResortNames = strings.Fields("time ms upstreamresponsetime urt")

	urlNames      = strings.Fields("originalurl url requesturl requesturi uri urlpath path requestpath pathname target route endpoint request")
	columnNames   = strings.Fields("route path url uri endpoint request task name originalurl requesturl requesturi requestpath")
	methodNames   = strings.Fields("method httpmethod requestmethod verb")
	statusNames   = strings.Fields("status statuscode responsecode responsestatus httpstatus code")
	upstreamNames = strings.Fields("upstreamaddr upstreamaddress upstreamhost upstream ua")
	// upstreamTimeNames are blank, as upstreamNames are, when no upstream was asked.
	upstreamTimeNames = strings.Fields("upstreamresponsetime upstreamtime urt")
	processNames      = strings.Fields(`hostname hosthostname pid processpid pod podname kubernetespodname resourcelabelspodname
		instance instanceid labelsinstanceid dyno containerid workerid pmid processid logstream logstreamname`)
)

// usualUnits are those of the programs that gave these names their currency.
var usualUnits = map[string]time.Duration{
	"responsetime": time.Millisecond, "requesttime": time.Second, "rt": time.Second, "upstreamresponsetime": time.Second, "urt": time.Second,
}

// units are the words that may follow a number or a name.
var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second,
	"ms": time.Millisecond, "msec": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "micros": time.Microsecond, "microseconds": time.Microsecond,
	"ns": time.Nanosecond, "nanos": time.Nanosecond, "nanoseconds": time.Nanosecond,
}

// The objects that loggers put a request's fields in. Any other, such as headers
// or db, holds fields of something else.
var (
	loggerObjects  = strings.Fields("meta metadata data context ctx fields attributes properties extra payload jsonpayload message msg event")
	requestObjects = strings.Fields("req request res response http httprequest")
)

// squash keeps only letters and digits, in lower case.
func squash(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}

// plainName is a key without the given objects around it, its case or its
// punctuation: meta.res.statusCode and status_code are both statuscode.
func plainName(key string, objects ...[]string) string {
	for {
		first, rest, nested := strings.Cut(key, ".")
		if !nested || !slices.Contains(slices.Concat(objects...), squash(first)) {
			return squash(key)
		}
		key = rest
	}
}

// isCalled reports whether a key has the name, alone or before a unit.
func isCalled(key, name string) bool {
	suffix, ok := strings.CutPrefix(plainName(key, loggerObjects, requestObjects), name)
	return ok && (suffix == "" || suffix == "utc" || len(name) > 1 && units[strings.TrimPrefix(suffix, "in")] != 0)
}

// unitInName is the unit that a key ends in, like duration_ms or tookMs, or 0.
func unitInName(key string) time.Duration {
	name := squash(key)
	for _, stem := range slices.Concat(durationNames, startNames, endNames, timeNames) {
		if suffix, ok := strings.CutPrefix(name, stem); ok && len(stem) > 1 && units[suffix] != 0 {
			return units[suffix]
		}
	}
	key = strings.TrimRightFunc(key, func(r rune) bool { return !unicode.IsLetter(r) })
	lastWord := strings.LastIndexFunc(key, func(r rune) bool { return !unicode.IsLower(r) })
	return units[squash(key[max(lastWord, 0):])]
}
