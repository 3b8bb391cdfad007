package ui

import "testing"

func TestAProposalIsNeverForEarlierSettings(t *testing.T) {
	u := sitDown(t, shop(t, "load.duration=10s"), 80, 24)
	u.hit("t")
	u.await(`pool.size +1 +2`)
	first := u.page.(*tunePage).background

	u.hit("+")
	if u.page.(*tunePage).background == first {
		t.Fatal("the proposal outlived a change of pool size")
	}
	u.await(`enter applies`)
	if changes := u.page.(*tunePage).value.Changes; len(changes) != 1 || changes[0].Key != "loop.chunk_size" {
		t.Errorf("it proposes %v", changes)
	}
}
