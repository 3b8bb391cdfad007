package kernel

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Limits are how much of the machine a process may use. Zero is for not known, or no limit.
type Limits struct {
	Cores int     // that it may run on
	Quota float64 // in cores

	group string // the folder of the control group that has the quota
}

// Throttled is the total time for which the quota has frozen the process's group, over all its cores.
func (l Limits) Throttled() time.Duration {
	if l.group == "" {
		return 0
	}
	units := map[string]time.Duration{"throttled_usec": time.Microsecond, "throttled_time": time.Nanosecond} // of version 2, and of 1
	fields := fieldsOf(l.group, "cpu.stat")
	for i := 0; i+1 < len(fields); i += 2 {
		if unit, found := units[fields[i]]; found {
			count, _ := strconv.ParseInt(fields[i+1], 10, 64)
			return time.Duration(count) * unit
		}
	}
	return 0
}

// tighten takes the least quota of a control group and of those above it, up to where they are mounted.
func (l *Limits) tighten(mount, group string) {
	for dir := filepath.Join(mount, group); strings.HasPrefix(dir, mount); dir = filepath.Dir(dir) {
		fields := fieldsOf(dir, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") // version 2 has the first alone
		if len(fields) == 2 {
			allowed, _ := strconv.ParseFloat(fields[0], 64) // "max" or -1 for none
			period, _ := strconv.ParseFloat(fields[1], 64)
			if quota := allowed / period; allowed > 0 && period > 0 && (l.Quota == 0 || quota < l.Quota) {
				l.Quota, l.group = quota, dir
			}
		}
		if dir == mount {
			return
		}
	}
}

// fieldsOf is the words of those of some files that can be read.
func fieldsOf(dir string, names ...string) (fields []string) {
	for _, name := range names {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		fields = append(fields, strings.Fields(string(text))...)
	}
	return fields
}
