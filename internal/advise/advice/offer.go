package advice

import (
	"fmt"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/advise/cure"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/demand"
)

// An offer is a cure that has been tried, and what came of it.
type offer struct {
	id, key         string
	text            string   // it starts in lower case
	set             []string // nil if the knob is only named
	figures         *stats.Figures
	cause           scenario.Cause
	remedy          scenario.Remedy
	assumesItems    bool
	addsConnections bool
	after           cure.Goal
	enough          bool // for that goal
}

// nearness puts first what is enough for a goal, then what only just meets it, and then
// what comes nearest, in steps that are wider than chance.
func (o offer) nearness(goal cure.Goal) int {
	switch {
	case o.enough:
		return 0
	case o.after.Met:
		return 1
	}
	return 2 + int(4*o.after.Excess()/goal.Excess())
}

func (t *trials) describe(c cure.Cure, step []scenario.Setting, after cure.Goal, r *result) offer {
	o := offer{id: t.id(c, after), key: c.Key, remedy: c.Remedy, assumesItems: c.AssumesItems(), cause: c.Cause, addsConnections: c.AddsConnections, after: after, figures: r.Figures}
	var changes []string
	for _, setting := range step {
		changes = append(changes, t.phrase(c, setting))
		if c.Remedy != scenario.Relaxing {
			o.set = append(o.set, setting.String())
		}
	}
	o.text = fmt.Sprintf("with %s, %s", strings.Join(changes, " and "), after.Outcome(r.Figures))
	switch {
	case c.AssumesItems():
		o.text += ", if it works through a list"
	case c.Key == scenario.Processes && len(t.s.Resources) > 0:
		more, _ := t.s.With(step...) // it has been run
		o.text += fmt.Sprintf(", but connections in all would be %s, not %s", more.Connections(), t.s.Connections())
	case c.Remedy == scenario.Refusing:
		o.text += fmt.Sprintf(", but %s of all requests would be refused", format.Percent(float64(r.Requests.Rejected)/float64(r.Requests.Offered)))
	case t.slows(r) && (after.Kind != cure.Latency || after.Value == nil || after.Task != ""):
		o.text += fmt.Sprintf(", but latency p99 would rise from %v to %v", t.base.Latency.P99, r.Latency.P99)
	}
	o.text = strings.TrimSpace(o.text + ". " + c.Note)
	return o
}

// phrase says what a setting makes so, as "db size 10" or "report in chunks".
func (t *trials) phrase(c cure.Cure, setting scenario.Setting) string {
	k, _ := t.s.Knob(setting.Key)
	switch {
	case k.Remedy == scenario.Moving:
		return c.Work.Phrase() + " " + map[engine.Placement]string{
			engine.Inline: "inline", engine.Chunked: "in chunks", engine.Pool: "on the worker pool", engine.Threadpool: "on libuv's threads",
		}[c.To]
	case scenario.IsZero(setting.Value):
		return "no " + k.Key
	case c.Remedy == scenario.Relaxing:
		return k.Key + " at " + setting.Value
	}
	if k.Position() < 0 {
		return k.Key + " = " + setting.Value
	}
	return k.Label + " " + setting.Value
}

// id tells a place that has too much work on average from one that has it only at times.
func (t *trials) id(c cure.Cure, goal cure.Goal) string {
	const saturated = 0.9
	d := demand.Of(t.s, t.base.Tasks, demand.Span(t.s, t.base.Figures))
	switch {
	case c.ID == "pool-saturated" && d.Workers <= saturated*float64(t.s.Pool.Size):
		return "pool-bursts"
	case c.ID == "blocking-task" && c.Work.Run == engine.Chunked && goal.Kind == cure.Lag && d.Loop <= saturated:
		return "chunks-too-large"
	case c.ID == "blocking-task" && (c.Work.Run == engine.Chunked || d.Loop > saturated):
		return "loop-saturated"
	}
	return c.ID
}
