package reqlog

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Format is a kind of log.
type Format string

// Auto has Read work the format out.
const Auto Format = "auto"

const (
	nginx  Format = "nginx"
	morgan Format = "morgan"
	otlp   Format = "otlp"
)

// Formats lists what Read takes.
func Formats() []Format {
	formats := []Format{Auto, nginx, morgan, otlp}
	for _, d := range slices.Concat(lineDialects, tableDialects) {
		formats = append(formats, d.format)
	}
	slices.Sort(formats[1:])
	return slices.Compact(formats)
}

// A writer is the kind of program that wrote a log.
type writer uint8

const (
	unknownWriter writer = iota
	server               // the Node process itself
	proxy
	client
)

// A dialect is one way in which a format is written. A key may list several,
// like "a|b", of which the first that is there counts. Whatever a dialect does
// not name, or the log does not have, is looked for by its common names.
type dialect struct {
	format Format
	writer writer

	// A line is in the dialect if it has all the keys in only, and has the shape.
	only   string
	shape  *regexp.Regexp
	layout string // names its words: see placesIn

	start, end string // the time, under what it marks
	duration   string
	unit       time.Duration // of a bare duration, always
	usual      time.Duration // of a bare duration, unless its values rule that out

	url, method, status string
	process             string
	upstream            string // blank if the proxy answered the request itself
	received            string // when the proxy got the request, for one that its process never answered
	id                  string // pairs a request's two lines
	where               field  // a line is a request only if this field starts so

	setting string // how to have a missing time or duration logged
}

const (
	envoyLayout = "start_time request response_code _ _ _ duration _ _ _ _ _ upstream_host"
	istioLayout = "start_time request response_code _ _ _ _ _ _ duration _ _ _ _ _ upstream_host upstream_cluster"
	istioShape  = `\[\d{4}-\S+\] "[^"]*" \d+ \S+ \S+ \S+ "[^"]*" \d+ \d+ \d+ (\d+|-) "`

	winstonSetting = "Have winston log the time with format.timestamp(), and log each request's duration as durationMs."
	accessSetting  = "For morgan, put :date[iso] and :response-time ms in its format. For nginx, add $request_time $upstream_addr $msec to the end of its log_format."
)

// lineDialects are tried on a line in order, so the more particular come first.
var lineDialects = []*dialect{
	{
		format: "pino-http", writer: server, only: "req.url res responseTime",
		end: "time", duration: "responseTime", unit: time.Millisecond, url: "req.url",
		setting: "Do not set pino's timestamp option to false.",
	},
	{
		format: "fastify", writer: server, only: "reqId req.url|responseTime", id: "reqId",
		end: "time", duration: "responseTime", unit: time.Millisecond, url: "req.url", method: "req.method", status: "res.statusCode",
		setting: "Leave Fastify's disableRequestLogging off, and log at the level info.",
	},
	{
		format: "express-winston", writer: server, only: "meta.req meta.responseTime",
		duration: "meta.responseTime", unit: time.Millisecond, setting: winstonSetting,
	},
	{
		format: "ecs", only: "ecs.version|event.duration",
		start: "event.start", end: "@timestamp", duration: "event.duration", usual: time.Nanosecond,
		url: "url.path|url.original|url.full", status: "http.response.status_code",
		setting: "Log each request's event.duration, in nanoseconds.",
	},
	{
		format: "caddy", writer: proxy, only: "request.uri duration logger|resp_headers",
		end: "ts", duration: "duration", usual: time.Second, url: "request.uri", // duration_format can change the unit
	},
	{ // An application dates its entry as it writes it.
		format: "cloud-logging", writer: server, only: "httpRequest.requestUrl message|jsonPayload.message",
		end: "timestamp", duration: "httpRequest.latency", url: "httpRequest.requestUrl",
	},
	{ // Cloud Run and the load balancers date it by the request's arrival.
		format: "cloud-logging", writer: proxy, only: "httpRequest.requestUrl",
		start: "timestamp", duration: "httpRequest.latency", url: "httpRequest.requestUrl", process: "labels.instanceId",
	},
	{
		format: "vegeta", writer: client, only: "latency seq attack|bytes_in|body",
		start: "timestamp", duration: "latency", unit: time.Nanosecond, url: "url", status: "code",
	},
	{
		format: "k6", writer: client, only: "metric data.tags", where: field{"metric", "http_req_duration"},
		end: "data.time", duration: "data.value", unit: time.Millisecond,
		url: "data.tags.url|data.tags.name", method: "data.tags.method", status: "data.tags.status",
	},
	{
		format: "heroku", writer: proxy, only: "dyno service",
		duration: "service", usual: time.Millisecond, url: "path", process: "dyno", upstream: "service",
	},
	{
		format: "traefik", writer: proxy, only: "RequestPath Duration",
		start: "StartUTC|StartLocal", duration: "Duration", unit: time.Nanosecond, url: "RequestPath", status: "DownstreamStatus",
		process: "ServiceAddr|ServiceURL", upstream: "ServiceAddr|ServiceURL",
	},
	{
		format: "traefik", writer: proxy, shape: regexp.MustCompile(`\] ".*" \d+ ("[^"]*"|-) ("[^"]*"|-) \d+ms$`),
		layout: "StartUTC request DownstreamStatus _ _ _ _ _ ServiceURL Duration",
		start:  "StartUTC", duration: "Duration", status: "DownstreamStatus", process: "ServiceURL", upstream: "ServiceURL",
	},
	envoy(dialect{only: "duration upstream_host response_flags|response_code"}),
	envoy(dialect{layout: envoyLayout, shape: regexp.MustCompile(`\[\d{4}-\S+\] "[^"]*" \d+ (-|[A-Z][A-Za-z,]*) \d+ \d+ \d+ (\d+|-) "`)}),
	envoy(dialect{layout: istioLayout, shape: regexp.MustCompile(istioShape)}),
	{
		format: "kong", writer: proxy, only: "started_at latencies.request",
		start: "started_at", duration: "latencies.request", unit: time.Millisecond, url: "request.uri", upstream: "latencies.proxy",
	},
	{
		format: "api-gateway", writer: proxy, only: "responseLatency requestTime|requestTimeEpoch",
		start: "requestTimeEpoch|requestTime", duration: "responseLatency", unit: time.Millisecond, url: "path|resourcePath|routeKey",
	},
	{
		format: "alb", writer: proxy, shape: regexp.MustCompile(`\dZ \S+ \S+:\d+ \S+ ((-1|[\d.]+) ){3}\S+ \S+ \d+ \d+ "`),
		layout: "time _ _ target _ target_processing_time _ elb_status_code _ _ _ request _ _ _ _ _ _ _ _ request_creation_time",
		end:    "time", duration: "target_processing_time", unit: time.Second, status: "elb_status_code",
		process: "target", upstream: "target_processing_time", received: "request_creation_time",
	},
	{
		format: nginx, writer: proxy, only: "request_time upstream_addr|upstream_response_time|body_bytes_sent|time_local|time_iso8601|msec",
		duration: "request_time", usual: time.Second, setting: accessSetting,
	},
	{format: "bunyan", writer: server, only: "v hostname pid", usual: time.Millisecond},
	{format: "winston", writer: server, only: "level message", setting: winstonSetting},
	{ // With only the fields that matter, as jq may leave it.
		format: "vegeta", writer: client, only: "timestamp latency url",
		shape: regexp.MustCompile(`"latency":\d{6,}[,}].*"url":"https?://|"url":"https?://.*"latency":\d{6,}[,}]`),
		start: "timestamp", usual: time.Nanosecond,
	},
	{format: "json", shape: regexp.MustCompile(`\{\s*"`)},
	accessLog,
	{format: "logfmt", shape: regexp.MustCompile(`\w=`)},
}

// envoy adds what all of Envoy's dialects have in common.
func envoy(d dialect) *dialect {
	d.format, d.writer = "envoy", proxy
	d.start, d.duration, d.unit = "start_time", "duration", time.Millisecond
	d.process, d.upstream = "upstream_host", "upstream_host"
	return &d
}

// accessLog is any line of words around a request. Whether morgan or nginx wrote
// it shows only in its durations: see plan.nameAccessLog.
var accessLog = &dialect{format: "text", only: requestKey, setting: accessSetting}

// tableDialects are tried on a header in order.
var tableDialects = []*dialect{
	{
		format: "k6", writer: client, only: "metric_name metric_value", where: field{"metric_name", "http_req_duration"},
		end: "timestamp", duration: "metric_value", unit: time.Millisecond, url: "url|name",
	},
	{ // Its Latency is the time to the first byte.
		format: "jmeter", writer: client, only: "timestamp|time_stamp elapsed label",
		start: "timestamp|time_stamp", duration: "elapsed", unit: time.Millisecond, url: "url|label", method: "label",
	},
	{format: "csv", usual: time.Millisecond},
}

// admits reports whether the dialect can be the one that the user has asked for.
func (d *dialect) admits(asked Format) bool {
	return asked == Auto || asked == d.format || d == accessLog && (asked == nginx || asked == morgan)
}

func (d *dialect) matches(line string, r record) bool {
	has := func(key string) bool {
		_, ok := r.lookup(key)
		return ok
	}
	for keys := range strings.FieldsSeq(d.only) {
		if firstOf(keys, has) == "" {
			return false
		}
	}
	const searched = 16 << 10
	return d.shape == nil || d.shape.MatchString(line[:min(len(line), searched)])
}

// firstOf is the first of the keys in "a|b" that passes the test, or "".
func firstOf(keys string, test func(key string) bool) string {
	for key := range strings.SplitSeq(keys, "|") {
		if key != "" && test(key) {
			return key
		}
	}
	return ""
}
