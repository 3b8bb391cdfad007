package ui

import (
	"slices"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

func TestAProposalIsNeverForEarlierSettings(t *testing.T) {
	testenv.Slow(t)
	u := sitDown(t, shop(t, "load.duration=10s"), 80, 24)
	u.hit("t")
	u.await(`pool.tasks_per_worker +1 `)
	first := u.page.(*tunePage).background

	u.hit("+")
	if u.page.(*tunePage).background == first {
		t.Fatal("the proposal outlived a change of pool size")
	}
	u.await(`enter applies`)
	fromTwoWorkers := func(d scenario.Difference) bool { return d.Key == scenario.PoolSize && d.From == "2" }
	if changes := u.page.(*tunePage).value.Changes; !slices.ContainsFunc(changes, fromTwoWorkers) {
		t.Errorf("it proposes %v", changes)
	}
}
