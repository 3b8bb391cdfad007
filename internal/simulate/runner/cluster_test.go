package runner_test

import (
	"fmt"
	"testing"

	"github.com/tuneloop/tuneloop/internal/model/preset"
)

// BenchmarkProcesses gives each process the same traffic and as many cores, so the times
// should be in proportion to their number.
func BenchmarkProcesses(b *testing.B) {
	text, _ := preset.Text("cluster-vs-pool")
	for _, n := range []int{1, 16} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				run(b, text, fmt.Sprintf("task.login.run=pool pool.size=2 load.duration=60s cluster.processes=%d load.scale=%d machine.cores=%d", n, n, 4*n))
			}
		})
	}
}
