package reqlog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
)

// mayBeThousands matches a number of milliseconds whose comma may be of either kind:
// koa-logger writes 1,234ms, and much of the world writes 22,561 ms.
var mayBeThousands = regexp.MustCompile(`^\(?[1-9]\d{0,2},\d{3}(\.\d+)? ?(?i:ms|msecs?|millis|milliseconds?)\)?$`).MatchString

// withoutComma rewrites the comma in a duration, if it has one.
func withoutComma(text string, decimal bool) string {
	if !decimal && strings.Contains(text, ",") && mayBeThousands(text) {
		return strings.Replace(text, ",", "", 1)
	}
	return strings.Replace(text, ",", ".", 1)
}

// chooseComma settles what a comma in a duration means. One that cannot be between thousands
// shows that all are decimal. Otherwise a duration with none, or with a point, shows that none is.
func (p *plan) chooseComma(s *survey) error {
	values := slices.DeleteFunc(slices.Clone(s.values[p.duration]), func(value string) bool { return !hasUnit(value) || value[0] == '{' })
	hasComma := func(value string) bool { return strings.Contains(value, ",") }
	p.decimalComma = slices.ContainsFunc(values, func(value string) bool { return hasComma(value) && !mayBeThousands(value) })
	grouped := slices.ContainsFunc(values, func(value string) bool { return !hasComma(value) || strings.Contains(value, ".") })
	if len(values) > 0 && !p.decimalComma && !grouped {
		return ambiguityError{fmt.Errorf("nothing shows whether the comma in %s is a decimal one or marks thousands; write the durations with a point, or with no comma", input.Quote(values[0]))}
	}
	return nil
}
