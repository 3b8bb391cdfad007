package audit

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// affinity tells whether this process may run on a core with a name like "cpu3".
func affinity() func(core string) bool {
	var set unix.CPUSet
	unknown := unix.SchedGetaffinity(0, &set) != nil
	return func(core string) bool {
		n, err := strconv.Atoi(strings.TrimPrefix(core, "cpu"))
		return unknown || err == nil && set.IsSet(n)
	}
}
