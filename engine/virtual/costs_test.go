package virtual_test

import (
	"maps"
	"reflect"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
)

// A costCase is a request of 10 ms, and who ends when if one cost is 2 ms.
type costCase struct {
	run   engine.Placement
	setUp []func(*bench)
	want  string
}

func costCases() map[string]costCase {
	with := func(run engine.Placement, want string, setUp ...func(*bench)) costCase {
		return costCase{run, setUp, want}
	}
	// With no CoolDown, a path is warm at time 0 and cold after any gap.
	cold := func(b *bench) { b.requests[0].Due = 2 * ms }
	// A ping ends at 2 ms if the loop pays the cost, and at 1 ms if a worker does.
	ping := func(b *bench) { b.block(ms, 0) }
	oneCore := func(b *bench) { b.machine.Cores = 1 }
	connects := func(b *bench) { b.Tasks[0].NewConnection = true }
	queries := func(b *bench) {
		b.Resources = []engine.Resource{{Name: "db"}}
		b.Tasks[0].Stages = &engine.Stages{{Run: engine.IO, Use: "db"}}
		b.requests[0].Calls = &engine.Calls{{Wait: 10 * ms}}
	}
	yields := func(yield engine.Yield) func(*bench) {
		return func(b *bench) { b.Loop.ChunkSize, b.Loop.Yield = 50, yield }
	}
	sleeps := func(b *bench) { b.Loop.ChunkSize, b.Loop.Yield, b.Costs.YieldTimeout = 50, engine.YieldTimeout, ms }
	sends := func(kind engine.PayloadKind) func(*bench) {
		return func(b *bench) { b.work().Payload, b.work().PayloadKind = 1e6, kind }
	}
	return map[string]costCase{
		"YieldImmediate": with(engine.Chunked, "1@12", yields(engine.YieldImmediate)),
		"YieldMicrotask": with(engine.Chunked, "1@12", yields(engine.YieldMicrotask)),
		"YieldTimeout":   with(engine.Chunked, "1@12", yields(engine.YieldTimeout)),

		"Request.Warm":       with(engine.Inline, "1@12"),
		"Request.Cold":       with(engine.Inline, "1@14", cold),
		"CoolDown":           with(engine.Inline, "1@15", cold, func(b *bench) { b.Costs.Request.Cold = 6 * ms }),
		"HandOff.Warm":       with(engine.Pool, "1@12"),
		"HandOff.Cold":       with(engine.Pool, "1@14", cold),
		"HandOffWorker.Warm": with(engine.Pool, "2@1 1@12", ping),
		"HandOffWorker.Cold": with(engine.Pool, "1@14", cold),
		"Accept.Warm":        with(engine.Inline, "1@12", connects),
		"Accept.Cold":        with(engine.Inline, "1@14", connects, cold),
		"Query.Warm":         with(engine.IO, "1@12", queries),
		"Query.Cold":         with(engine.IO, "1@16", queries, cold),

		"ObjectSend":    with(engine.Pool, "2@2 1@12", sends(engine.Object), ping),
		"ObjectReceive": with(engine.Pool, "2@1 1@12", sends(engine.Object), ping),
		"BufferSend":    with(engine.Pool, "2@2 1@12", sends(engine.Buffer), ping),
		"BufferReceive": with(engine.Pool, "2@1 1@12", sends(engine.Buffer), ping),
		"StringSend":    with(engine.Pool, "2@2 1@12", sends(engine.String), ping),
		"StringReceive": with(engine.Pool, "2@1 1@12", sends(engine.String), ping),
		"Transfer":      with(engine.Pool, "2@2 1@12", sends(engine.Buffer), ping, func(b *bench) { b.work().Transfer = true }),

		"Spawn":       with(engine.Spawn, "2@2 1@12", ping),
		"SpawnHelper": with(engine.Spawn, "1@12", oneCore),

		"TimerGrain": with(engine.Chunked, "1@12", sleeps),
		"TimerSlack": with(engine.Chunked, "1@13", sleeps),
		"TimeSlice":  with(engine.Pool, "2@2 1@11", oneCore, func(b *bench) { b.block(ms, ms) }),
	}
}

// durations returns every duration in a struct, by a name such as Request.Warm.
func durations(prefix string, v reflect.Value) map[string]*time.Duration {
	all := map[string]*time.Duration{}
	for field, value := range v.Fields() {
		if value.Kind() == reflect.Struct {
			maps.Copy(all, durations(prefix+field.Name+".", value))
		} else {
			all[prefix+field.Name] = value.Addr().Interface().(*time.Duration)
		}
	}
	return all
}

func costsByName(c *engine.Costs) map[string]*time.Duration {
	return durations("", reflect.ValueOf(c).Elem())
}

func TestEveryCostIsPaid(t *testing.T) {
	cases := costCases()
	for name, measured := range costsByName(new(engine.NodeCosts())) {
		t.Run(name, func(t *testing.T) {
			if *measured <= 0 {
				t.Errorf("NodeCosts has %v for it", *measured)
			}
			tc, ok := cases[name]
			if !ok {
				t.Fatal("it has no case in costCases")
			}
			ends := func(cost time.Duration) string {
				b := newBench(tc.run, 10*ms)
				for _, setUp := range tc.setUp {
					setUp(b)
				}
				*costsByName(&b.Costs)[name] = cost
				return b.finish(t)
			}
			if got := ends(2 * ms); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
			if ends(0) == tc.want {
				t.Error("its case passes without it")
			}
		})
	}
}
