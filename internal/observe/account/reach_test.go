package account

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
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
				settings = append(settings, []any{k.Key, ProbeValue(k)})
			}
		}
	}
	text, err := json.Marshal(settings)
	check.Must(t, err)
	cmd := exec.CommandContext(t.Context(), "node", "-e", `
		const { rangeOf } = require('../probe/js/ranges.cjs');
		const settings = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
		const refused = settings.filter(([key, value]) => !rangeOf(key)?.allows(value));
		process.stdout.write([...new Set(refused.map(String))].join('\n'));`)
	cmd.Stdin = bytes.NewReader(text)
	refused, err := cmd.CombinedOutput()
	if err != nil || len(refused) > 0 || len(settings) == 0 {
		t.Errorf("of %d settings, the probe refuses these (%v):\n%s", len(settings), err, refused)
	}
}

func TestOnlyAProbesOwnKeysBecomeSettings(t *testing.T) {
	m, err := probe.Parse([]byte(`{"live": {"module": true,
		"knobs": {"loop.chunk_time": 2.5, "loop.yield": "timeout", "pool.size": -3, "task.GET /a.b.concurrency": 4,
			"load.trace": "other.csv", "resource.\u001b[2J.size": 3, "task.\n.concurrency": 1, "loop.chunk_size": {}},
		"fixed": {"loop.shed_lag": 20, "loop.concurrency": 2}}}`))
	check.Must(t, err)
	plain := scenario.New()
	plain.Tasks = []scenario.Task{scenario.NewTask("other")}
	live := (*knobs)(m.Live)
	s := live.settings(plain, live.values())
	got := map[string]string{}
	for _, k := range s.Knobs() {
		if was, err := plain.Knob(k.Key); k.Live() && (err != nil || was.String() != k.String()) {
			got[k.Key] = k.String()
		}
	}
	want := map[string]string{"loop.chunk_time": "2.5ms", "loop.yield": "timeout", "loop.concurrency": "2", "task.GET /a.b.concurrency": "4"}
	if diff := cmp.Diff(want, got); diff != "" || s.Load.Trace != "" {
		t.Errorf("the trace is %q\n%s", s.Load.Trace, diff)
	}
	if k, _ := s.Knob("loop.chunk_time"); ProbeValue(k) != 2.5 {
		t.Errorf("the probe would be sent %v", ProbeValue(k))
	}
}
