package rounds

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/observe/launch"
)

// A Variant is one way to run a command.
type Variant struct {
	Label  string // is fit to be shared
	launch launch.Options
	set    []string // knobs
}

var (
	// plainValue matches one that is too short and too simple to be a secret.
	plainValue = regexp.MustCompile(`^([\d.]{0,8}[a-zA-Z]{0,2}|[a-z_-]{1,12})$`)
	secretName = regexp.MustCompile(`(?i)secret|token|pass|key|auth`)
	validName  = regexp.MustCompile(`^[\w-]+$`)
)

// NewVariant takes settings like env.NAME=VALUE, node.FLAG=VALUE, dir=FOLDER, or a knob's. number tells it from the others.
func NewVariant(base launch.Options, settings []string, number int) (Variant, error) {
	v := Variant{launch: base}
	var labels, flags []string
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		kind, name, _ := strings.Cut(key, ".")
		name = strings.TrimPrefix(name, "--")
		switch {
		case (kind == "env" || kind == "node") && !validName.MatchString(name):
			return v, fmt.Errorf("--vary %s: write env.NAME or node.FLAG, as in node.max-semi-space-size=1,16", key)
		case kind == "env":
			v.launch.Env = append(slices.Clip(v.launch.Env), name+"="+value)
			if !plainValue.MatchString(value) || secretName.MatchString(name) {
				setting = fmt.Sprintf("%s #%d", key, number)
			}
		case kind == "node":
			if slices.ContainsFunc(base.Command, func(word string) bool {
				return strings.HasPrefix(strings.ReplaceAll(word, "_", "-")+"=", "--"+name+"=")
			}) {
				return v, fmt.Errorf("--vary %s: the command has that flag itself; take it out", key)
			}
			flags = append(flags, nodeFlag(name, value)...)
		case key == "dir":
			if info, err := os.Stat(value); err != nil || !info.IsDir() {
				return v, fmt.Errorf("--vary dir: %q is not a folder", value)
			}
			v.launch.Dir = value
		default:
			v.set = append(v.set, setting)
		}
		labels = append(labels, setting)
	}
	v.Label = strings.Join(labels, " ")
	v.addFlags(flags)
	return v, nil
}

// nodeFlag is none for a value that is false or empty.
func nodeFlag(name, value string) []string {
	switch value {
	case "", "false":
		return nil
	case "true":
		return []string{"--" + name}
	}
	return []string{"--" + name + "=" + value}
}

// addFlags prefers the command line, since Node takes only some flags from its variable.
func (v *Variant) addFlags(flags []string) {
	switch command := v.launch.Command; {
	case flags == nil:
	case strings.TrimSuffix(filepath.Base(command[0]), ".exe") == "node":
		v.launch.Command = slices.Concat(command[:1], flags, command[1:])
	default:
		v.launch.Env = append(slices.Clip(v.launch.Env), "NODE_OPTIONS="+strings.TrimSpace(os.Getenv("NODE_OPTIONS")+" "+strings.Join(flags, " ")))
	}
}
