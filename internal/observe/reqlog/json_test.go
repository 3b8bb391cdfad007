package reqlog

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestJSONAsLogsHoldIt(t *testing.T) {
	const line = `{"skipped": [{"a": "}\\"}, "\"]"], "agent":"a \x22b\x22", "status":000, "none":null, "req": {"url": "\/a?b\u0026c"}, "ms":-}`
	s := scanner{wanted: []string{"agent", "ms", "none", "req.url", "status"}}
	want := record{{"agent", `a "b"`}, {"status", "000"}, {"none", ""}, {"req.url", "/a?b&c"}, {"ms", "-"}}
	if got := s.scan(line); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzJSONReader(f *testing.F) {
	f.Add("a \"b\" \\ <\x1b[0m é\n")
	f.Add(strings.Repeat(`a"b`, 400))
	f.Add(`{"a":[{"b":"\`)
	f.Fuzz(func(t *testing.T, text string) {
		(&scanner{places: numbered}).scan(text + "}")
		appendSpans(nil, `{"resourceSpans":[{"scopeSpans":[{"spans":[`+text+"}")
		if !utf8.ValidString(text) {
			return
		}
		written, err := json.Marshal(map[string]any{"a": []any{text, map[string]string{text: text}}, "b": text})
		if err != nil {
			t.Fatal(err)
		}
		if got := (&scanner{wanted: []string{"b"}}).scan(string(written)).get("b"); got != text {
			t.Errorf("got %q from %s", got, written)
		}
	})
}
