package ui

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"github.com/tuneloop/tuneloop/internal/dashboard"
	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
)

// A steerable is a lookalike whose knobs act as far as its scenario's reach.
type steerable struct {
	lookalike
	model     *scenario.Scenario
	predicted feed.History
}

func (s *steerable) Frame() *feed.Frame {
	f := s.lookalike.Frame()
	if last := s.predicted.LastChange(); last != nil && last.At == f.LastChange().At {
		f.Changes = append(f.Changes[:len(f.Changes)-1:len(f.Changes)-1], *f.LastChange())
		f.LastChange().Predicted = last.Predicted
	}
	return f
}

func (s *steerable) Expect(predicted *stats.Figures, task string) {
	s.predicted = s.Feed.Frame().History
	s.predicted.Expect(predicted, task)
}

// watchSteerable watches a service whose one worker is too few, and whose chunk size cannot act.
func watchSteerable(t *testing.T, w, h int) user {
	s := scenario.New()
	s.Name, s.Machine.Cores, s.Tasks = "real", 8, []scenario.Task{scenario.NewTask("hash")}
	s, err := s.With(
		scenario.Setting{Key: "task.hash.run", Value: "pool"}, scenario.Setting{Key: "task.hash.cpu", Value: "30ms"},
		scenario.Setting{Key: "load.rate", Value: "45"}, scenario.Setting{Key: "load.duration", Value: "10s"},
		scenario.Setting{Key: "pool.size", Value: "1"}, scenario.Setting{Key: "pool.queue_limit", Value: "15"},
		scenario.Setting{Key: "slo.latency_p99", Value: "200ms"})
	if err != nil {
		t.Fatal(err)
	}
	s.Reach = scenario.Reach{scenario.PoolSize: "", scenario.ChunkSize: "call forEachChunked", scenario.PriorityMix: "", "io.threads": "start it again"}
	f, err := feed.Simulate(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	process := &steerable{lookalike: lookalike{Feed: f, watched: feed.Watched{PID: 4242, Profiled: true, Output: []string{"listening"}}}, model: s}
	u := user{t, newModel(process, dashboard.Options{}, termenv.TrueColor)}
	u.Update(tea.WindowSizeMsg{Width: w, Height: h})
	u.wait(5 * time.Second)
	return u
}

func (s *steerable) Predict() (*scenario.Scenario, *trace.Trace, error) {
	model := s.model.Clone()
	model.Reach = nil
	return model, nil, nil
}

func TestARealProcessShowsOnlyTheKnobsThatAct(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 40}} {
		u := watchSteerable(t, size[0], size[1])
		u.sees(`pool size +1 .*1/1 \+\d+`, `export --live`)
		if strings.Contains(u.text(), "chunk size") {
			t.Errorf("a knob that cannot act is shown:\n%s", u.text())
		}
		u.hit("[")
		u.sees("chunk size cannot act on this process: call forEachChunked")
		u.hit("+")
		u.sees(`›pool size +2`, `pool size (1 )?→ 2`)
		u.hit("0")
		u.sees("listening")
	}
}

func TestNoSizeBreaksALayoutWithKnobs(t *testing.T) {
	u := watchSteerable(t, 0, 0)
	for _, w := range []int{1, 40, narrow - 1, narrow, 200} {
		for h := 1; h <= 60; h++ {
			u.Update(tea.WindowSizeMsg{Width: w, Height: h})
			if text := u.text(); strings.Count(text, "\n") != h-1 || w >= 40 && h >= 20 && w != narrow && !strings.Contains(text, "pool size") {
				t.Fatalf("at %d×%d:\n%s", w, h, text)
			}
		}
	}
}

func TestAProposalIsJudgedAgainstItsPrediction(t *testing.T) {
	u := watchSteerable(t, 120, 40)
	u.hit("t")
	<-u.page.(*tunePage).done
	u.sees("With the knobs that act on this process, these settings meet the SLO", "enter applies")
	u.hit("enter")
	u.sees(`pool size 1 → \d: misses were \d+%, predicted 0%`, "The change waits for the")
	u.wait(10 * time.Second)
	u.sees(`✓ pool size 1 → \d: misses were \d+%, predicted 0%, measured 0%; latency p99 was \d+ ms, predicted \d+ ms, measured\s+\d+\s+ms`)

	u.hit("tab", "enter", "1", "enter")
	u.wait(10 * time.Second)
	u.sees(`✗ pool size \d → 1 made it worse: overall errors 0% → \d+%.* u undoes it.`)
	u.hit("u")
	u.sees(`pool size +[2-9]`)
}
