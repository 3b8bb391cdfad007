package reqlog

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// The spans are from OpenTelemetry's Node SDK around examples/shop, with its two
// connections, under node load.js 50 8. The collector's JSON encoder wrote them.
func TestSpansOfTheExample(t *testing.T) {
	log, m := load(t, sample(t, "real/spans-shop.jsonl.gz"), Auto)
	if log.Format != otlp || m.Requests != 395 || len(m.Resources) != 1 {
		t.Fatal(m.Text())
	}
	if db := m.Resources[0]; db.Name != "postgresql" || db.Size != 2 || !db.Full || !strings.Contains(m.Text(), "is unknown") {
		t.Errorf("got %+v, want a full pool of 2", db)
	}
	// A product's three queries, one and then two at once, round to 2x2.
	const want = "map[GET /customers/:id/orders:postgresql 1x1;  GET /products/:id:postgresql 2x2;  GET /report:postgresql 1x1;  POST /login:postgresql 1x1;  POST /orders:postgresql 4x1; ]"
	if got := callsOf(m); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, task := range m.Tasks {
		holdsLoop := slices.ContainsFunc(task.Stages, func(s infer.Stage) bool { return s.CPU.Float() > 50 })
		if want := task.Name == "GET /report" || task.Name == "POST /login"; holdsLoop != want {
			t.Errorf("%s holds the loop: %v, want %v", task.Name, holdsLoop, want)
		}
		if seen, model := task.Fit.Observed.P99.Float(), task.Fit.Model.P99.Float(); math.Abs(model/seen-1) > 0.2 {
			t.Errorf("%s: the model's p99 is %v ms, want %v", task.Name, model, seen)
		}
	}
}

// The spans are from the same SDK around a service with ten connections, and with
// what the example lacks. /users/:name makes a query, /orders four in a row, /page
// three at once and then burns 30 ms, /pay one and then a fetch, and /slow waits
// 50 ms for a timer.
func TestSpansOfFetchesAndTimers(t *testing.T) {
	log, m := load(t, sample(t, "real/spans-pool-10.jsonl.gz"), Auto)
	if log.Format != otlp || m.Requests != 150 || len(m.Resources) != 2 {
		t.Fatal(m.Text())
	}
	if db := m.Resources[0]; db.Name != "postgresql" || db.Size != 10 || db.Full {
		t.Errorf("got %+v, want a pool of 10 with room", db)
	}
	const want = "map[GET /orders:postgresql 4x1;  GET /page:postgresql 1x3;  GET /users/:name:postgresql 1x1;  POST /pay:postgresql 1x1; host_127_0_0_1 1x1; ]"
	if got := callsOf(m); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	page, slow := m.Tasks[2], m.Tasks[3]
	if render := page.Stages[len(page.Stages)-1]; page.Basis != infer.Inferred || render.Run != "inline" || math.Abs(render.CPU.Float()-30) > 4 {
		t.Errorf("got %+v, want it to end with 30 ms on the loop", page)
	}
	if slow.Run != "io" || math.Abs(slow.Wait.Float()-50) > 4 {
		t.Errorf("got %+v, want a wait of 50 ms", slow)
	}
	if seen, model := m.Fit.Observed.P99.Float(), m.Fit.Model.P99.Float(); math.Abs(model/seen-1) > 0.15 {
		t.Errorf("the model's p99 is %v ms, want %v", model, seen)
	}
}

// callsOf lists each task's calls to resources, as "in a row x at once".
func callsOf(m *infer.Model) string {
	calls := map[string]string{}
	for _, task := range m.Tasks {
		for _, s := range task.Stages {
			if s.Use != "" {
				calls[task.Name] += fmt.Sprintf("%s %dx%d; ", s.Use, s.Repeat, s.Parallel)
			}
		}
	}
	return fmt.Sprint(calls)
}

// spanLine is a line with one span of the service shop, in milliseconds. Its name
// is also its route, or its database.
func spanLine(id, parent string, kind int, name string, from, to int) string {
	key := "db.system"
	if kind == 2 {
		key = "url.path"
	}
	const epoch = int64(1_800_000_000_000)
	return fmt.Sprintf(`{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[`+
		`{"traceId":"t","spanId":%q,"parentSpanId":%q,"name":%q,"kind":%d,"startTimeUnixNano":"%d000000","endTimeUnixNano":"%d000000","attributes":[{"key":%q,"value":{"stringValue":%q}}]}]}]}]}`+"\n",
		id, parent, name, kind, epoch+int64(from), epoch+int64(to), key, strings.TrimPrefix(name, "GET "))
}

func TestSpansBecomeCalls(t *testing.T) {
	request := spanLine("r", "", 2, "/a", 0, 100)
	for name, tc := range map[string]struct {
		spans []string
		want  string
	}{
		"in a row":       {[]string{spanLine("1", "r", 3, "db", 5, 20), spanLine("2", "r", 3, "db", 30, 90)}, "before=5 db=0/15 between=10 db=0/60 after=10"},
		"at once":        {[]string{spanLine("1", "r", 3, "db", 0, 20), spanLine("2", "r", 3, "redis", 0, 90)}, "db=0/20&redis=0/90 after=10"},
		"a chain beside": {[]string{spanLine("1", "r", 3, "db", 0, 20), spanLine("2", "r", 3, "db", 20, 50), spanLine("3", "r", 3, "redis", 0, 100)}, "db=0/20&redis=0/100&db=0/30@2"},
		"in a handler":   {[]string{spanLine("h", "r", 1, "handler", 0, 100), spanLine("1", "h", 3, "db", 0, 100)}, "db=0/100"},
		"in a framework": {[]string{spanLine("h", "r", 2, "/inner", 0, 100), spanLine("1", "h", 3, "db", 0, 100)}, "db=0/100"},
		"in a call":      {[]string{spanLine("1", "r", 3, "db", 0, 100), spanLine("2", "1", 3, "socket", 10, 90)}, "db=0/100"},
		"not awaited":    {[]string{spanLine("1", "r", 3, "db", 0, 90), spanLine("2", "r", 3, "mail", 95, 400)}, "db=0/90 after=10"},
		"another's":      {[]string{spanLine("1", "r", 3, "db", 0, 100), spanLine("2", "gone", 3, "redis", 0, 50)}, "db=0/100"},
		"in a circle":    {[]string{spanLine("1", "r", 3, "db", 0, 100), spanLine("x", "y", 1, "x", 0, 5), spanLine("y", "x", 1, "y", 0, 5)}, "db=0/100"},
	} {
		for _, text := range []string{request + strings.Join(tc.spans, ""), strings.Join(tc.spans, "") + request} {
			if got := traceOf(t, text, Auto); got != "0,/a,,,"+tc.want+"\n" {
				t.Errorf("%s gives %swant %s", name, got, tc.want)
			}
		}
	}
}

func TestHostsPastTheLimitTakeNoOnesName(t *testing.T) {
	text := spanLine("r", "", 2, "/a", 0, 40)
	for i := range 40 {
		text += spanLine(fmt.Sprint("c", i), "r", 3, fmt.Sprint("db", i+1), i, i+1)
	}
	if got := traceOf(t, text, Auto); strings.Count(got, "other_hosts=") != 9 || strings.Contains(got, "db32") {
		t.Error(got)
	}
}

// Every 200 ms, /a queries and then spends 60 ms, in which /b is answered or is not.
func TestOwnTimeIsWorkUnlessOthersGetOn(t *testing.T) {
	for other, want := range map[int]string{40: "io", 170: "inline"} {
		var text strings.Builder
		for at := 0; at < 2000; at += 200 {
			id := fmt.Sprint(at)
			text.WriteString(spanLine(id, "", 2, "/a", at, at+70) + spanLine("q"+id, id, 3, "db", at, at+10) + spanLine("b"+id, "", 2, "/b", at+other, at+other+1))
		}
		if _, m := load(t, text.String(), Auto); m.Tasks[0].Basis != infer.Inferred || m.Tasks[0].Stages[1].Run != want {
			t.Errorf("with /b at %d ms, want %s:\n%s", other, want, m.Text())
		}
	}
}

func TestAReplyThatWaitedForTheLoopIsNotASlowQuery(t *testing.T) {
	text := spanLine("a", "", 2, "/a", 0, 10) + spanLine("1", "a", 3, "db", 0, 10) +
		spanLine("b", "", 2, "/work", 100, 165) + spanLine("2", "b", 3, "db", 100, 105) +
		spanLine("c", "", 2, "/a", 101, 165) + spanLine("3", "c", 3, "db", 101, 165)
	if got, want := traceOf(t, text, Auto), "0,/a,,,db=0/10\n100,/work,,,db=0/5 after=60\n101,/a,,,db=0/10\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestOneServiceIsRead(t *testing.T) {
	shop := spanLine("r", "", 2, "/a", 0, 100)
	other := strings.ReplaceAll(spanLine("o", "", 2, "/b", 0, 50), "shop", "bank")
	inGo := strings.Replace(other, `"attributes":[`, `"attributes":[{"key":"telemetry.sdk.language","value":{"stringValue":"go"}},`, 1)
	for _, tc := range []struct{ text, service, want string }{
		{shop + other, "", `log:2: the spans are of several services; choose one, such as "shop" or "bank", with --service`},
		{shop + other, "bank", "/b"},
		{inGo + shop, "", "/a"},
		{shop, "shp", `log: no requests of the service wanted; give --service with "shop"`},
	} {
		log, err := Read(strings.NewReader(tc.text), "log", Options{Format: Auto, Service: tc.service})
		got := fmt.Sprint(err)
		if err == nil {
			m, _ := log.Model(infer.Options{})
			got = m.Tasks[0].Name + strings.Repeat(" and more", len(m.Tasks)-1)
		}
		if got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestCallsFindTheirRequestsAcrossALongFile(t *testing.T) {
	const n, apart = 2 * spanWindow, spanWindow/2 - 1 // each request comes nearly a window after its call
	g, from := &callFinder{log: new(Log), index: map[uint64]int32{}}, new(origin)
	for i := range int64(n + apart) {
		call := span{id: uint64(n + i + 1), parent: uint64(i + 1), start: i * 1e7, end: i*1e7 + 5e6, from: from, name: "db", kind: callSpan}
		request := span{id: uint64(i - apart + 1), start: (i - apart) * 1e7, end: (i-apart)*1e7 + 5e6, from: from, name: "/", kind: serverSpan}
		spans := slices.DeleteFunc([]span{call, request}, func(s span) bool { return s.start < 0 || s.start >= n*1e7 })
		if err := g.add(spans); err != nil || len(g.spans) > 3*spanWindow {
			t.Fatalf("%d spans are held: %v", len(g.spans), err)
		}
	}
	if err := g.settle(len(g.spans)); err != nil || g.log.Len() != n || g.stray != 0 {
		t.Errorf("%d requests and %d stray calls, want %d and none: %v", g.log.Len(), g.stray, n, err)
	}
}

func TestASpansCallIsNamedWithNoValue(t *testing.T) {
	for want, a := range map[string]attributes{
		"SELECT Ticket":    {system: "postgresql", statement: `select id from "public"."Ticket" where ref = 'from secret'`},
		"SELECT mail":      {system: "mysql", statement: `select extract(epoch from sent) from mail`},
		"DELETE":           {system: "mysql", statement: `delete "sent from secret" from mail`},
		"SELECT":           {system: "postgresql", statement: `select 'x from secret'`},
		"UPDATE orders":    {system: "mysql", statement: "update `orders` set a = 1"},
		"SET":              {system: "postgresql", statement: "set secret = 1"},
		"find parcels":     {system: "mongodb", operation: "find", table: "parcels"},
		"redis GET":        {system: "redis", statement: "get secret"},
		"GET billing:4211": {method: "GET", host: "billing", port: "4211", path: "/secret"},
	} {
		if got := a.callName(); got != want {
			t.Errorf("%+v is named %q, want %q", a, got, want)
		}
	}
}
