package trace

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// A cell of the calls column is like "auth=0/2 query=0/4.5&query=0/5.1 render=3". A
// call is STAGE=CPU_MS/WAIT_MS, a space separates those in a row, and "&" joins
// those at once. One of those that waits for the call N places before it has "@N" after
// it, or "^N" if it takes over that one's slot. Then comes "~" if the loop turns after it, and
// "!" if it ends a transaction. No spreadsheet takes that for a date or a formula.
// A wait that counts from when the request was read has ".." before it.

var errCallForm = errors.New("write each as STAGE=CPU_MS/WAIT_MS, like query=0.2/4.5, with a space between those in a row and & between those at once")

// FormatCalls writes a request's calls as a cell.
func FormatCalls(calls engine.Calls, task *scenario.Task) string {
	var cell []byte
	appendMillis := func(d time.Duration) { cell = strconv.AppendFloat(cell, stats.Millis(d).Float(), 'f', -1, 64) }
	for i, call := range calls {
		switch {
		case i == 0:
		case call.Parallel:
			cell = append(cell, '&')
		default:
			cell = append(cell, ' ')
		}
		id := task.StageID(call.Stage)
		if strings.ContainsFunc(id, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			id = strconv.Itoa(call.Stage + 1)
		}
		cell = append(cell, id+"="...)
		appendMillis(call.CPU)
		if call.Wait > 0 {
			cell = append(cell, '/')
			if call.Until {
				cell = append(cell, ".."...)
			}
			appendMillis(call.Wait)
		}
		if call.After > 0 {
			mark := byte('@')
			if call.Inherits {
				mark = '^'
			}
			cell = strconv.AppendInt(append(cell, mark), int64(call.After), 10)
		}
		if call.Yield {
			cell = append(cell, '~')
		}
		if call.Release {
			cell = append(cell, '!')
		}
	}
	return string(cell)
}

var spacedJoin = regexp.MustCompile(`\s*&\s*`)

func parseCalls(cell string, task *scenario.Task) (*engine.Calls, error) {
	if strings.Contains(cell, " &") || strings.Contains(cell, "& ") {
		cell = spacedJoin.ReplaceAllString(cell, "&")
	}
	calls := make(engine.Calls, 0, min(strings.Count(cell, "="), scenario.MaxCalls))
	for together := range strings.FieldsSeq(cell) {
		first := len(calls)
		for text := range strings.SplitSeq(together, "&") {
			call, err := parseCall(text, task)
			if err != nil {
				return nil, err
			}
			if len(calls) == scenario.MaxCalls {
				return nil, fmt.Errorf("too many; a request may have up to %d", scenario.MaxCalls)
			}
			if int(call.After) > len(calls)-first {
				return nil, fmt.Errorf("%s waits for a call that is not joined to it by &", input.Quote(text))
			}
			call.Parallel = len(calls) > first
			calls = append(calls, call)
		}
	}
	return &calls, nil
}

func parseCall(text string, task *scenario.Task) (call engine.Call, err error) {
	id, costs, _ := strings.Cut(text, "=")
	costs, call.Release = strings.CutSuffix(costs, "!")
	costs, call.Yield = strings.CutSuffix(costs, "~")
	call.Inherits = strings.Contains(costs, "^")
	costs, after, follows := strings.Cut(strings.Replace(costs, "^", "@", 1), "@")
	cpu, wait, waits := strings.Cut(costs, "/")
	var ok bool
	call.CPU, ok = parseCost(cpu)
	if ok && waits {
		wait, call.Until = strings.CutPrefix(wait, "..")
		call.Wait, ok = parseCost(wait)
	}
	if ok && follows {
		places, err := strconv.ParseUint(after, 10, 16)
		call.After, ok = int32(places), err == nil && places > 0
	}
	if !ok {
		return call, fmt.Errorf("%s is not allowed; %w", input.Quote(text), errCallForm)
	}
	call.Stage = task.StageIndex(id)
	if call.Stage < 0 {
		return call, task.UnknownStage(id)
	}
	return call, nil
}

func parseCost(text string) (time.Duration, bool) {
	ms, err := strconv.ParseFloat(text, 64)
	cost := math.Round(ms * float64(time.Millisecond))
	return time.Duration(cost), err == nil && cost >= 0 && cost <= float64(maxCost)
}
