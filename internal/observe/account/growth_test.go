package account

import (
	"math"
	"testing"
	"time"
)

func TestOnlyGrowthThatGoesOnIsALeak(t *testing.T) {
	for name, tc := range map[string]struct {
		megabytes func(second float64) float64
		opened    int // requests, each second
		want      float64
	}{
		"a leak":                   {megabytes: func(s float64) float64 { return 50 + 3*s }, want: 3},
		"one that begins late":     {megabytes: func(s float64) float64 { return 50 + 3*max(s-28, 0) }, want: 3},
		"one early collection":     {megabytes: func(s float64) float64 { return 50 + 3*s + 200*max(1-s, 0) }, want: 3},
		"a cache that fills":       {megabytes: func(s float64) float64 { return 50 + 10*min(s, 20) }},
		"a large heap":             {megabytes: func(s float64) float64 { return 900 + 30*math.Sin(s) }},
		"a cache that is emptied":  {megabytes: func(s float64) float64 { return 50 + 10*math.Mod(s, 14) }},
		"a backlog of requests":    {megabytes: func(s float64) float64 { return 50 + 3*s }, opened: 40},
		"too little to be sure of": {megabytes: func(s float64) float64 { return 50 + s/10 }},
	} {
		var g growth
		for second := 0; second <= 60; second += 2 {
			g.add(reading{time.Duration(second) * time.Second, uint64(tc.megabytes(float64(second)) * megabyte), second * tc.opened})
		}
		if rate, sure := g.rate(leastLeak, time.Minute); math.Abs(rate/megabyte-tc.want) > 0.1 || sure != (tc.want > 0) {
			t.Errorf("%s: it grows by %.1f MB a second, and that is sure: %v", name, rate/megabyte, sure)
		}
	}
}
