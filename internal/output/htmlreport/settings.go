package htmlreport

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/simulate/runner"
)

// settingRows makes two tables: the settings that the runs differ in or that
// people ask about first, and the rest. Neither has a setting that had no effect
// on any run. One with no settings is nil.
func settingRows(runs []Run) (first, rest [][]string) {
	header, keys := []string{"key"}, map[string]any{}
	var columns []map[string]any
	for _, run := range runs {
		if len(run.Report.Settings) == 0 {
			continue // a watched process has none
		}
		settings := settingsInEffect(run)
		header, columns = append(header, run.Label), append(columns, settings)
		maps.Copy(keys, settings)
	}
	defaults := scenario.New().Values()
	headline := []string{scenario.PoolSize, scenario.ChunkSize, scenario.PriorityMix, "pool.queue_limit", "load.rate", "load.trace"}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		row := []string{key}
		for _, settings := range columns {
			row = append(row, settingText(settings[key]))
		}
		acts := func(text string) bool { return text != format.None && !isNeutral(key, text, defaults) }
		if !slices.ContainsFunc(row[1:], acts) {
			continue
		}
		into := &rest
		if slices.Contains(headline, key) || slices.Min(row[1:]) != slices.Max(row[1:]) {
			into = &first
		}
		if *into == nil {
			*into = [][]string{header}
		}
		*into = append(*into, row)
	}
	return first, rest
}

// settingsInEffect leaves out what could have no effect on the run, whatever its value.
func settingsInEffect(run Run) map[string]any {
	settings := maps.Clone(run.Report.Settings)
	s := run.Timeline.Scenario()
	if s == nil {
		return settings
	}
	for _, k := range s.Knobs() {
		unranked := k.Group == scenario.GroupPriority && !s.UsesPriorities()
		realMachine := k.Group == scenario.GroupMachine && run.Report.Clock != string(runner.Virtual)
		if k.Moot != "" || unranked || realMachine {
			delete(settings, k.Key)
		}
	}
	return settings
}

// isNeutral reports whether a value changes nothing: it leaves a feature off, a
// scale at 1, or the priorities and Node's costs as they come.
func isNeutral(key, text string, defaults map[string]any) bool {
	if usual, known := defaults[key]; known && text != settingText(usual) {
		return false
	}
	switch {
	case key == scenario.PriorityMix, strings.HasPrefix(key, "costs."):
		return true
	case strings.HasSuffix(key, "scale"):
		return text == "1"
	}
	return slices.Contains([]string{"", "0", "0s", "0B", "false", "none"}, text)
}

func settingText(value any) string {
	switch value := value.(type) {
	case nil:
		return format.None
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
