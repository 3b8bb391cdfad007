package tune

import (
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func TestARunIsDroppedOnlyOnceItCannotPass(t *testing.T) {
	s, _, err := scenario.ReadFile("../../../config.toml", "machine.cores=2", "pool.size=2", "loop.chunk_size=100")
	if err != nil {
		t.Fatal(err)
	}
	l, err := newTuner(t.Context(), s, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	for _, factor := range []float64{1, 1.3, 1.6, 2, 4} {
		ld := l.full.times(factor)
		whole := l.judge(s, ld, s.Seed, toTheEnd)
		brief, run := l.judgeWith(ld.apply(s), ld, stats.NewVerdictCollector(l.targets), untilHopeless)
		if brief.passes() != whole.passes() || factor == 1 && !brief.passes() {
			t.Errorf("at %v times the traffic, a whole run has the faults %q, and a brief one %q", factor, whole.faults, brief.faults)
		}
		if factor == 4 && run.Now() > 5*time.Second {
			t.Errorf("a hopeless run went on for %v", run.Now())
		}
	}
}
