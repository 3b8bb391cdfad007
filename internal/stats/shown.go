package stats

import "github.com/tuneloop/tuneloop/internal/show"

// Of shows m as a latency of some requests. If none completed they have none.
func (m Millis) Of(requests Counts) string {
	if requests.Completed == 0 {
		return show.None
	}
	return m.String()
}
