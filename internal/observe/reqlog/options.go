package reqlog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/input"
)

// A Role is a part of a request that a field can hold.
type Role string

// The roles.
const (
	Time     Role = "time"
	Duration Role = "duration"
	URL      Role = "url"
	Method   Role = "method"
	Status   Role = "status"
	Process  Role = "process"
)

// Roles lists them all.
func Roles() []Role { return []Role{Time, Duration, URL, Method, Status, Process} }

// Options say what a log does not.
type Options struct {
	Format  Format
	Service string          // whose spans to read, if there are several
	Unit    time.Duration   // of durations that have none written; 0 leaves it to the evidence
	Fields  map[Role]string // the key of each; "" has none read
}

// SetField takes text like "duration=took".
func (o Options) SetField(text string) error {
	part, key, ok := strings.Cut(text, "=")
	role := Role(strings.ToLower(strings.TrimSpace(part)))
	key = strings.TrimSpace(key)
	switch {
	case !ok || !slices.Contains(Roles(), role):
		return errors.New("use PART=NAME, where PART is time, duration, url, method, status or process")
	case key == "" && (role == Time || role == Duration || role == URL):
		return fmt.Errorf("a request needs its %s; name the field that holds it", role)
	}
	o.Fields[role] = key
	return nil
}

// ParseUnit reads a unit such as s, ms, us or ns.
func ParseUnit(word string) (time.Duration, error) {
	if unit := units[strings.ToLower(word)]; unit != 0 {
		return unit, nil
	}
	return 0, fmt.Errorf("%s is not allowed; use s, ms, us or ns", input.Quote(word))
}
