package audit

import (
	"os"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/process"
)

// coreTimes is what has become of the cores that this process may run on. It is zero
// where the system will not say.
type coreTimes struct {
	at               time.Time
	cores            int
	total, idle, own float64 // seconds of one core
}

func readCoreTimes() coreTimes {
	cores, err := cpu.Times(true)
	if err != nil {
		return coreTimes{}
	}
	own, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		return coreTimes{}
	}
	u, mayUse := coreTimes{at: time.Now(), own: own.User + own.System}, affinity()
	for _, c := range cores {
		if mayUse(c.CPU) {
			u.cores++
			u.idle += c.Idle + c.Iowait
			u.total += c.Idle + c.Iowait + c.User + c.Nice + c.System + c.Irq + c.Softirq + c.Steal
		}
	}
	return u
}

// crowding is how many cores other programs used since before, if that left this
// one short; otherwise 0. A terminal that draws the dashboard is not enough.
func (u coreTimes) crowding(before coreTimes) float64 {
	const (
		// Others must take this many cores and this share of them all,
		leastCores, leastShare = 0.3, 0.1
		// and less than this may be idle, or a thread that woke had somewhere to go.
		roomy = 0.75
	)
	seconds, cores := u.at.Sub(before.at).Seconds(), float64(u.cores)
	if u.cores == 0 || u.cores != before.cores || u.total-before.total < seconds*cores/2 {
		return 0 // some sandboxes count no time at all
	}
	// Idle time is the one figure that is measured rather than sampled.
	idle := (u.idle - before.idle) / seconds
	others := cores - idle - (u.own-before.own)/seconds
	if others < leastCores+leastShare*cores || idle >= roomy {
		return 0
	}
	return others
}
