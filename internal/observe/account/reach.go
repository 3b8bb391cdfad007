package account

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/account/timeline"
)

func isTaskName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= scenario.MaxName && name == strings.TrimSpace(format.Text(name))
}

// IsTarget reports whether a key is one of the SLO's, which tuneloop keeps to itself.
func IsTarget(key string) bool {
	_, isRoutes := nameInKey(key, "task", "slo_p99")
	return isRoutes || strings.HasPrefix(key, "slo.")
}

// WayOf is how the knob with a key may act on a process. It is "" for a key that is never sent to one.
func WayOf(key string) scenario.Way {
	kind, name := scenario.KindOf(key)
	isNamed := strings.Contains(kind.Key, scenario.AnyName)
	if kind.Way == scenario.ByPool && !timeline.IsPoolName(name) || isNamed && !isTaskName(name) {
		return ""
	}
	return kind.Way
}

// lacks says what would make a knob act on the process, or is "" if it does.
func (l *knobs) lacks(k scenario.Knob) string {
	key := k.Key
	if key == scenario.PriorityMix {
		key += "." + engine.Normal.String() // the probe knows only the weights
	}
	_, acts := l.Knobs[key]
	switch takes := string(WayOf(key)); {
	case acts && takes != "", IsTarget(key):
		return ""
	case takes != "" && k.Way != scenario.ByPool && !l.Module:
		return takes + ", from the module that export --live writes"
	case takes != "":
		return "the app has yet to " + takes
	case key == "io.threads":
		return "start it with another UV_THREADPOOL_SIZE"
	case k.Group == scenario.GroupGC:
		return "start it with other heap flags"
	case k.Group == scenario.GroupPool, k.Group == scenario.GroupIO:
		return "set it in the app's code, and start it again"
	}
	return "it acts on the scenario that s saves"
}

// settings is a scenario with a process's knobs, at the given values. It has no traffic:
// its first task only stands for whatever uses those knobs.
func (l *knobs) settings(placeholder *scenario.Scenario, values scenario.Values) *scenario.Scenario {
	s := placeholder.Clone()
	s.Take(values)
	use := func(run engine.Placement, resource string) {
		stage := scenario.NewStage("")
		stage.Run, stage.Use = run, resource
		s.Tasks[0].Stages = append(s.Tasks[0].Stages, stage)
	}
	if _, acts := l.Knobs[scenario.PoolSize]; acts {
		use(engine.Pool, "")
	}
	if _, acts := l.Knobs[scenario.ChunkSize]; acts {
		use(engine.Chunked, "")
	}
	for _, r := range s.Resources {
		use(engine.IO, r.Name)
	}

	reach := scenario.Reach{}
	for _, k := range s.Knobs() {
		if _, known := values[k.Key]; k.Live() && cmp.Or(known, k.Term == "") {
			reach[k.Key] = l.lacks(k)
		}
	}
	s.Reach = reach
	return s
}
