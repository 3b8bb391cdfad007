package workload_test

import (
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/workload"
)

func takeAll(g *workload.Generator) (requests []engine.Request) {
	for _, more := g.Peek(); more; _, more = g.Peek() {
		requests = append(requests, g.Take())
	}
	return requests
}

func timesAndTasks(requests []engine.Request) (text string) {
	for _, r := range requests {
		text += fmt.Sprintf("%d@%v ", r.Task, r.Due)
	}
	return text
}

func replayed(t *testing.T, spec workload.Spec, rows ...workload.Row) *workload.Generator {
	next, stop := iter.Pull(slices.Values(rows))
	t.Cleanup(stop)
	return workload.Replay(spec, 1, engine.Never, next)
}

func TestAPeriodicTaskLeavesOtherRequestsAsTheyWere(t *testing.T) {
	spec := workload.Spec{Rate: 20, Mix: workload.Mix{1, 1, 1, 1}, Tasks: []workload.Task{{Share: 1, CPU: time.Second, Distribution: workload.Exponential}, {}}}
	alone := takeAll(workload.New(spec, 1, time.Second))
	spec.Tasks = []workload.Task{spec.Tasks[0], {Share: 5, Every: 400 * time.Millisecond, CPU: time.Second, Distribution: workload.Exponential}}
	all := takeAll(workload.New(spec, 1, time.Second))

	scheduled := slices.DeleteFunc(slices.Clone(all), func(r engine.Request) bool { return !r.Scheduled })
	if got := timesAndTasks(scheduled); got != "1@0s 1@400ms 1@800ms " {
		t.Errorf("scheduled: %s", got)
	}
	sameButForID := func(a, b engine.Request) bool {
		a.ID = b.ID
		return a == b
	}
	if others := slices.DeleteFunc(all, func(r engine.Request) bool { return r.Scheduled }); !slices.EqualFunc(others, alone, sameButForID) {
		t.Errorf("the others are %+v\nand were %+v", others, alone)
	}
}

func TestPeriodicTasksAloneBringNoOtherTraffic(t *testing.T) {
	spec := workload.Spec{Rate: 100, Tasks: []workload.Task{{Share: 1, Every: time.Second}}}
	g := workload.New(spec, 1, 5*time.Second)
	g.Change(1500*time.Millisecond, workload.Spec{Rate: 100, Tasks: []workload.Task{{Every: 2 * time.Second}}})
	if got := timesAndTasks(takeAll(g)); got != "0@0s 0@1s 0@3s " {
		t.Errorf("got %s", got)
	}
}

func TestScalePlaysATraceFasterFromWhenItChanges(t *testing.T) {
	spec := workload.Spec{Scale: 2, Tasks: []workload.Task{{}, {Every: 3 * time.Second}}}
	g := replayed(t, spec, workload.Row{At: 2 * time.Second}, workload.Row{At: 6 * time.Second}, workload.Row{At: 7 * time.Second})
	spec.Scale = 0.5
	g.Change(2*time.Second, spec) // four seconds into the trace
	if got := timesAndTasks(takeAll(g)); got != "1@0s 0@1s 1@3s 0@6s 1@6s 0@8s " {
		t.Errorf("got %s", got)
	}
}

func TestARequestsCallsComeFromItsRowOrItsStages(t *testing.T) {
	const ms = time.Millisecond
	spec := workload.Spec{Tasks: []workload.Task{{CPUScale: 2, Stages: &workload.Stages{{CPU: ms, Wait: 4 * ms, Repeat: 2, Parallel: 2}, {CPU: 4 * ms, CPUScale: 0.25}}}}}
	own := engine.Calls{{Stage: 1, CPU: 10 * ms}}
	requests := takeAll(replayed(t, spec, workload.Row{}, workload.Row{Wait: 8 * ms, HasWait: true}, workload.Row{Calls: &own}))
	drawn := func(wait time.Duration) engine.Calls {
		pair := engine.Calls{{CPU: 2 * ms, Wait: wait}, {CPU: 2 * ms, Wait: wait, Parallel: true}}
		return slices.Concat(pair, pair, engine.Calls{{Stage: 1, CPU: 2 * ms}})
	}
	for i, want := range []struct {
		calls     engine.Calls
		cpu, wait time.Duration
	}{
		{drawn(4 * ms), 10 * ms, 16 * ms},
		{drawn(2 * ms), 10 * ms, 8 * ms},
		{engine.Calls{{Stage: 1, CPU: 5 * ms}}, 5 * ms, 0},
	} {
		if r := requests[i]; !slices.Equal(*r.Calls, want.calls) || r.CPU != want.cpu || r.Wait != want.wait {
			t.Errorf("request %d: got  %v %v %v\nwant %v", i, *r.Calls, r.CPU, r.Wait, want)
		}
	}
	if own[0].CPU != 10*ms {
		t.Error("the row's calls were changed")
	}
}
