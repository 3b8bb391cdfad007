package probe

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestWhatNoProbeWouldSendIsRefused(t *testing.T) {
	facts := func(numbers ...float64) string {
		data, _ := binary.Append(nil, binary.NativeEndian, numbers)
		return `"facts":"` + base64.StdEncoding.EncodeToString(data) + `"`
	}
	for fields, want := range map[string]string{
		`"slice":{"frames":[{}],"stacks":[{"parent":0,"frame":0}]}`: "no such parent or frame",
		`"slice":{"stacks":[{"parent":-1,"frame":0}]}`:              "no such parent or frame",
		`"slice":{"samples":[{"stack":0}]}`:                         "no such stack",
		`"now":-1`:                                                  "-1 is not a time",
		`"hello":{"version":1}`:                                     "version is 1",
		`"live":{"pool":{"running":-1}}`:                            "out of range",
		facts(1, 2, 3):                                              "cut short",
		facts(6+9*lengthUnit, 0, 0, 0, 0, 0, 0, 0):                  "cut short",
		facts(99, 0, 0, 0, 0, 0, 0, 0):                              "no fact of kind 99",
		facts(1, math.NaN(), 0, 0, 0, 0, 0, 0):                      "the number NaN",
	} {
		_, err := Parse([]byte("{" + fields + "}"))
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func TestFactsAreReadAsTheProbeWritesThem(t *testing.T) {
	testenv.Need(t, "node")
	text, err := exec.CommandContext(t.Context(), "node", "-e", `
		const { fact, facts } = require('./js/facts.cjs');
		facts.write(fact.began, 'GET /報告/𠮷', 5.5, 7, 1, 5, 4000, 0.25, 3);
		facts.write(fact.ended, '', 9, 7, 503, 0);
		process.stdout.write(facts.take());`).Output()
	check.Must(t, err)
	var got Facts
	check.Must(t, got.UnmarshalText(text))
	const ms = time.Millisecond
	check.Equal(t, "facts", got, Facts{
		&Began{At: 5*ms + ms/2, Unit: 7, Name: "GET /報告/𠮷", Ready: Ready{ms, 5 * ms}, Earliest: ms / 4, Port: 4000, Followed: true, NewConnection: true},
		&Ended{At: 9 * ms, Unit: 7, Status: 503},
	})
}

// The JavaScript's own tests are in jstest, where they are not embedded.
func TestTheProbesLogic(t *testing.T) {
	testenv.Need(t, "node")
	files, err := filepath.Glob("jstest/*.test.cjs")
	check.Must(t, err)
	testenv.EachNode(t, func(t *testing.T, env []string) {
		cmd := exec.CommandContext(t.Context(), "env", append([]string{"node", "--test", "--test-reporter=tap"}, files...)...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		if err != nil || len(files) == 0 {
			t.Errorf("%v\n%s", err, out)
		}
	})
}
