package infer

import (
	"testing"
	"time"
)

func TestClientsOpenConnectionsInTheModelOnlyIfTheyDidWhenAllWereInUse(t *testing.T) {
	// A burst comes every 10 s, each with one more request than the last, and ten single requests follow it.
	const single = -1
	for _, tc := range []struct {
		name        string
		opens       func(burst, nth int) bool
		warmFrom    time.Duration
		connections int
		keepAlive   time.Duration
	}{
		{"a pool that grows", func(burst, nth int) bool { return burst == 0 && nth != single || nth == 3+burst }, 0, 1, 0},
		{"one that grew in the cold start", func(burst, nth int) bool { return burst == 0 && nth != single || nth == 3+burst }, 15 * time.Second, 5, 0},
		{"one that was open before the watch", func(burst, nth int) bool { return burst > 0 && nth == 3+burst }, 0, 4, 0},
		{"one that closes idle connections", func(burst, nth int) bool { return nth > 0 || burst == 0 && nth == 0 }, 0, 1, usualKeepAlive},
		{"one that never grows", func(int, int) bool { return false }, 0, 0, 0},
		{"visitors who come at any time", func(burst, _ int) bool { return burst%2 == 0 }, 0, 0, 0},
	} {
		log := new(Log)
		request := func(start time.Duration, opens bool) {
			steps := []Step{{Activity: Activity{Kind: Wait}, Took: 100 * ms}}
			add(t, log, Request{Route: "GET /page", Start: at(start), Duration: 100 * ms, Steps: steps, NewConnection: opens})
		}
		for burst := range 6 {
			start := time.Duration(burst) * 10 * time.Second
			for nth := range 4 + burst {
				request(start+time.Duration(nth)*ms, tc.opens(burst, nth))
			}
			for i := range 10 {
				request(start+time.Duration(1+i)*900*ms, tc.opens(burst, single))
			}
		}
		options := profiled()
		options.WarmFrom = at(tc.warmFrom)
		if client := model(t, log, options).scenario().Client; client.Connections != tc.connections || client.KeepAlive != tc.keepAlive {
			t.Errorf("%s is saved as %+v", tc.name, client)
		}
	}
}
