package runner_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/internal/model/preset"
)

var update = flag.Bool("update", false, "rewrite the presets' golden figures")

// TestPresetsKeepTheirFigures makes any change to what a scenario gives a
// deliberate one, and so any new key of the report.
func TestPresetsKeepTheirFigures(t *testing.T) {
	defaultText, err := os.ReadFile("../../../config.toml")
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{"default": string(defaultText)}
	for _, name := range preset.Names() {
		texts[name], _ = preset.Text(name)
	}
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := "machine.cores=2"
			if name == "container" {
				machine = ""
			}
			figures, err := json.Marshal(run(t, text, machine).Figures)
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join("testdata", "figures", name+".json")
			if *update {
				if err := os.WriteFile(path, append(figures, '\n'), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			golden, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(decode(t, golden), decode(t, figures)); diff != "" {
				t.Errorf("the figures changed (-golden +now):\n%s", diff)
			}
		})
	}
}

func decode(t *testing.T, data []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
