//go:build linux || darwin

package live

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// burnCPU spins until this thread has used that much CPU, or goOn says no.
func burnCPU(cpu time.Duration, goOn func() bool) {
	if cpu <= burnSlice {
		spin(cpu) // asking the kernel would cost a good part of it
		return
	}
	// The lock is only for the burn: kept for good, it slows each hand-off to
	// this goroutine sixty-fold.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	end := threadCPU() + cpu
	for left := cpu; left > 0 && goOn(); left = end - threadCPU() {
		spin(min(left, burnSlice))
	}
}

// spin uses at most d of CPU time, and less if the thread loses its core.
func spin(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
		continue
	}
}

func threadCPU() time.Duration {
	var ts unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &ts); err != nil {
		panic(err) // both systems have this clock
	}
	return time.Duration(ts.Nano())
}
