package child

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Signals are those that a caller should pass to [Process.Signal].
var Signals = []os.Signal{syscall.SIGINT, syscall.SIGTERM}

// A processTree is a command and its descendants: here, a job object.
type processTree struct{ job windows.Handle }

// startTree makes a job that does not outlive this process, however that ends.
func startTree(cmd *exec.Cmd, _ string) (processTree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return processTree{}, err
	}
	t := processTree{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner // the call takes the address as a number
	defer pinner.Unpin()
	pinner.Pin(&limits)
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.release()
		return processTree{}, err
	}
	held := cmd.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err := errors.Join(held, err); err != nil {
		t.release()
		return processTree{}, errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
	}
	return t, nil
}

// signal ends the job, as Windows has nothing gentler. The exception is Ctrl-C,
// which the console has already given to every process on it.
func (t processTree) signal(sig os.Signal, _ []int) {
	if number, _ := sig.(syscall.Signal); number != syscall.SIGINT {
		_ = windows.TerminateJobObject(t.job, uint32(signalled+number)) // it fails only once released
	}
}

// alive is only asked after a signal, which has ended them all.
func (processTree) alive() bool { return false }

func (t processTree) release() { _ = windows.CloseHandle(t.job) }
