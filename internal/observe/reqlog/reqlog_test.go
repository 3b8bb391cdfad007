package reqlog

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// The samples are real programs' output, from a server where GET /users/:id waits
// 20 ms and POST /reports/:id/render burns 40 ms on the loop.
var samples = map[string]struct {
	format  Format
	skipped int
	slack   float64 // in the span, in milliseconds
}{
	"pino-http.log": {"pino-http", 9, 1},
	"fastify.log":   {"fastify", 12, 2},
	"vegeta.jsonl":  {"vegeta", 0, 1},
	"nginx.log":     {nginx, 0, 1000},
	"k6.csv.gz":     {"k6", 1452, 1000},
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// plainSample is a sample without its compression.
func plainSample(t testing.TB, name string) string {
	t.Helper()
	r, err := decompress(strings.NewReader(sample(t, name)))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, text string, format Format) (*Log, *infer.Model) {
	t.Helper()
	log, err := Read(strings.NewReader(text), "log", Options{Format: format})
	if err != nil {
		t.Fatal(err)
	}
	m, err := log.Model(infer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return log, m
}

// traceOf is the rows of the trace that a log becomes.
func traceOf(t *testing.T, text string, format Format) string {
	t.Helper()
	_, m := load(t, text, format)
	path := filepath.Join(t.TempDir(), "s.toml")
	if err := m.Save(path, false); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(infer.TracePath(path))
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(string(data), "\n")
	return rows
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // a buffer takes everything
	_ = w.Close()
	return packed.String()
}

func TestSamples(t *testing.T) {
	expected, err := csv.NewReader(strings.NewReader(sample(t, "expected.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			log, m := load(t, sample(t, name), Auto)
			rows := slices.DeleteFunc(slices.Clone(expected), func(row []string) bool { return row[0] != name })
			if log.Format != want.format || log.Skipped != want.skipped || len(m.Tasks) != len(rows) {
				t.Fatalf("%s with %d lines skipped, want %+v and %d routes:\n%s", log.Format, log.Skipped, want, len(rows), m.Text())
			}
			for i, row := range rows {
				median, _ := strconv.ParseFloat(row[3], 64)
				span, _ := strconv.ParseFloat(row[4], 64)
				got := m.Tasks[i]
				if got.Name != row[1] || strconv.Itoa(got.Requests) != row[2] || math.Abs(got.Fit.Observed.P50.Float()-median) > 0.6 || math.Abs(m.Span.Float()-span) > want.slack {
					t.Errorf("got %s, %d requests, median %v, span %v; want %v", got.Name, got.Requests, got.Fit.Observed.P50, m.Span.Float(), row)
				}
			}
			if users := m.Tasks[2]; users.Run != "io" || users.CPU != 0 || math.Abs(users.Wait.Float()-20) > 3 {
				t.Errorf("got %+v, want a wait of 20 ms", users)
			}
			if render := m.Tasks[3]; render.Run != "inline" || render.Wait != 0 || math.Abs(render.CPU.Float()-40) > 3 {
				t.Errorf("got %+v, want 40 ms on the loop", render)
			}
			if seen, model := m.Fit.Observed.P99.Float(), m.Fit.Model.P99.Float(); math.Abs(model/seen-1) > 0.1 {
				t.Errorf("the model's p99 is %v ms, want %v", model, seen)
			}
		})
	}
}

func TestSamplesAsPeopleSaveThem(t *testing.T) {
	testenv.Slow(t)
	for name, kind := range samples {
		text := plainSample(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		want := traceOf(t, text, kind.format)
		for change, saved := range map[string]string{
			"gzip":            gzipped(text),
			"joined gzips":    gzipped(text[:1000]) + gzipped(text[1000:]),
			"BOM":             "\ufeff" + text,
			"UTF-16":          utf16,
			"bare CR":         strings.ReplaceAll(text, "\n", "\r"),
			"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
			"empty lines":     strings.ReplaceAll(text, "\n", "\n\n"),
			"a title":         "Friday's traffic\n\n" + text,
			"no last newline": strings.TrimSpace(text),
		} {
			if traceOf(t, saved, Auto) != want {
				t.Errorf("%s with %s gives another trace", name, change)
			}
		}
	}
}

func TestEveryFormatGivesTheStart(t *testing.T) {
	const want = "0,GET /a/:id,0,1500.5\n250,GET /b,0,12.25\n"
	for name, text := range map[string]string{
		"pino-http": `{"time":1800000000362.25,"req":{"method":"GET","url":"/b"},"res":{},"responseTime":12.25}
			{"time":1800000000400,"req":{"method":"GET","url":"/a/1"},"msg":"the application's own"}
			[api] {"time":"2027-01-15T08:00:01.6005Z","req":{"method":"get ","url":"/a/1"},"res":{},"responseTime":"1500.5"}
			{"time":1800000002000,"req":{"method":"GET","url":"/cut"},"res":{},"responseTime":1`,
		"fastify": `{"time":1800000000000,"pid":1,"reqId":"req-0","res":{},"responseTime":9}
			{"time":1800000000100,"pid":1,"reqId":"req-1","req":{"method":"GET","url":"/a/1"}}
			{"time":1800000000350,"pid":1,"reqId":"req-3","req":{"method":"GET","url":"/b"}}
			{"time":1800000001600.5,"pid":1,"reqId":"req-1","res":{},"responseTime":1500.5}
			{"time":1800000000362.25,"pid":1,"reqId":"req-3","res":{},"responseTime":12.25}
			{"time":1800000002000,"pid":1,"reqId":"req-2","req":{"method":"GET","url":"/cut"}}`,
		"vegeta": `{"timestamp":"2027-01-15T09:00:00.35+01:00","latency":12250000,"method":"GET","url":"http://h/b"}
			{"timestamp":"2027-01-15T08:00:00.1Z","latency":1500500000,"method":"GET","url":"http://h/a/1"}`,
		"k6 in milliseconds": "metric_name,timestamp,metric_value,method,url\nhttp_req_duration,1800000000362.25,12.25,GET,http://h/b\nvus,1800000001000,1,,\nhttp_req_duration,1800000001600.5,1500.5,GET,http://h/a/1",
		"JMeter, retitled":   "Time Stamp,Elapsed,Label,Latency\n1800000000100,1500.5,GET /a/1,1\n1800000000350,12.25,GET /b,1\n",
		"offsets":            "at_ms,route,duration_ms\n100,GET /a/1,1500.5\n350,GET /b,12.25\n",
		"ends":               "end_s,method,path,latency_us\n1.6005,get,/a/1,1500500\n0.36225,GET,/b,12250\n",
		"exponents":          "at_ms,route,duration_ms\n1.0E+02,GET /a/1,1.5005E+03\n3.5E+02,GET /b,12.25\n",
		"units in cells":     "time\troute\tduration\n0.1 s\tGET /a/1\t1.5005 s\n350 ms\tGET /b HTTP/1.1\t12.25ms\n",
		"day first":          "time,route,duration_ms\n12/01/2027 23:59:59.9,GET /a/1,1500.5\n13/01/2027 00:00:00.15,GET /b,12.25\n",
		"month first":        "date,time,route,duration_ms\n1/12/2027,11:59:59.9 PM,GET /a/1,1500.5\n1/13/2027,12:00:00.15 AM,GET /b,12.25\n",
		"either, in one day": "time,route,duration_ms\n1/2/27 8:00:00.1,GET /a/1,1500.5\n1/2/27 8:00:00.35,GET /b,12.25\n",
		"a spreadsheet":      "Requests\n\nDuration (s);Route;Date;Time\n1,5005;GET /a/1;15.1.2027;08:00:00,1\n;;;\n0,01225;GET /b;15.1.2027;08:00:00,35\n1,51275;Total;;\n",
	} {
		if got := traceOf(t, text, Auto); got != want {
			t.Errorf("%s gives\n%swant\n%s", name, got, want)
		}
	}
}

func TestWholeSecondsAreKnownHoweverTheyAreWritten(t *testing.T) {
	for stamp, want := range map[string]infer.Timing{
		"1800000000": infer.StartSecond, "1800000000000": infer.StartSecond, "2027-01-15 08:00:00": infer.StartSecond,
		"1800000000.5": infer.Exact, "1800000000001": infer.Exact, "0 ms": infer.Exact,
	} {
		if log, _ := load(t, "time,route,duration_ms\n"+stamp+",a,1", Auto); log.Timing != want {
			t.Errorf("%s has timing %d, want %d", stamp, log.Timing, want)
		}
	}
}

const combined = `::1 - - [25/Dec/2026:19:59:45 +0000] "GET /a HTTP/2.0" 200 21 "-" "agent 9.5 \x22"`

func TestNginxRequestTime(t *testing.T) {
	for _, tail := range []string{` 0.250`, ` "10.0.0.1" 0.250`, ` "0.250"`, ` rt=0.250 urt=0.100`, ` 0.250 -`, ` 0.250 0.100 3.52`, ` "3.52" 0.100 0.250`, ` 0.25`, ` 1800000000.5 0.250`, ` 1.3 request_time="0.250"`} {
		if got := traceOf(t, combined+tail, Auto); got != "0,GET /a,0,250\n" {
			t.Errorf("%s gives %s", tail, got)
		}
	}
}

func TestFastifyCountsRequestsInEachProcess(t *testing.T) {
	const text = `{"time":1800000000100,"pid":1,"reqId":"req-1","req":{"url":"/a"}}
		{"time":1800000000110,"pid":2,"reqId":"req-1","req":{"url":"/b"}}
		{"time":1800000000150,"pid":1,"reqId":"req-1","res":{},"responseTime":50}
		{"time":1800000000170,"pid":2,"reqId":"req-1","res":{},"responseTime":60}`
	if got, want := traceOf(t, text, Auto), "0,/a,0,50\n10,/b,0,60\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFastifyForgetsRequestsThatNeverEnd(t *testing.T) {
	var j joiner
	const n = 2*generation + 1
	for i := range n {
		j.join(entry{route: "/", dated: true, id: strconv.Itoa(i)})
	}
	if held := len(j.recent) + len(j.older); held > 2*generation || j.unmatched() != n {
		t.Errorf("%d are held and %d unmatched, of %d", held, j.unmatched(), n)
	}
}

func TestALongLogKeepsItsOrderAndItsLineNumbers(t *testing.T) {
	testenv.Slow(t)
	const n = 3*batchLines + 7
	var text strings.Builder
	for i := range n { // an ID is used again, so only the order pairs the halves
		fmt.Fprintf(&text, `{"time":%d,"reqId":1,"req":{"url":"/"}}`+"\n\n"+`{"time":%[1]d,"reqId":1,"res":{},"responseTime":0}`+"\n", 1800000000000+1000*int64(i))
	}
	if log, err := Read(strings.NewReader(text.String()), "log", Options{Format: Auto}); err != nil || log.Len() != n || log.Skipped != 0 {
		t.Fatalf("not %d requests: %v", n, err)
	}
	_, err := Read(strings.NewReader(text.String()+strings.Repeat("x", maxLine+1)), "log", Options{Format: Auto})
	if want := fmt.Sprintf("log:%d: %v", 3*n+1, errLineTooLong); fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestRefusals(t *testing.T) {
	const header = "time,route,duration_ms\n"
	packed := gzipped(sample(t, "nginx.log"))
	for _, tc := range []struct {
		text   string
		format Format
		want   string
	}{
		{"", Auto, "log: no requests, since there is nothing in it"},
		{"\x00\x01\x02", Auto, "log:1: no requests, since there is no time, duration or url"},
		{header, Auto, `log:1: no requests with a time in "time", a duration in "duration_ms" and a URL in "route"`},
		{combined + " 0.1", "fastify", "log:1: no requests in the format fastify"},
		{combined, Auto, "log:1: no requests, since there is no duration"},
		{"[\n {\"time\": 1},\n {oops}]", Auto, "log: the JSON is broken after byte 15: invalid character 'o' looking for beginning of object key string"},
		{packed[:len(packed)/2], Auto, "log: the compressed data is cut short; pipe it through zcat to import what is there"},
		{"time,route,duration,latency\n1800000000,a,5,3", Auto, `log:1: the duration could be "duration" or "latency"; choose one, as in --field duration=duration`},
		{`{"time":1800000000,"url":"/a","$duration":5,"latency":3}`, Auto, `log:1: the duration could be "$duration" or "latency"; choose one, as in --field duration='$duration'`},
		{"time,route,route,duration", Auto, "log:1: route: two columns have this name; keep one"},
		{header + "1800000000,a,-1", Auto, `log:2: duration_ms: "-1" is not allowed; use a number from 0 up`},
		{header + "1800000000,a,NaN", Auto, `log:2: duration_ms: "NaN" is not allowed; use a number from 0 up`},
		{header + "12,a,1", Auto, `log:2: time: "12" has no unit and is not a time since 1970; call the column time_ms or time_s, or save dates like 2026-01-31 09:30:00.250`},
		{header + "01/02/2027 08:00,a,1", Auto, `log:2: time: "01/02/2027 08:00" is not allowed; put the year first and give the seconds, like 2026-01-31 09:30:00.250`},
		{header + "01/02/2027 23:59:59,a,1\n02/02/2027 00:00:00,a,1", Auto, `log:3: time: "02/02/2027 00:00:00" could have the day or the month first; put the year first, like 2026-01-31 09:30:00.250`},
		{header + "13/01/2027 08:00:00,a,1\n01/13/2027 08:00:00,a,1", Auto, `log:3: time: "01/13/2027 08:00:00" is not written like the dates above it; use one form throughout`},
		{header + "01/02/2027 08:00:00,a,1\n2027-02-01 08:00:00,a,1", Auto, `log:3: time: "2027-02-01 08:00:00" is not written like the dates above it; use one form throughout`},
		{header + "2027-02-01 08:00:00,a,1\n01/02/2027 08:00:00,a,1", Auto, `log:3: time: "01/02/2027 08:00:00" is not allowed; put the year first and give the seconds, like 2026-01-31 09:30:00.250`},
		{"Monday\nTime,URL,Status\n1800000000,/a,200", Auto, "log:2: no requests, since there is no duration"},
		{header + "1.79823E+12,a,1", Auto, "log:2: time: 1.79823E+12 has lost its last digits; save the column as a plain number"},
		{header + "1800000000,a,1\n1900000000,a,1", Auto, "log:3: the requests span more than 31 days, which is the most that a trace can; use a shorter stretch"},
	} {
		if _, err := Read(strings.NewReader(tc.text), "log", Options{Format: tc.format}); fmt.Sprint(err) != tc.want {
			t.Errorf("%.60q:\n got %v\nwant %s", tc.text, err, tc.want)
		}
	}
}

func TestTimesWithNoDateCrossMidnight(t *testing.T) {
	const rows = "time,route,duration_ms\n%s23:59:59.5,/a,5\n%s00:00:01.5,/a,5\n%[1]s23:59:58.5,/a,5\n%[2]s00:20:00.5,/a,5\n"
	undated := fmt.Sprintf(rows, "", "")
	dated := fmt.Sprintf(rows, "2026-01-30 ", "2026-01-31 ")
	if got, want := traceOf(t, undated, Auto), traceOf(t, dated, Auto); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
