package kernel

import (
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// LimitsOf reads those of a process. They may not be this one's, as under taskset or systemd-run.
func LimitsOf(pid int) (limits Limits) {
	var allowed unix.CPUSet
	if pid == 0 || unix.SchedGetaffinity(pid, &allowed) != nil {
		return limits
	}
	limits.Cores = allowed.Count()
	process, err := procfs.NewProc(pid)
	if err != nil {
		return limits
	}
	groups, _ := process.Cgroups() // a kernel may have none
	mounts, _ := procfs.GetMounts()
	for _, group := range groups {
		for _, mount := range mounts {
			_, mountsCPU := mount.SuperOptions["cpu"]
			isVersion1 := mount.FSType == "cgroup" && mountsCPU && slices.Contains(group.Controllers, "cpu")
			isVersion2 := mount.FSType == "cgroup2" && group.HierarchyID == 0
			if path, isBelow := strings.CutPrefix(group.Path, mount.Root); isBelow && (isVersion1 || isVersion2) {
				limits.tighten(mount.MountPoint, path)
			}
		}
	}
	return limits
}
