package reqlog

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A madeUp is one request of a busy service.
type madeUp struct {
	id          int
	method, url string
	end         time.Time
	ms          float64
}

func (r madeUp) start() time.Time { return r.end.Add(-time.Duration(r.ms * 1e6)) }

func pinoLine(r madeUp) string {
	return fmt.Sprintf(`{"level":30,"time":%d,"pid":7731,"hostname":"api-1","req":{"id":%d,"method":%q,"url":%q,"headers":{"user-agent":"shop-client/1.4 (linux; x64)","host":"127.0.0.1:38411","connection":"keep-alive"},"remoteAddress":"127.0.0.1","remotePort":51634},"res":{"statusCode":200,"headers":{"content-type":"application/json"}},"responseTime":%.0f,"msg":"request completed"}`,
		r.end.UnixMilli(), r.id, r.method, r.url, r.ms)
}

// writers write a request as each format's sample has it. k6 has only the one row
// that counts, which is the most work for a line.
var writers = []struct {
	format string
	header string
	lines  int // for each request
	text   func(madeUp) string
}{
	{"pino-http", "", 1, pinoLine},
	{"fastify", "", 2, func(r madeUp) string {
		return fmt.Sprintf(`{"level":30,"time":%d,"pid":7756,"hostname":"api-1","reqId":"req-%x","req":{"method":%q,"url":%q,"host":"127.0.0.1:38411","remoteAddress":"127.0.0.1","remotePort":49440},"msg":"incoming request"}
{"level":30,"time":%d,"pid":7756,"hostname":"api-1","reqId":"req-%[2]x","res":{"statusCode":200},"responseTime":%[6]v,"msg":"request completed"}`,
			r.start().UnixMilli(), r.id, r.method, r.url, r.end.UnixMilli(), r.ms)
	}},
	{"nginx", "", 1, func(r madeUp) string {
		return fmt.Sprintf(`127.0.0.1 - - [%s] "%s %s HTTP/1.1" 200 21 "-" "Grafana k6/1.2.3" %.3f`, r.end.Format(commonLogTime), r.method, r.url, r.ms/1000)
	}},
	{"k6", "metric_name,timestamp,metric_value,check,error,error_code,expected_response,group,method,name,proto,scenario,service,status,subproto,tls_version,url,extra_tags,metadata\n", 1, func(r madeUp) string {
		return fmt.Sprintf("http_req_duration,%d,%f,,,,true,,%s,http://127.0.0.1:38413%s,HTTP/1.1,s,,200,,,http://127.0.0.1:38413%[4]s,,", r.end.Unix(), r.ms, r.method, r.url)
	}},
	{"vegeta", "", 1, func(r madeUp) string {
		return fmt.Sprintf(`{"attack":"","seq":%d,"code":200,"timestamp":%q,"latency":%.0f,"bytes_out":0,"bytes_in":11,"error":"","body":"eyJvayI6dHJ1ZX0=","method":%q,"url":"http://127.0.0.1:38411%s","headers":{"Connection":["keep-alive"],"Keep-Alive":["timeout=72"],"Content-Type":["application/json; charset=utf-8"],"Content-Length":["11"],"Date":["Fri, 25 Dec 2026 19:39:37 GMT"]}}`,
			r.id, r.start().Format(time.RFC3339Nano), r.ms*1e6, r.method, r.url)
	}},
	{"morgan", "", 1, func(r madeUp) string {
		return fmt.Sprintf("%s \x1b[0m%s %s \x1b[32m200\x1b[0m %.3f ms - 512\x1b[0m", r.end.Format(time.RFC3339Nano), r.method, r.url, r.ms)
	}},
	{"docker", "", 1, func(r madeUp) string {
		return fmt.Sprintf(`{"log":%q,"stream":"stdout","time":%q}`, pinoLine(r)+"\n", r.end.Format(time.RFC3339Nano))
	}},
	{"export", "@timestamp,@message\n", 1, func(r madeUp) string {
		return fmt.Sprintf(`%s,"%s"`, r.end.Format("2006-01-02 15:04:05.000"), strings.ReplaceAll(pinoLine(r), `"`, `""`))
	}},
	{"heroku", "", 1, func(r madeUp) string {
		return fmt.Sprintf(`%s heroku[router]: at=info method=%s path=%q host=app.example request_id=8601b555-6a83-4c12-8269-97c8e32cdb22 fwd="192.0.2.7" dyno=web.%d connect=0ms service=%.0fms status=200 bytes=512 protocol=https`,
			r.end.Format(time.RFC3339Nano), r.method, r.url, r.id%4, r.ms)
	}},
	{"alb", "", 1, func(r madeUp) string {
		return fmt.Sprintf(`https %s app/shop/50dc6c495c0c9188 192.0.2.7:50000 192.0.2.20:3000 0.000 %.3f 0.000 200 200 310 512 "%s https://app.example:443%s HTTP/1.1" "shop-client/1.4" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 arn:aws:elasticloadbalancing:eu-west-1:000000000000:targetgroup/shop/73e2d6bc24d8a067 "Root=1-58337281-1d84f3d73c47ec4e58577259" "app.example" "-" 0 %[1]s "forward" "-" "-" "192.0.2.20:3000" "200" "-" "-"`,
			r.end.Format(time.RFC3339Nano), r.ms/1000, r.method, r.url)
	}},
	{"otlp", "", 2, func(r madeUp) string { // a request and its query
		const line = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"%032x","spanId":"%016x","parentSpanId":%q,"kind":%d,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[{"key":%q,"value":{"stringValue":%q}}]}]}]}]}`
		start, end := r.start().UnixNano(), r.end.UnixNano()
		return fmt.Sprintf(line, r.id, 2, "0000000000000001", 3, start+3e5, end-5e5, "db.system", "postgresql") + "\n" + fmt.Sprintf(line, r.id, 1, "", 2, start, end, "url.path", r.url)
	}},
	{"csv", "time,route,duration_ms\n", 1, func(r madeUp) string {
		return fmt.Sprintf("%s,%s %s,%.2f", r.start().Format("2006-01-02 15:04:05.000"), r.method, r.url, r.ms)
	}},
}

// BenchmarkImport runs the whole command, since its peak memory is one of the
// figures in docs/performance.md. A million lines should take under 200 MB, no more
// CPU time than commit 91c8cc9 takes on pino-http, and at most 12 times as long as a
// tenth of them. Docker's wrapping is slower, because each line is parsed twice.
func BenchmarkImport(b *testing.B) {
	dir := b.TempDir()
	command, log := filepath.Join(dir, "tuneloop"), filepath.Join(dir, "log")
	if out, err := exec.Command("go", "build", "-o", command, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, w := range writers {
		for _, lines := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", w.format, lines), func(b *testing.B) {
				writeLog(b, log, w.header, lines/w.lines, w.text)
				var cpu time.Duration
				var peak int64
				for b.Loop() {
					run := exec.Command(command, "import", log, "--force", "--out", filepath.Join(dir, "s.toml"))
					if out, err := run.CombinedOutput(); err != nil {
						b.Fatalf("%v: %s", err, out)
					}
					cpu += run.ProcessState.UserTime() + run.ProcessState.SystemTime()
					peak = max(peak, run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				}
				b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
				b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
			})
		}
	}
}

func writeLog(b *testing.B, path, header string, requests int, text func(madeUp) string) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	_, _ = w.WriteString(header) // Flush reports any error
	random, end := rand.New(rand.NewPCG(1, 1)), time.Unix(1_800_000_000, 0).UTC()
	for id := range requests {
		r := madeUp{id: id, method: "GET", url: fmt.Sprintf("/shelf%d/%d?page=2", random.IntN(150), random.Int32()), ms: 5 + 20*random.ExpFloat64()}
		end = end.Add(time.Duration(5e6 * random.ExpFloat64()))
		if random.IntN(50) == 0 {
			r.method, r.url, r.ms, end = "POST", fmt.Sprintf("/reports/%x/render", random.Uint64()), 40, end.Add(40*time.Millisecond)
		}
		r.end = end
		_, _ = w.WriteString(text(r) + "\n")
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
}
