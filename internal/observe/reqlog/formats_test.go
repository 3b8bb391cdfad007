package reqlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// The files in testdata/written are model-written. They hold the same 48 invented
// requests, whose starts span 4692 ms.
func TestWrittenLogs(t *testing.T) {
	var want map[string]struct {
		Requests int
		Mean     float64 `json:"mean_ms"`
	}
	if err := json.Unmarshal([]byte(sample(t, "written/expected.json")), &want); err != nil {
		t.Fatal(err)
	}
	for name, format := range map[string]Format{
		"aws-alb.log": "alb", "caddy.log": "caddy", "cloud-run.jsonl": "cloud-logging", "docker-json-file.log": "pino-http",
		"envoy.log": "envoy", "express-winston.log": "express-winston", "heroku-router.log": "heroku", "jmeter.jtl": "jmeter",
		"morgan-combined-bare.log": morgan, "morgan-combined-glued-ms.log": morgan, "morgan-combined-ms.log": morgan,
		"morgan-dev-timestamps.log": morgan, "traefik-clf.log": "traefik", "winston-flat-latency.log": "winston", "otlp-spans.jsonl": otlp,
	} {
		t.Run(name, func(t *testing.T) {
			log, m := load(t, sample(t, "written/"+name), Auto)
			slack := 1.0 // taking a start for an end would be 39 ms out
			if log.Timing != infer.Exact {
				slack = 1000
			}
			if log.Format != format || log.Skipped != 0 || len(m.Tasks) != len(want) || math.Abs(m.Span.Float()-4692) > slack {
				t.Fatalf("%s with %d lines skipped, over %v ms:\n%s", log.Format, log.Skipped, m.Span.Float(), m.Text())
			}
			for _, got := range m.Tasks {
				if w := want[got.Name]; got.Requests != w.Requests || math.Abs((got.CPU+got.Wait).Float()-w.Mean) > 0.5 {
					t.Errorf("got %+v, want %+v", got, w)
				}
			}
		})
	}
}

// These are the programs' own logs of one run of 48 requests, through Caddy, two
// Traefiks and nginx to an Express server with several loggers. GET /users/:id
// waits 20 ms and POST /reports/:id/render burns 40 ms. All but Caddy of the proxies
// also answered three requests themselves.
func TestRealLogsOfOneRun(t *testing.T) {
	for name, format := range map[string]Format{
		"bunyan": "bunyan", "caddy": "caddy", "ecs-morgan": morgan, "ecs-pino": "ecs", "express-winston": "express-winston",
		"morgan-combined": morgan, "morgan-iso": morgan, "morgan-printf": morgan, "morgan-web": "text", "morgan-winston": morgan,
		"nginx-json": nginx, "nginx-labels": nginx, "traefik": "traefik", "traefik-json": "traefik",
	} {
		t.Run(name, func(t *testing.T) {
			log, m := load(t, sample(t, "real/"+name+".log.gz"), Auto)
			if log.Format != format || log.Skipped != 0 || m.Requests != 48 || len(m.Tasks) != 3 || m.Processes != 1 {
				t.Fatalf("%s with %d lines skipped:\n%s", log.Format, log.Skipped, m.Text())
			}
			users, render := m.Tasks[1], m.Tasks[2]
			if seen := users.Fit.Observed.P50.Float(); users.Run != "io" || seen < 20 || seen > 32 {
				t.Errorf("got %+v, want a wait of 20 ms and the proxies' time", users)
			}
			if cpu := render.CPU.Float(); render.Run != "inline" || cpu < 40 || cpu > 52 {
				t.Errorf("got %+v, want 40 ms on the loop and the proxies' time", render)
			}
		})
	}
}

// In these logs from nginx, GET /report holds the loop for 60 ms.
func TestWhatAProxyAddsIsNotTheService(t *testing.T) {
	for name, want := range map[string]struct{ requests, processes, quick int }{
		"nginx-401": {546, 1, 6}, "nginx-static": {533, 1, 0}, "nginx-replicas": {1484, 4, 0},
	} {
		_, m := load(t, sample(t, "real/"+name+".log.gz"), Auto)
		report := m.Tasks[0]
		if m.Requests != want.requests || m.Processes != want.processes || len(m.Tasks) != 2 || m.Caveat != "" ||
			report.Quick != want.quick || report.Run != "inline" || math.Abs(report.CPU.Float()-60) > 2 {
			t.Errorf("%s: want %+v, and 60 ms on the loop:\n%s", name, want, m.Text())
		}
	}
}

func TestARefusalSaysWhatToLog(t *testing.T) {
	for name, want := range map[string][]string{
		"written/morgan-combined.log":         {"no duration", `+2="512"`, ":response-time ms", "$request_time"},
		"real/nginx-ratio.log.gz":             {"no duration", `+5="2.04"`, "$request_time"},
		"real/morgan-dev.log.gz":              {"no time", "line:  GET /health 200", ":date[iso]"},
		"real/express-winston-untimed.log.gz": {"no time", "meta.responseTime=", "format.timestamp()", "--field time=NAME"},
	} {
		_, err := Read(strings.NewReader(sample(t, name)), "log", Options{Format: Auto})
		refusal, _ := errors.AsType[Refusal](err)
		for _, part := range want {
			if said := fmt.Sprintln(err) + refusal.Details; !strings.Contains(said, part) {
				t.Errorf("%s: no %q in\n%s", name, part, said)
			}
		}
	}
}

func TestANumericTimeIsNotTakenForTheDuration(t *testing.T) {
	for _, at := range []string{"{epoch}", "{msec}"} {
		_, err := Read(strings.NewReader(lay(`{"time":`+at+`,"method":"GET","url":"{url}"}`)), "log", Options{Format: Auto})
		if err == nil || !strings.Contains(err.Error(), "there is no duration") {
			t.Errorf("%s: %v", at, err)
		}
	}
}

// lay writes three requests by a template. {start} and {end} are RFC 3339.
func lay(template string) string {
	var text strings.Builder
	for _, r := range []struct {
		url        string
		start, end int64
	}{{"/b", 350, 362}, {"/a/1", 100, 1600}, {"/b", 1700, 1712}} {
		start, end := time.UnixMilli(1_800_000_000_000+r.start).UTC(), time.UnixMilli(1_800_000_000_000+r.end).UTC()
		took := end.Sub(start)
		text.WriteString(strings.NewReplacer(
			"{url}", r.url, "{start}", start.Format(time.RFC3339Nano), "{end}", end.Format(time.RFC3339Nano),
			"{clf}", end.Format(commonLogTime), "{local}", end.Format("2006-01-02 15:04:05.000"), "{clock}", end.Format("15:04:05.000"),
			"{epoch}", fmt.Sprint(end.UnixMilli()), "{msec}", fmt.Sprintf("%.3f", float64(end.UnixMilli())/1000),
			"{s}", fmt.Sprintf("%.3f", took.Seconds()), "{ms}", fmt.Sprint(took.Milliseconds()), "{go}", took.String(),
			"{us}", fmt.Sprint(took.Microseconds()), "{ns}", fmt.Sprint(took.Nanoseconds()),
		).Replace(template) + "\n")
	}
	return text.String()
}

func TestOtherShapes(t *testing.T) {
	const (
		want    = "0,GET /a/:id,0,1500\n250,GET /b,0,12\n1600,GET /b,0,12\n"
		pino    = `{"time":{epoch},"req":{"method":"GET","url":"{url}"},"res":{},"responseTime":{ms}}`
		common  = `10.0.0.1 - - [{clf}] "GET {url} HTTP/1.1" 200 5 "-" "an "odd" agent 9.5" `
		istio   = `[{start}] "GET {url} HTTP/1.1" 200 - via_upstream - "-" 0 5 {ms} 1 "-" "curl" "id" "shop" "10.0.0.2:80" `
		cloud   = `{"httpRequest":{"requestMethod":"GET","requestUrl":"https://h{url}","latency":"{s}s"},"timestamp":"{start}"}`
		outside = `{"time":{epoch},"url":"https://bank/pay","duration":7}` + "\n"
	)
	for name, text := range map[string]string{
		"logfmt":               lay(`ts={end} level=info msg="request done" method=GET path={url} status=200 duration={go}`),
		"logfmt, named unit":   lay(`{local} INFO method=GET url="{url}" elapsed_us={us}`),
		"camel case":           lay(`{"@timestamp":"{end}","http":{"method":"GET","url":"{url}"},"durationMs":{ms},"db":{"duration":3}}`),
		"a named start":        lay(`{"startTime":"{start}","verb":"GET","uri":"{url}","tookInSeconds":{s}}`),
		"the same, twice":      lay(`{"time":{epoch},"method":"GET","url":"{url}","duration_ms":{ms},"duration_s":{s}}`),
		"time as a duration":   lay(`{"timestamp":{epoch},"method":"GET","url":"{url}","time":"{ms}ms"}`),
		"ECS":                  lay(`{"@timestamp":"{end}","event.duration":{ns},"url.path":"{url}","http":{"request.method":"GET"}}`),
		"Caddy, in ms":         lay(`{"ts":{msec},"logger":"http.log.access","request":{"method":"GET","uri":"{url}"},"duration":{ms}}`),
		"Caddy's console":      lay("{local}\tINFO\thttp.log.access\thandled request\t" + `{"request": {"method": "GET", "uri": "{url}"}, "duration": {s}, "resp_headers": {}}`),
		"k6's JSON":            lay(`{"metric":"http_req_waiting","data":{"time":"{end}","value":1,"tags":{"url":"http://h{url}"}}}` + "\n" + `{"metric":"http_req_duration","data":{"time":"{end}","value":{ms},"tags":{"method":"GET","url":"http://h{url}"}}}`),
		"an array":             "[\n  " + strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(lay(cloud)), "\n", ","), ",", ",\n  ") + "\n]\n",
		"a protobuf duration":  lay(`{"message":"x","timestamp":"{end}","httpRequest":{"requestMethod":"GET","requestUrl":"{url}","latency":{"nanos":{ns}}}}`),
		"jsonPayload":          lay(`{"timestamp":"{end}","jsonPayload":` + pino + `}`),
		"the CRI's prefix":     lay(`{end} stdout F ` + pino),
		"calls to others":      lay(outside + outside + pino),
		"koa-logger":           lay("{start}   <-- GET {url}\n{end}   --> GET {url} 200 {ms}ms 2b"),
		"Nest":                 lay(`[Nest] 7  - {local}     LOG [HTTP] GET {url} 200 - {ms}ms +3ms`),
		"pm2":                  lay(`0|shop  | {local}: GET {url} 200 {ms}.000 ms - 2`),
		"bars":                 lay(`{end} | 200 | {ms}ms | GET {url}`),
		"a clock":              lay(`[{clock}] GET {url} 200 ({ms} ms)`),
		"winston's simple":     lay(`info: GET {url} {"duration":{ms},"timestamp":"{end}"}`),
		"morgan in Docker":     lay(`{"log":"::1 - - [{clf}] \"GET {url} HTTP/1.1\" 200 5 {ms}.000 ms\n","stream":"stdout","time":"{end}"}`),
		"nginx, retrying":      lay(common + `{s} 10.0.0.3:80, 10.0.0.2:80 0.001, 0.002 {msec}`),
		"nginx, with names":    lay(`[{clf}] GET {url} HTTP/1.1 upstream_response_time {s} msec {msec} request_time {s}`),
		"tabs":                 lay("{end}\tGET\t{url}\t200\t{ms}ms"),
		"a method in brackets": lay(`[{end}] [GET] {url} - 200 [{ms}ms]`),
		"bars throughout":      lay(`{end} | 200 | {ms}ms | ::1 | GET | {url}`),
		"journald":             lay(`{"__REALTIME_TIMESTAMP":"{epoch}000","MESSAGE":"GET {url} 200 {ms} ms"}`),
		"Loki":                 lay(`{"labels":{"app":"shop"},"line":"GET {url} 200 {ms} ms","timestamp":"{end}"}`),
		"aws logs":             "{\n \"events\": [" + strings.TrimSuffix(lay(`{"timestamp":{epoch},"message":"GET {url} 200 {ms} ms"},`), ",\n") + `], "searchedLogStreams": []}`,
		"an export of text":    "@timestamp,@message\n" + lay(`{local},GET {url} 200 {ms} ms`),
		"an export of JSON":    "sep=,\nDate,Host,Message\n" + lay(`{end},a,"`+strings.ReplaceAll(pino, `"`, `""`)+`"`),
		"pino-pretty":          lay("[{clock}] INFO (7): request completed\n    req: {\n      \"method\": \"GET\",\n      \"url\": \"{url}\"\n    }\n    res: {}\n    \x1b[35mresponseTime\x1b[39m: {ms}"),
		"Kong":                 lay(`{"started_at":"{start}","request":{"method":"GET","uri":"{url}"},"latencies":{"kong":1,"proxy":9,"request":{ms}}}`),
		"API Gateway":          lay(`{"requestTimeEpoch":"{start}","httpMethod":"GET","path":"{url}","responseLatency":"{ms}"}`),
		"Istio":                lay(istio + "outbound|80||bank -\n" + istio + "outbound|80||db -\n" + istio + "inbound|80|| -"),
		"Envoy's JSON":         lay(`{"start_time":"{start}","method":"GET","path":"{url}","duration":{ms},"response_code":200,"upstream_host":"10.0.0.2:80"}`),
		"the classic ELB":      lay(`{end} shop 10.0.0.1:5 10.0.0.2:80 0.00004 {s} 0.00002 200 200 0 5 "GET http://h:80{url} HTTP/1.1" "curl" - -` + "\n" + `{end} shop 10.0.0.1:5 - -1 -1 -1 503 - 0 0 "GET http://h:80/ HTTP/1.1" "curl" - -`),
		"Heroku's errors":      lay(`{end} heroku[router]: at=info method=GET path="{url}" dyno=web.1 connect=1ms service={ms}ms status=200` + "\n" + `{end} heroku[router]: at=error code=H10 method=GET path="/" dyno= connect= service= status=503`),
		"Docker's parts":       lay(`{"log":"{\"pad\":\"` + strings.Repeat("x", dockerPart) + `","stream":"stdout","time":"{end}"}` + "\n" + `{"log":"\",\"method\":\"GET\",\"url\":\"{url}\",\"took_ms\":{ms}}\n","stream":"stdout","time":"{end}"}`),
		"spans in Docker":      fmt.Sprintf(strings.Repeat(`{"log":%q,"stream":"stdout"}`+"\n", 3), spanLine("1", "", 2, "GET /a/1", 100, 1600), spanLine("2", "", 2, "GET /b", 350, 362), spanLine("3", "", 2, "GET /b", 1700, 1712)),
		"a large body":         lay(`{"seq":1,"timestamp":"{start}","latency":{ns},"body":"` + strings.Repeat("QUFB", 1<<20) + `","method":"GET","url":"http://h{url}"}`),
	} {
		t.Run(name, func(t *testing.T) {
			if got := traceOf(t, text, Auto); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}

func TestProcessesAreToldApart(t *testing.T) {
	const request = `{"time":{epoch},"method":"GET","url":"{url}","duration_ms":{ms}`
	for _, template := range []string{
		`web-%d  | ` + request + `}`,
		`[pod/web-%d/app] ` + request + `}`,
		`%d|shop | {local}: GET {url} 200 {ms} ms`,
		`{end} app[web.%d]: GET {url} 200 {ms} ms`,
		`[{clock}] INFO (%d): GET {url} 200 {ms} ms`,
		`web-%d | {end} GET {url} 200 {ms} ms`,
		request + `,"pod":"web-%d"}`,
		`{end} heroku[router]: method=GET path={url} dyno=web.%d service={ms}ms`,
	} {
		if _, m := load(t, lay(fmt.Sprintf(template, 1))+lay(fmt.Sprintf(template, 2)), Auto); m.Processes != 2 || m.Requests != 6 {
			t.Errorf("%s gives %d requests to %d processes, want 6 to 2", template, m.Requests, m.Processes)
		}
	}
}

func TestStartsShowInTheOrderOfTheLines(t *testing.T) {
	var text strings.Builder
	for i := range int64(40) { // one ends every 100 ms
		took := 10 + i%2*300
		fmt.Fprintf(&text, `{"time":%d,"url":"/","duration_ms":%d}`+"\n", 1_800_000_000_000+100*i-took, took)
	}
	if log, _ := load(t, text.String(), Auto); !strings.Contains(log.Notes[0], "as the request's start") {
		t.Error(log.Notes[0])
	}
}

// These sizes are morgan's own, from Express under load.
func TestAWarmServerIsNotTakenForSeconds(t *testing.T) {
	const line = `127.0.0.1 - - [15/Jan/2027:08:00:00 +0000] "GET /a HTTP/1.1" 200 2 "-" "-" %.3f` + "\n"
	text := strings.Repeat(fmt.Sprintf(line+line+line, 0.037, 0.062, 0.071), 500)
	if _, err := Read(strings.NewReader(text), "log", Options{Format: Auto}); !strings.Contains(fmt.Sprint(err), "give --unit") {
		t.Errorf("got %v, want to be asked for the unit", err)
	}
}

func TestUnits(t *testing.T) {
	const (
		access = `10.0.0.1 - - [%s +0000] "GET /a HTTP/1.1" 200 5 "-" "curl" %s`
		asks   = "give --unit"
	)
	object := func(key string) string { return `{"time":"%s +0000","url":"/a","` + key + `":%s}` }
	for _, tc := range []struct {
		line, durations string
		options         Options
		want            string
	}{
		{access, "0.001 0.020 2.500", Options{}, "seconds"},
		{access, "0.120 0.450 0.900", Options{}, asks},
		{access, "0.030 0.450 0.900", Options{}, "seconds"},
		{access, "0.002" + strings.Repeat(" 0.250 1.400", 20), Options{}, "seconds"},
		{strings.Replace(access, "1.1", "2.0", 1), "0.120 0.450 0.900", Options{}, "seconds"},
		{strings.Replace(access, "200 5", "204 0", 1), "0.120 0.450 0.900", Options{}, "seconds"},
		{strings.Replace(access, `"curl"`, `"curl" "-"`, 1), "1.200 2.500 12.000", Options{}, "seconds"},
		{strings.Replace(access, `"curl"`, `"curl" "10.0.0.7, ::1"`, 1), "1.200 2.500 12.000", Options{}, "seconds"},
		{strings.Replace(access, `"curl"`, `"curl" -`, 1), "1.200 2.500 12.000", Options{}, asks},
		{"[%s +0000] GET /a 200 %s", "0.120 0.450 0.900", Options{}, asks},
		{"[%s +0000] GET /a 200 %s", "12ms 2s", Options{}, "milliseconds"},
		{access, "0.420 1.900 40.100", Options{}, asks},
		{access, "0.420 1.900 40.100", Options{Unit: time.Millisecond}, "milliseconds"},
		{access, "0.420 1.900 40.100", Options{Format: nginx}, "seconds"},
		{access, "0.420 1.900 40.100", Options{Format: morgan}, "milliseconds"},
		{access, "0.420ms 1.900ms", Options{Unit: time.Second, Format: nginx}, "milliseconds"},
		{access, "12.420 180.900 440.100", Options{}, "milliseconds"},
		{access, "512 1900 40100", Options{}, "no duration"},
		{access, "512 1900 40100", Options{Unit: time.Microsecond, Fields: map[Role]string{Duration: "+5"}}, "microseconds"},
		{"::ffff:" + access, "0.120 0.450 0.900", Options{}, "milliseconds"},
		{strings.Replace(access, " 5 ", " - ", 1), "0.120 0.450 0.900", Options{}, "milliseconds"},
		{strings.Replace(access, "+0000", "+0100", 1), "1.200 2.500 12.000", Options{}, "seconds"},
		{access + " 10.0.0.2:3000", "1.200 2.500 12.000", Options{}, "seconds"},
		{access + " %[2]s", "1.200 2.500 12.000", Options{}, "seconds"},
		{object("requestTime"), "0.4 1.8 22.5", Options{}, asks},
		{object("latency"), "2 18 400", Options{}, "milliseconds"},
		{object("latency"), "0.002 0.018 0.4", Options{}, "seconds"},
		{object("latency"), "0.4 1.8 22.5", Options{}, asks},
		{object("latency"), "2000 18000 40000", Options{}, asks},
		{object("responseTime"), "0.4 1.8 22.5", Options{}, "milliseconds"},
		{object("responseTime"), "0.002 0.018 0.4", Options{}, "seconds"},
		{object("responseTime"), "0.2 0.4 1.5", Options{}, asks},
		{object("latency_s"), "2 18 400", Options{Unit: time.Millisecond}, "seconds"},
		{"%s +0000,/a,%s", "0.5 21.5 40", Options{}, "milliseconds"},
		{"%s +0000,/a,%s", "0.002 0.021 0.04", Options{}, "seconds"},
		{"%s +0000,/a,%s", "0.2 0.4 1.5", Options{}, asks},
		{"%s +0000,/a,%s", "0.03 0.4 0.8", Options{}, asks},
		{"%s +0000,/a,%s", "0 21.5 40", Options{}, "milliseconds"},
		{"%s +0000,/a,%s", "150000 180000 200000", Options{}, asks},
	} {
		text, durations := "time,route,duration\n", strings.Fields(tc.durations)
		if !strings.HasPrefix(tc.line, "%s") {
			text = ""
		}
		for i := range 60 {
			text += fmt.Sprintf(tc.line+"\n", fmt.Sprintf("15/Jan/2027:08:%02d:00", i), durations[i%len(durations)])
		}
		if tc.options.Format == "" {
			tc.options.Format = Auto
		}
		switch log, err := Read(strings.NewReader(text), "log", tc.options); {
		case err != nil && (!strings.Contains(err.Error(), tc.want) || strings.HasSuffix(tc.want, "seconds")):
			t.Errorf("%+v: %v", tc, err)
		case err == nil && (log.Unit != tc.want || !strings.Contains(log.Notes[0], "in "+tc.want)):
			t.Errorf("%+v: %s", tc, log.Notes[0])
		}
	}
}
