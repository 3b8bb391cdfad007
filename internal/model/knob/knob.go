// Package knob binds a setting to everything people do with one: type it, turn
// it, read it, and be told what is allowed.
package knob

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
)

// A Value reads and writes one variable.
type Value interface {
	// Set stores what text says. Its error says what is allowed.
	Set(text string) error
	// String is the value as Set reads it.
	String() string
	// Literal is the value as TOML and JSON hold it: a string, a bool, an int64,
	// a float64 or a list of strings.
	Literal() any
	// Allowed describes the values that Set takes.
	Allowed() string
	// Turn moves one step, up if direction is positive and otherwise down.
	Turn(direction int)
	// Position is how far the value is along its range, from 0 to 1, or negative
	// if it has no range.
	Position() float64
}

type choice[T comparable] struct {
	p       *T
	options []T
}

// Choice is one of the options, each known by how it prints. Turning wraps
// around.
func Choice[T comparable](p *T, options ...T) Value { return choice[T]{p, options} }

// Flag is true or false.
func Flag(p *bool) Value { return Choice(p, false, true) }

func (c choice[T]) Set(text string) error {
	for _, option := range c.options {
		if strings.EqualFold(strings.TrimSpace(text), fmt.Sprint(option)) {
			*c.p = option
			return nil
		}
	}
	return fmt.Errorf("%s is not allowed; use %s", input.Quote(text), c.Allowed())
}

func (c choice[T]) String() string    { return fmt.Sprint(*c.p) }
func (c choice[T]) Position() float64 { return -1 }

func (c choice[T]) Literal() any {
	if flag, ok := any(*c.p).(bool); ok {
		return flag
	}
	return c.String()
}

func (c choice[T]) Allowed() string {
	names := make([]string, len(c.options))
	for i, option := range c.options {
		names[i] = fmt.Sprint(option)
	}
	return format.Or(names)
}

func (c choice[T]) Turn(direction int) { *c.p = Cycle(c.options, *c.p, direction) }

// Cycle returns the option after or before current, wrapping around. If current
// is not among them it returns the first or the last.
func Cycle[T comparable](options []T, current T, direction int) T {
	i := slices.Index(options, current)
	if direction > 0 {
		return options[(i+1)%len(options)]
	}
	return options[(max(i, 0)+len(options)-1)%len(options)]
}

type text struct {
	p    *string
	most int
}

// Text is any text of up to most characters.
func Text(p *string, most int) Value { return text{p, most} }

func (t text) Set(s string) error {
	if !utf8.ValidString(s) || utf8.RuneCountInString(s) > t.most {
		return fmt.Errorf("%s is too long or not UTF-8; use %s", input.Quote(s), t.Allowed())
	}
	*t.p = s
	return nil
}

func (t text) String() string    { return *t.p }
func (t text) Literal() any      { return *t.p }
func (t text) Allowed() string   { return fmt.Sprintf("text of up to %d characters", t.most) }
func (t text) Turn(int)          {}
func (t text) Position() float64 { return -1 }
