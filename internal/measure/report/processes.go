package report

import (
	"fmt"
	"strconv"

	"github.com/tuneloop/tuneloop/internal/format"
)

// AttemptsMade says what impatient clients cost, or is "" if they cost nothing.
func (r *Report) AttemptsMade() string {
	resent := r.Attempts - r.Requests.Offered
	if resent <= 0 && r.Wasted == 0 {
		return ""
	}
	return fmt.Sprintf("%d, of which %d were retries; %v of CPU time went to clients that had left", r.Attempts, resent, r.Wasted)
}

// ProcessRows is the table of processes, with a header. It is nil for one that lived through the run.
func (r *Report) ProcessRows() [][]string {
	if len(r.Processes) < 2 && r.Kills() == 0 {
		return nil
	}
	rows := [][]string{{"Process", "attempts", "busy", "lag p99", "lag max", "restarts"}}
	for _, p := range r.Processes {
		rows = append(rows, []string{
			strconv.Itoa(p.ID), strconv.Itoa(p.Attempts), format.Percent(p.LoopUtilization), p.Lag.P99.String(), p.Lag.Max.String(), strconv.Itoa(p.Restarts),
		})
	}
	return rows
}
