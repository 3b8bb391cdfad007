package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

func (a *app) presetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets [NAME]",
		Short: "List the built-in scenarios, or print one as TOML",
		Example: `  tuneloop presets
  tuneloop presets overload > mine.toml`,
		Args:      atMostOne("one name"),
		ValidArgs: presetNames(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				text, ok := a.presetText(args[0])
				if !ok {
					return fmt.Errorf("%s: no such preset; did you mean %s?", args[0], scenario.Nearest(args[0], presetNames()))
				}
				return a.print(text)
			}
			var list strings.Builder
			for _, s := range a.presets() {
				fmt.Fprintf(&list, "%-17s %s\n", s.Name, s.About)
			}
			return a.print(list.String())
		},
	}
}
