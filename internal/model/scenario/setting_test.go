package scenario

import "testing"

func TestAnEqualsSignMayBeInANameOrAValue(t *testing.T) {
	for text, want := range map[string]Setting{
		"pool.size=4":                     {"pool.size", "4"},
		"priority.mix=high=1,low=3":       {"priority.mix", "high=1,low=3"},
		"task.a=b.cpu=5ms":                {"task.a=b.cpu", "5ms"},
		" Task.GET /x.php?a=1.run = pool": {"Task.GET /x.php?a=1.run", "pool"},
		"resource.host=db.size=4":         {"resource.host=db.size", "4"},
		"task.a=b.stage.1.use = host=db":  {"task.a=b.stage.1.use", "host=db"},
	} {
		if got, err := ParseSetting(text); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}
