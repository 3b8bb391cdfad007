// Package preset holds the built-in scenarios: each shows one fault, and says
// what cures it.
package preset

import "embed"

//go:embed *.toml
var files embed.FS

// Tour names the demo's script. Text has it, but it is not among the Names.
const Tour = "tour"

// Names lists the presets, in an order that makes a course.
func Names() []string {
	return []string{
		"blocking", "chunking", "starvation", "priorities", "pool-sizing", "spawn-vs-pool", "overload",
		"tiny-tasks", "big-payload", "crashing-workers", "io-in-workers", "threadpool", "container",
		"n-plus-one", "connection-pool", "transaction", "fan-out", "gc",
		"cluster-vs-pool", "retry-storm", "liveness-spiral",
	}
}

// Text returns a preset as TOML.
func Text(name string) (string, bool) {
	data, err := files.ReadFile(name + ".toml")
	return string(data), err == nil
}
