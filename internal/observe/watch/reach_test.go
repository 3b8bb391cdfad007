package watch

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// longestName has four bytes, and two of JavaScript's units, for each character.
var longestName = strings.Repeat("𠮷", scenario.MaxName)

func TestATasksNameIsLimitedInCharacters(t *testing.T) {
	if !isTaskName(longestName) || isTaskName(longestName+"a") {
		t.Errorf("a name must have up to %d characters, and no more", scenario.MaxName)
	}
}

func TestTheProbeTakesEveryValueThatAKnobTurnsTo(t *testing.T) {
	testenv.Need(t, "node")
	s := scenario.New()
	s.Tasks = make([]scenario.Task, 1)
	s.Tasks[0].Name = longestName
	s.Resources = []engine.Resource{{Name: "pg", Size: 1}}
	var settings [][]any
	for _, k := range s.Knobs() {
		if whatItTakes(k.Key) == "" || k.Key == scenario.PriorityMix { // which is sent as its weights
			continue
		}
		for _, direction := range []int{-1, 1} {
			for range 300 {
				k.Turn(direction)
				settings = append(settings, []any{k.Key, probeValue(k)})
			}
		}
	}
	text, err := json.Marshal(settings)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "node", "-e", `
		const { rangeOf } = require('./js/ranges.cjs');
		const settings = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
		const refused = settings.filter(([key, value]) => !rangeOf(key)?.allows(value));
		process.stdout.write([...new Set(refused.map(String))].join('\n'));`)
	cmd.Stdin = bytes.NewReader(text)
	refused, err := cmd.CombinedOutput()
	if err != nil || len(refused) > 0 || len(settings) == 0 {
		t.Errorf("of %d settings, the probe refuses these (%v):\n%s", len(settings), err, refused)
	}
}
