package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// knobFlag lets a flag be checked, and its errors worded, as a setting is.
type knobFlag struct {
	knob.Value
	kind string
}

func (f knobFlag) Type() string { return f.kind }

// choice adds a flag that takes one of a few words.
func choice[T ~string](cmd *cobra.Command, name string, p *T, usage string, options ...T) {
	words := make([]string, len(options))
	for i, option := range options {
		words[i] = string(option)
	}
	cmd.Flags().Var(knobFlag{knob.Choice(p, options...), strings.Join(words, "|")}, name, usage)
	complete(cmd, name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}
