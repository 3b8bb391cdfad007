package ui

import (
	"testing"
	"time"
)

func TestTheWorstStallIsOneKeyAwayAndNamesItsCause(t *testing.T) {
	for preset, cause := range map[string]string{"chunking": "report", "gc": "GC", "container": "CPU quota"} {
		s := readScenario(t, "../internal/model/preset/"+preset+".toml")
		s.Machine.Cores = 16 // enough to spend a quota
		u := sitDown(t, s, 120, 40)
		u.hit("x")
		u.sees("No stall of 10 ms or more")
		u.wait(6 * time.Second)
		u.hit("x")
		u.sees("paused", `Stall 1 of \d+: timers waited \d+ ms, \d+% of it for `+cause, ` `+cause+` .*╮`)
		u.hit("x")
		u.sees("Stall 2 of")
	}
}

func TestTheThreadsZoomAndPanUntilTheRunGoesOn(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.wait(10 * time.Second)
	u.sees(`Threads, 4`, `┴ 0:09 `)
	u.hit("((((")
	u.sees("paused", `┴ 0:03 `)
	u.hit("iiiiii")
	u.sees(`Threads, 4\d ms`, `┴ 0:0\d\.\d\d `)
	u.hit("oooooo", "space")
	u.sees(`┴ 0:09 `)
}
