package account

import (
	"fmt"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestWorkOnThreadsIsSavedWithoutItsWaitForACore(t *testing.T) {
	call := func(kind infer.ActivityKind, from, took time.Duration) logged {
		return logged{scaledSteps: unscaled([]infer.Step{{Activity: infer.Activity{Kind: kind}, Took: took * ms}}), start: from * ms, took: took * ms}
	}
	// Three share the cores for 60 ms. The last is alone, but for a wait, which takes no core.
	calls := []logged{call(infer.Compute, 0, 60), call(infer.Worker, 0, 60), call(infer.Spawn, 0, 100), call(infer.File, 0, 300), call(infer.Compute, 200, 50)}
	for cores, want := range map[int][]int64{1: {20, 20, 60, 300, 50}, 2: {40, 40, 80, 300, 50}, 4: {60, 60, 100, 300, 50}} {
		log := &requestLog{requests: append([]logged(nil), calls...)}
		log.takeOutCoreSharing(cores, 0)
		var got []int64
		for _, req := range log.requests {
			got = append(got, req.appendTo(nil)[0].Took.Round(ms).Milliseconds())
		}
		check.Equal(t, fmt.Sprint("milliseconds on ", cores, " cores"), got, want)
	}
}

func TestWorkersThatSleepTakeNoCoreFromOtherThreads(t *testing.T) {
	log := new(requestLog)
	for _, kind := range []infer.ActivityKind{infer.Compute, infer.Compute, infer.Worker, infer.Worker} {
		log.requests = append(log.requests, logged{scaledSteps: unscaled([]infer.Step{{Activity: infer.Activity{Kind: kind}, Took: 60 * ms}}), took: 60 * ms})
	}
	log.takeOutCoreSharing(1, 1)
	check.Equal(t, "a hash", log.requests[0].appendTo(nil)[0].Took.Round(ms), 30*ms)
	check.Equal(t, "a worker's task", log.requests[3].appendTo(nil)[0].Took.Round(ms), 60*ms)
}

func TestRequestsThatWereQuickerThanTheirExampleOverlapOnlyAsTheyDid(t *testing.T) {
	example := []infer.Step{{Activity: infer.Activity{Kind: infer.Compute}, Took: 100 * ms}}
	log := new(requestLog)
	for i := range time.Duration(10) {
		log.requests = append(log.requests, logged{scaledSteps: scaledSteps{steps: example, elsewhere: 0.2}, start: i * 25 * ms, took: 20 * ms})
	}
	log.takeOutCoreSharing(2, 0)
	check.Equal(t, "its work", log.requests[5].appendTo(nil)[0].Took.Round(ms), 20*ms)
}
