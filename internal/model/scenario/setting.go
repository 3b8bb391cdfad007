package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Setting is a knob's key and a value for it, as --set takes them.
type Setting struct{ Key, Value string }

func (s Setting) String() string { return s.Key + "=" + s.Value }

// keyAndValue allows for "=" in the name of a task or a resource. Of their values only that
// of use can hold one, since it is a resource's name. No other key holds one.
var keyAndValue = regexp.MustCompile(`(?is)^\s*(task\..*\.use\s*|(?:task|resource)\..*|[^=]*)=(.*)$`)

// ParseSetting reads KEY=VALUE.
func ParseSetting(text string) (Setting, error) {
	match := keyAndValue.FindStringSubmatch(text)
	if match == nil {
		return Setting{}, errors.New("write it as KEY=VALUE, like pool.size=4")
	}
	key, value := match[1], strings.TrimSpace(match[2])
	if n := len(value); n >= 2 && value[0] == '"' && value[n-1] == '"' {
		value = value[1 : n-1] // copied from a file, quotes and all
	}
	return Setting{strings.TrimSpace(key), value}, nil
}

// With returns a copy of s with the given settings.
func (s *Scenario) With(settings ...Setting) (*Scenario, error) {
	c := s.Clone()
	for _, setting := range settings {
		k, err := c.Knob(setting.Key)
		if err == nil {
			err = k.Set(setting.Value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting.Key, err)
		}
	}
	// A pool that is made smaller takes its minimum with it.
	if c.Pool.MinSize == s.Pool.MinSize {
		c.Pool.MinSize = min(c.Pool.MinSize, c.Pool.Size)
	}
	if key, err := c.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return c, nil
}

// Turned is the setting one step from a knob's present value.
func (s *Scenario) Turned(key string, direction int) (Setting, error) {
	k, err := s.Clone().Knob(key)
	if err != nil {
		return Setting{}, err
	}
	k.Turn(direction)
	return Setting{k.Key, k.String()}, nil
}
