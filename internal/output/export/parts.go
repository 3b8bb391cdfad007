package export

import (
	"embed"
	"regexp"
	"strings"
)

// Each part is a module that type-checks where it lies. Parts that declare the
// same name are alternatives.
//
//go:embed js/*.mjs
var js embed.FS

// linkage matches the lines by which parts find each other, which have no use
// once they share a file. What users import is exported where it is declared.
var linkage = regexp.MustCompile(`(?m)^(import |/\*\* @import |export \{).*\n`)

// parts returns the code that the scenario needs, each part after those it uses.
func (m module) parts() []string {
	var parts []string
	for _, p := range []struct {
		name   string
		needed bool
	}{
		{"priority", m.queues() || m.sheds()},
		{"unmarked-normal", (m.queues() || m.sheds()) && !m.live},
		{"unmarked-by-mix", m.live},
		{"priority-queue", m.queues()},
		{"task-priority", m.prioritized() || m.guards()},
		{"gate", m.guards() || m.gated()},
		{"workers", m.guards()},
		{"guard", m.guards()},
		{"shed-by-lag", m.sheds()},
		{"shed-never", m.admits() && !m.sheds()},
		{"admit", m.admits()},
		{"yield-" + m.Loop.Yield.String(), !m.live},
		{"yield-any", m.live},
		{"chunks", true},
		{"lists-unseen", m.gated() && !m.live},
		{"lists-seen", m.live},
		{"run-chunks", m.Loop.ChunksPerTurn == 0 && !m.live},
		{"run-chunks-in-turns", m.Loop.ChunksPerTurn > 0 || m.live},
		{"for-each", !m.gated()},
		{"for-each-gated", m.gated()},
		{"pool-queue", m.live},
		{"tuned-pool", m.live},
		{"live", m.live},
	} {
		if p.needed {
			parts = append(parts, part(p.name))
		}
	}
	return parts
}

func part(name string) string {
	text, err := js.ReadFile("js/" + name + ".mjs")
	if err != nil {
		panic(err) // a broken build
	}
	return strings.TrimSpace(linkage.ReplaceAllString(string(text), "")) + "\n"
}
