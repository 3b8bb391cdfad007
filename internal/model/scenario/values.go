package scenario

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/workload"
)

const maxWeight = 1_000_000_000

// namedMixes are what the priority mix turns through, from the most urgent
// traffic to the least.
var namedMixes = []struct {
	name string
	mix  workload.Mix
}{
	{"urgent", workload.Mix{60, 40, 0, 0}},
	{"tiered", workload.Mix{5, 15, 60, 20}},
	{"background", workload.Mix{0, 5, 15, 80}},
	{"normal", workload.Mix{0, 0, 1, 0}},
	{"even", workload.Mix{25, 25, 25, 25}},
}

// MixName is the name of the scenario's priority mix, or "".
func (s *Scenario) MixName() string {
	for _, named := range namedMixes {
		if named.mix == s.Mix {
			return named.name
		}
	}
	return ""
}

// ParsePriority reads a priority's name.
func ParsePriority(name string) (p engine.Priority, err error) {
	err = knob.Choice(&p, engine.Critical, engine.High, engine.Normal, engine.Low).Set(name)
	return p, err
}

// mixValue is the priority mix as a whole.
type mixValue struct{ mix *workload.Mix }

// Set takes a name, "5/15/60/20", or "{ high = 1, low = 3 }".
func (m mixValue) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	for _, named := range namedMixes {
		if text == named.name {
			*m.mix = named.mix
			return nil
		}
	}
	notAllowed := fmt.Errorf("%s is not allowed; use %s", input.Quote(text), m.Allowed())
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/,{}", r) })
	var mix workload.Mix
	for i, part := range parts {
		p := engine.Priority(i)
		if name, weight, named := strings.Cut(part, "="); named {
			var err error
			if p, err = ParsePriority(name); err != nil {
				return err
			}
			part = weight
		} else if len(parts) != len(mix) {
			return notAllowed
		}
		if err := knob.Real(&mix[p], 1, maxWeight).Set(part); err != nil {
			return err
		}
	}
	*m.mix = mix
	return nil
}

func (m mixValue) String() string {
	var weights []string
	for _, w := range m.mix {
		weights = append(weights, strconv.FormatFloat(w, 'f', -1, 64))
	}
	return strings.Join(weights, "/")
}

func (m mixValue) Literal() any      { return m.String() }
func (m mixValue) Position() float64 { return -1 }

func (m mixValue) Allowed() string {
	options := []string{"four weights like 5/15/60/20"}
	for _, named := range namedMixes {
		options = append(options, named.name)
	}
	return format.Or(options)
}

func (m mixValue) Turn(direction int) {
	var mixes []workload.Mix
	for _, named := range namedMixes {
		mixes = append(mixes, named.mix)
	}
	*m.mix = knob.Cycle(mixes, *m.mix, direction)
}

// followsSize is the minimum size of a pool that never shrinks when idle.
const followsSize = -1

// minSizeValue is a count of workers, or "size".
type minSizeValue struct{ pool *engine.PoolSettings }

func (m minSizeValue) count() knob.Value { return knob.Count(&m.pool.MinSize, 0, MaxWorkers) }

func (m minSizeValue) Set(text string) error {
	if strings.EqualFold(strings.TrimSpace(text), "size") {
		m.pool.MinSize = followsSize
		return nil
	}
	return m.count().Set(text)
}

func (m minSizeValue) Literal() any {
	if m.pool.MinSize == followsSize {
		return "size"
	}
	return m.count().Literal()
}

func (m minSizeValue) String() string    { return fmt.Sprint(m.Literal()) }
func (m minSizeValue) Allowed() string   { return `a whole number from 0 to pool.size, or "size"` }
func (m minSizeValue) Position() float64 { return -1 }

func (m minSizeValue) Turn(direction int) {
	if m.pool.MinSize == followsSize {
		m.pool.MinSize = m.pool.Size
	}
	m.count().Turn(direction)
	if m.pool.MinSize >= m.pool.Size {
		m.pool.MinSize = followsSize
	}
}
