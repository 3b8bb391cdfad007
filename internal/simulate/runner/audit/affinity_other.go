//go:build !linux

package audit

// affinity tells whether this process may run on a core.
func affinity() func(core string) bool { return func(string) bool { return true } }
