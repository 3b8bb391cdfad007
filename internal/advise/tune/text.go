package tune

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// Verdict is the answer in a few sentences. It claims no more than was searched.
func (r *Result) Verdict() string {
	var within string
	if len(r.Only) > 0 {
		within = "changing only " + format.Or(r.Only) + ", "
	} else if r.real {
		within = "with the knobs that act on this process, "
	}
	if r.Stretch != nil && r.Met && !r.Stretch.Met {
		return "These settings meet the SLO over the whole trace, but not in its busiest stretch."
	} else if r.Stretch != nil {
		within = "in the busiest stretch, " + within
	}
	_, sized := r.Settings[scenario.PoolSize]
	switch unchanged := len(r.Changes) == 0; {
	case r.Untested != nil && !r.After.SLO.Missed():
		return "The SLO is not met, because part of it is untested. " + r.Reason
	case r.Met && unchanged && sized:
		return "The settings meet the SLO as they are, and " + within + "no fewer workers would."
	case r.Met && unchanged:
		return "The settings meet the SLO as they are."
	case r.Met && sized:
		return sentence("%sthese settings meet the SLO with the fewest workers and the least change", within)
	case r.Met:
		return sentence("%sthese settings meet the SLO with the least change", within)
	case r.Replicas > 0 && r.movesWouldDo():
		return sentence("%sno settings tried meet the SLO in %s, unless work moves", within, r.ownProcesses()) + fmt.Sprintf(" %s With no change to the code, %s.", r.Reason, r.replicasWould())
	case r.Replicas > 0:
		return sentence("%sno settings tried meet the SLO in %s", within, r.ownProcesses()) + fmt.Sprintf(" %s %s.", r.Reason, r.replicasWould())
	case r.movesWouldDo():
		return sentence("%sno settings tried meet the SLO, unless work moves", within) + " " + r.Reason
	}
	return sentence("%sno settings tried meet the SLO", within) + " " + r.Reason
}

func (r *Result) movesWouldDo() bool { return r.PlacementReplicas == r.own.Cluster.Processes }

func (r *Result) ownProcesses() string {
	if n := r.own.Cluster.Processes; n > 1 {
		return fmt.Sprintf("%d processes", n)
	}
	return "one process"
}

func (r *Result) replicasWould() string {
	if r.Tuned.Cluster.Machines == engine.OwnMachines {
		return fmt.Sprintf("%d replicas would, each on a machine of its own", r.Replicas)
	}
	return fmt.Sprintf("%d replicas would, as processes on this one machine", r.Replicas)
}

// Remarks are what else there is to know of the answer, a sentence or two each.
func (r *Result) Remarks() (remarks []string) {
	say := func(text string, args ...any) { remarks = append(remarks, fmt.Sprintf(text, args...)) }
	list := func(words []string) string { return strings.Join(words, ", ") }
	if r.Stretch != nil {
		say("%s", r.stretchRemark())
	}
	if idle := r.idleRemark(); idle != "" {
		say("%s", idle)
	}
	if r.doubt != "" {
		say("Your own settings meet the SLO in this one run, but %s.", r.doubt)
	}
	if r.Wider != nil && r.real {
		say("Knobs that cannot act on it now would do (%s).", list(r.Wider))
	} else if r.Wider != nil {
		say("Without --only, %s would do (%s).", r.ownProcesses(), list(r.Wider))
	}
	if r.Advised != nil {
		say("%s", sentence("%s would do with a change that tune does not search (%s)", r.ownProcesses(), list(r.Advised)))
	}
	if r.Placement != nil {
		enough := "One process"
		if r.PlacementReplicas > 1 && r.movesWouldDo() {
			enough = "These " + r.ownProcesses()
		} else if r.PlacementReplicas > 1 {
			enough = format.Count(r.PlacementReplicas, "replica")
		}
		next := "--placement searches such moves."
		if r.real {
			next = "s saves the traffic, for tuneloop tune --placement."
		}
		say("%s would do if tasks moved, which means a code change (%s). %s", enough, list(r.Placement), next)
	}
	if r.Alternative != nil {
		say("Chunks would do instead of the pool, if it works through a list (%s).", list(r.Alternative))
	}
	remarks = append(remarks, r.notes...)
	if assumption := r.Assumption(); assumption != "" {
		say("%s", assumption)
	}
	switch before, after := r.Before.Requests, r.After.Requests; {
	case r.Replicas == 0 || after.Rejected == 0:
	case stats.TooMany(after.Rejected, after.Offered):
		say("These settings turn away %s of all requests at the peaks, for the sake of the tasks with a target.", format.Percent(after.MissRate()))
	case after.MissRate() > before.MissRate():
		say("These settings turn away %d of %d requests, within the 1%% that p99 allows. To keep the queue limits as they are, name the other keys in --only.", after.Rejected, after.Offered)
	}
	if r.Unscripted != nil {
		say("A [[step]] would override the answer, so the search and --out take %s out of the steps.", list(r.Unscripted))
	}
	if r.Headroom != nil {
		say("Headroom: %v.", r.Headroom)
	}
	tried := fmt.Sprintf("Tried %s in %s", format.Count(r.Candidates, "setting"), format.Count(r.Runs, "run"))
	switch {
	case len(r.Confirmed) == 0 || r.real:
		say("%s.", tried)
	case r.Tuned.Load.Trace != "":
		say("%s. The trace is the same on every seed, so check the answer against another trace.", tried)
	default:
		say("%s; confirmed on %d seeds that the search did not use.", tried, len(r.Confirmed))
	}
	return remarks
}

// Assumption says so if the answer rests on items that nobody gave, and is otherwise "".
func (r *Result) Assumption() string {
	if len(r.AssumedItems) == 0 {
		return ""
	}
	return fmt.Sprintf("Chunking assumes the default of %d items a request for %s. The chunk size depends on that: set items to the length of the real list, and tune again.",
		scenario.DefaultItems, strings.Join(r.AssumedItems, ", "))
}

func (h *Headroom) String() string {
	bound := "up to"
	switch {
	case h.Factor == 1:
		return "none could be confirmed; --headroom 1.5 finds settings with a margin"
	case h.AtLeast:
		bound = "at least to"
	}
	return fmt.Sprintf("they hold %s %s requests a second, %g times the present traffic", bound, format.Number(h.Rate), h.Factor)
}

// Rows is the table of settings and figures, before and after, with a header.
func (r *Result) Rows() [][]string {
	rows := [][]string{{"", "before", r.afterTitle(), "limit"}}
	for _, change := range r.Changes {
		rows = append(rows, []string{change.Key, change.From, change.To, ""})
	}
	add := func(name string, limit time.Duration, cell func(*report.Report) string) {
		row := []string{name, cell(r.Before), cell(r.After), ""}
		if limit > 0 {
			row[3] = format.Duration(limit)
		}
		rows = append(rows, row)
	}
	targets := r.Tuned.Final().Targets()
	add("lag p99", targets.Lag, func(r *report.Report) string { return r.Lag.P99.String() })
	add("latency p99", targets.Latency, func(r *report.Report) string { return r.Latency.P99.Of(r.Requests) })
	for _, task := range targets.Tasks {
		if task.Latency > 0 {
			add(task.Name+" p99", task.Latency, func(r *report.Report) string {
				return r.Tasks[task.Name].Latency.P99.Of(r.Tasks[task.Name].Requests)
			})
		}
	}
	if r.Before.Batch {
		add("the batch is", 0, (*report.Report).BatchEnd)
	}
	add("missed", 0, func(r *report.Report) string { return format.Percent(r.Requests.MissRate()) })
	slo := r.After.SLO.String()
	if r.Replicas == 0 && r.After.SLO.Met {
		slo = "met, see above" // by falling behind, or by turning work away
	}
	rows = append(rows, []string{"SLO", r.Before.SLO.String(), slo, ""})
	if r.oneRun() {
		rows[0][2] = asItIs
		for i, row := range rows {
			rows[i] = slices.Delete(row, 1, 2)
		}
	}
	return rows
}

const asItIs = "as it is"

// oneRun reports whether After is just Before again.
func (r *Result) oneRun() bool {
	return len(r.Changes) == 0 && r.Unscripted == nil && r.Tuned.Seed == r.own.Seed
}

func (r *Result) afterTitle() string {
	switch {
	case r.Replicas > 0:
		return "after"
	case r.Tuned.Seed == r.own.Seed:
		return "nearest"
	}
	return fmt.Sprintf("nearest, seed %d", r.Tuned.Seed)
}

// Flags is the answer as --set flags, or "" if there is nothing to set.
func (r *Result) Flags() string {
	if r.Replicas == 0 || len(r.Changes) == 0 {
		return ""
	}
	var settings []string
	for _, change := range r.Changes {
		settings = append(settings, change.Key+"="+change.To)
	}
	return report.SetFlags(settings)
}

// Text is the result for a person.
func (r *Result) Text() string {
	text := r.Before.Title() + "\n\n" + format.Paragraph("", r.Verdict()) + "\n" + format.Table(r.Rows(), 1) + "\n"
	for _, remark := range r.Remarks() {
		text += format.Paragraph("", remark)
	}
	if flags := r.Flags(); flags != "" {
		text += "\n" + flags + "\n"
	}
	return text
}
