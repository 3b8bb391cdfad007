package account

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// longestName has four bytes, and two of JavaScript's units, for each character.
var longestName = strings.Repeat("𠮷", scenario.MaxName)

func TestATasksNameIsLimitedInCharacters(t *testing.T) {
	if !isTaskName(longestName) || isTaskName(longestName+"a") {
		t.Errorf("a name must have up to %d characters, and no more", scenario.MaxName)
	}
}

var update = flag.Bool("update", false, "rewrite the probe's list of knobs")

// describeForProbe finds a knob's range by turning it to each end.
func describeForProbe(k scenario.Knob) string {
	pattern := strings.Replace(regexp.QuoteMeta(k.Key), `\*`, fmt.Sprintf(".{1,%d}", scenario.MaxName), 1)
	if k.Position() < 0 {
		var words []string
		for ; !slices.Contains(words, k.String()); k.Turn(1) {
			words = append(words, k.String())
		}
		return fmt.Sprintf("{ pattern: /^%s$/su, words: ['%s'] }", pattern, strings.Join(words, "', '"))
	}
	var ends [][]byte
	for _, direction := range []int{-1, 1} {
		for was := any(nil); k.Literal() != was; k.Turn(direction) {
			was = k.Literal()
		}
		end, _ := json.Marshal(ProbeValue(k))
		ends = append(ends, end)
	}
	_, isWhole := k.Literal().(int64)
	return fmt.Sprintf("{ pattern: /^%s$/su, least: %s, most: %s, isWhole: %v }", pattern, ends[0], ends[1], isWhole)
}

func TestTheProbeIsToldOfEachKnobThatActs(t *testing.T) {
	const file = "../probe/js/knobs.cjs"
	s := scenario.New()
	s.Tasks, s.Resources = []scenario.Task{scenario.NewTask(scenario.AnyName)}, []engine.Resource{{Name: scenario.AnyName, Size: 1}}
	want := "// Generated from the knob table: go test ./internal/observe/account -update\n'use strict';\n\nmodule.exports = [\n"
	for _, k := range s.Knobs() {
		if k.Way != "" && k.Key != scenario.PriorityMix { // which is sent as its weights
			want += "  " + describeForProbe(k) + ",\n"
		}
	}
	want += "];\n"
	if *update {
		check.Must(t, os.WriteFile(file, []byte(want), 0o644))
	}
	got, err := os.ReadFile(file)
	check.Must(t, err)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("run this test with -update:\n%s", diff)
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
