package ui

import (
	"regexp"
	"slices"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// These tests are of screens that could be misread.

func TestTheChartsGiveOneFigureForLag(t *testing.T) {
	u := sitDown(t, shop(t), 120, 40)
	u.wait(3 * time.Second)
	u.sees(`p99 \d+ ms +max`, `││ \d+ done/s`)
	u.seesNo(`│ lag p99`)
}

func TestNoLagIsClaimedWithoutSamples(t *testing.T) {
	u := sitDown(t, shop(t, "load.rate=0.1"), 120, 40)
	u.wait(time.Second)
	u.sees("lag ok")
	u.hit("space", "r")
	u.sees("lag –", `p50 – +p99 – +max –`, "Node reports p99 –")
}

func TestTheHelpShowsEveryKeyWhole(t *testing.T) {
	for _, w := range []int{40, 60, 80, 120} {
		u := sitDown(t, shop(t), w, 70)
		u.hit("?")
		for _, binding := range slices.Concat(u.keys.full()...) {
			help := binding.Help()
			if binding.Enabled() {
				u.sees(regexp.QuoteMeta(help.Key) + " +" + help.Desc + " .*│")
			}
		}
		u.sees("m M")
	}
}

func TestNoKnobIsExplainedOnAScreenThatHasNone(t *testing.T) {
	u, _ := watchLookalike(t, 120, 40, "load.rate=10", "task.report.share=0", "task.checkout.run=inline", "task.checkout.cpu=1ms", "task.thumbnail.run=inline", "task.thumbnail.cpu=1ms")
	u.wait(aboutTime)
	u.seesNo("pool size")
}

func TestTheMarkIsOnTheMissesWhenTheyBreakTheSLO(t *testing.T) {
	testenv.Slow(t)
	s := shop(t, "pool.queue_limit=1", "task.checkout.slo_p99=5s")
	for size, want := range map[[2]int]string{{120, 40}: `checkout .* \d+ ms +✗\d+% │`, {80, 24}: `checkout .* ✗misses │`} {
		u := sitDown(t, s, size[0], size[1])
		u.wait(5 * time.Second)
		u.sees(want)
		u.hit("]", "b")
		u.awaitSides()
		u.wait(5 * time.Second)
		u.await(`checkout (.*\n)?.*✗(\d+% missed|misses)`)
		u.seesNo(`checkout [^│]*✗\d+ ms`)
	}
}

// inContainer has run the preset for a while, on enough cores to spend its quota.
func inContainer(t *testing.T, w, h int) user {
	s := readScenario(t, "../internal/model/preset/container.toml")
	s.Machine.Cores = 16
	u := sitDown(t, s, w, h)
	u.wait(6 * time.Second)
	return u
}

func TestTheTasksSayWhenAQuotaFreezesThem(t *testing.T) {
	inContainer(t, 80, 24).sees(`╰ frozen by the CPU quota \d\d% of the time `)
	inContainer(t, 120, 40).sees(`render .*a worker, frozen`)
	inContainer(t, 200, 60).sees(`render .*waiting for a worker, often frozen by the quota`)
}

func TestANarrowHeaderKeepsTheQuota(t *testing.T) {
	u := inContainer(t, 80, 24)
	u.frame.Process.RSS = 50e6
	u.sees("container · virtual · 16 cores, quota 2 ")
	u.Update(tea.WindowSizeMsg{Width: 100, Height: 24})
	u.sees("quota 2 .* rss 50 MB")
}

func TestALineOfManyStallsIsNotGivenOneLength(t *testing.T) {
	u := sitDown(t, readScenario(t, "../internal/model/preset/n-plus-one.toml"), 200, 60)
	u.wait(6 * time.Second)
	u.sees(`stall .*━ max 2\d ms `)
}

func TestAShortLegendNamesWhatHoldsTheLoop(t *testing.T) {
	u := sitDown(t, shop(t), 80, 24)
	u.wait(20 * time.Second)
	u.sees(`Threads, .* ■ report .*╮`)
}

func TestAGridOfWorkersShowsTheSameFreezesAsTheLoop(t *testing.T) {
	u := inContainer(t, 120, 40)
	u.sees(`loop .*░{5}[^░ ]+.*░{5}[^░ ]+.*░{5}`, `w1 +. +\d+% [^ ]*░{2}[^░ ]+░{2}[^░ ]+░{2}`)
}
