package live

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An alarm is what the loop sleeps on. On Linux Go's own timers are only good to
// a millisecond, and wake twice to get there, so this one is a timerfd.
//
// Its calls never block in the kernel, and are made raw: the usual kind also
// wakes the runtime's monitor thread, which doubles the cost of an idle run.
type alarm struct {
	file *os.File
	conn syscall.RawConn
	rung bool // by ring, since it was last set
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "alarm")
	conn, err := file.SyscallConn()
	return &alarm{file: file, conn: conn}, err
}

// set makes the alarm ring after d, instead of when it would have.
func (a *alarm) set(d time.Duration) {
	if a.rung {
		a.rung = false
		_ = a.file.SetReadDeadline(time.Time{})
	}
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(d, 1)))} // zero would turn it off
	// Only a closed alarm fails, and nobody is waiting for that.
	_ = a.conn.Control(func(fd uintptr) {
		_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	})
}

// ring makes it ring now. A deadline in the past does so within Go's scheduler,
// where the kernel would take an interrupt and a poll.
func (a *alarm) ring() {
	a.rung = true
	_ = a.file.SetReadDeadline(time.Unix(0, 1))
}

// wait returns when the alarm rings or is closed.
func (a *alarm) wait() {
	_ = a.conn.Read(func(fd uintptr) bool {
		var rings uint64
		_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&rings)), unsafe.Sizeof(rings))
		return errno != unix.EAGAIN
	})
}

func (a *alarm) close() { _ = a.file.Close() }
