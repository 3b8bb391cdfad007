package tune

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
)

func TestWhatIfGoesBothWaysAndRepeatsNoRow(t *testing.T) {
	s := read(t, service, "task.report.share=0.1 pool.size=4")
	for key, present := range map[string]int{"pool.size": 4, "loop.chunk_size": 100} {
		rows, err := WhatIf(t.Context(), s, nil, key, 8, 2)
		if err != nil {
			t.Fatal(err)
		}
		var values []int
		for i, row := range rows {
			for _, value := range row.Values {
				n, _ := strconv.Atoi(value)
				values = append(values, n)
			}
			if i > 0 && alike(rows[i-1].Report, row.Report) {
				t.Errorf("%s: %v and %v are alike", key, rows[i-1].Values, row.Values)
			}
		}
		if at := slices.Index(values, present); len(rows) > 8 || !slices.IsSorted(values) || at < 1 || at == len(values)-1 {
			t.Errorf("%s: %d rows of %v", key, len(rows), values)
		}
	}
}

func TestTheKnee(t *testing.T) {
	for name, c := range map[string]struct {
		latencies, missed []int // of 100 requests, for the values from 0 up
		present           int
		want              string
	}{
		"ahead":         {latencies: []int{900, 300, 110, 100, 95}, want: "2"},
		"behind":        {latencies: []int{900, 300, 110, 100, 95}, present: 4, want: "2"},
		"below":         {latencies: []int{400, 100, 120, 300, 900}, present: 4, want: "2"},
		"flat":          {latencies: []int{100, 115, 100}},
		"still falling": {latencies: []int{900, 300, 100}},
		"shedding":      {latencies: []int{10, 50, 200, 400}, missed: []int{40, 10, 0, 0}, want: "2"},
	} {
		rows := make([]Prediction, len(c.latencies))
		for i, latency := range c.latencies {
			r := new(report.Report)
			r.Latency.P99, r.Requests = stats.Millis(time.Duration(latency)*time.Millisecond), stats.Counts{Offered: 100, Completed: 100}
			if c.missed != nil {
				r.Requests.Completed -= c.missed[i]
			}
			rows[i] = Prediction{Values: []string{strconv.Itoa(i)}, Report: r}
		}
		markKnee(rows, c.present)
		got := ""
		for _, row := range rows {
			got += row.Knee
		}
		if got != c.want {
			t.Errorf("%s: the knee is %q, want %q", name, got, c.want)
		}
	}
}
