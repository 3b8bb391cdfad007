package reqlog

import (
	"fmt"
	"strings"
	"testing"
)

func TestACommaInADurationIsSettledByEvidence(t *testing.T) {
	for _, tc := range []struct{ first, second, want string }{
		{"22,561 ms", "0,420 ms", "22.561"},
		{"22,561 ms", "7,5 ms", "22.561"},
		{"1,500 s", "2,250 s", "1500"},
		{"2,561ms", "420ms", "2561"},
		{"2,561.5 ms", "1,420.0 ms", "2561.5"},
		{"22,561 ms", "7,500 ms", ""},
	} {
		text := fmt.Sprintf("2026-01-31T09:30:00.250Z GET /a 200 %s\n2026-01-31T09:31:00.250Z GET /b 200 %s\n", tc.first, tc.second)
		if tc.want == "" {
			if _, err := Read(strings.NewReader(text), "log", Options{Format: Auto}); !strings.Contains(fmt.Sprint(err), "whether the comma") {
				t.Errorf("%+v: got the error %v", tc, err)
			}
		} else if _, m := load(t, text, Auto); m.Requests != 2 || fmt.Sprint((m.Tasks[0].CPU+m.Tasks[0].Wait).Float()) != tc.want {
			t.Errorf("%+v gives\n%s", tc, m.Text())
		}
	}
}
