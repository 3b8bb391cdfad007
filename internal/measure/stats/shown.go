package stats

import "github.com/tuneloop/tuneloop/internal/format"

// Of shows m as a latency of some requests. If none completed they have none.
func (m Millis) Of(requests Counts) string {
	if requests.Completed == 0 {
		return format.None
	}
	return m.String()
}
