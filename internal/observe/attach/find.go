package attach

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/internal/format"
)

// A Process is one of this machine's that runs Node.
type Process struct {
	PID    int     `json:"pid"`
	Script string  `json:"script"`
	Ports  []int   `json:"ports"`
	CPU    float64 `json:"cpu_cores"` // the mean since it began
	RSS    uint64  `json:"rss_bytes"`

	handle      *process.Process
	words, env  []string // its command line, and its environment as it began
	path        string   // of its script, which tells one program from another
	isClustered bool     // it is one of several that a primary or pm2 has started
}

var (
	nodeProgram = regexp.MustCompile(`^node(js)?(-?\d+)?( \(deleted\))?$`)
	scriptFile  = regexp.MustCompile(`\.[cm]?[jt]sx?$`)
)

// describe is nil unless a process is known to run Node.
func describe(handle *process.Process) *Process {
	if program, err := handle.Exe(); err != nil || !nodeProgram.MatchString(filepath.Base(program)) {
		return nil
	}
	p := &Process{PID: int(handle.Pid), Ports: []int{}, handle: handle}
	p.words, _ = handle.CmdlineSlice() // what cannot be read is left out
	p.env, _ = handle.Environ()
	p.isClustered = p.variable("NODE_UNIQUE_ID") != "" || p.variable("pm_id") != ""
	p.path = cmp.Or(p.variable("pm_exec_path"), p.script())
	if folder, _ := handle.Cwd(); !filepath.IsAbs(p.path) {
		p.path = filepath.Join(folder, p.path)
	}
	p.Script = filepath.Base(p.path)
	for _, l := range listenersOf(p.PID) {
		if l.isOwn && !slices.Contains(p.Ports, int(l.Port())) {
			p.Ports = append(p.Ports, int(l.Port()))
		}
	}
	slices.Sort(p.Ports)
	percent, _ := handle.CPUPercent()
	p.CPU = math.Round(percent) / 100
	if memory, err := handle.MemoryInfo(); err == nil {
		p.RSS = memory.RSS
	}
	return p
}

func (p *Process) variable(name string) string {
	for _, pair := range p.env {
		if value, is := strings.CutPrefix(pair, name+"="); is {
			return value
		}
	}
	return ""
}

// script is its file, or the first word of a title that it has given itself. Any other word may be a secret.
func (p *Process) script() string {
	words := strings.Fields(strings.Join(p.words, " "))
	for i, word := range words {
		if i > 0 && scriptFile.MatchString(word) && !strings.HasPrefix(word, "-") && !slices.Contains([]string{"-r", "--require", "--import", "--loader"}, words[i-1]) {
			return word
		}
	}
	return cmp.Or(append(words, "node")...)
}

// List is the Node processes that this user can see, but for those that started this one, such as npx.
func List() ([]*Process, error) {
	all, err := everyNode()
	return slices.DeleteFunc(all, func(p *Process) bool { return isWithin(os.Getpid(), p.PID) }), err
}

func everyNode() ([]*Process, error) {
	handles, err := process.Processes()
	found := []*Process{}
	for _, handle := range handles {
		if p := describe(handle); p != nil {
			found = append(found, p)
		}
	}
	return found, err
}

// Find is the processes that serve for the one with an ID: itself, those that it has started, or its fellows in a cluster.
func Find(pid int) ([]*Process, error) {
	handle, err := process.NewProcess(int32(pid))
	if err != nil {
		return nil, fmt.Errorf("there is no process %d; tuneloop attach lists those that run Node", pid)
	}
	if users, _ := handle.Uids(); os.Geteuid() != 0 && len(users) > 1 && int(users[1]) != os.Geteuid() {
		return nil, fmt.Errorf("process %d is another user's; run tuneloop as that user, or with sudo", pid)
	}
	all, err := everyNode()
	if err != nil {
		return nil, err
	}
	given := describe(handle)
	family := slices.DeleteFunc(all, func(p *Process) bool {
		if given != nil && given.isClustered {
			return !p.isClustered || p.path != given.path || p.variable("name") != given.variable("name") || parentOf(p.PID) != parentOf(pid)
		}
		return !isWithin(p.PID, pid)
	})
	if len(family) == 0 {
		return nil, fmt.Errorf("process %d is not Node, and has started none; tuneloop attach lists those that are", pid)
	}
	return oneProgram(serving(family, pid))
}

// serving prefers a cluster's workers, then whatever listens, and then whatever has started no other.
func serving(family []*Process, given int) []*Process {
	for _, serves := range []func(*Process) bool{
		func(p *Process) bool { return p.isClustered },
		func(p *Process) bool { return len(p.Ports) > 0 && p.PID == given },
		func(p *Process) bool { return len(p.Ports) > 0 },
		func(p *Process) bool { return p.PID == given && !isLauncher(p.Script) },
		func(p *Process) bool {
			return !slices.ContainsFunc(family, func(other *Process) bool { return other != p && isWithin(other.PID, p.PID) })
		},
	} {
		if found := slices.DeleteFunc(slices.Clone(family), func(p *Process) bool { return !serves(p) }); len(found) > 0 {
			return found
		}
	}
	return family
}

var isLauncher = regexp.MustCompile(`^(np[mx]|pnpm|yarn|nodemon|tsx|cli|nest|node|PM2)\b`).MatchString

func oneProgram(found []*Process) ([]*Process, error) {
	var choices []string
	for i, p := range found {
		if !slices.ContainsFunc(found[:i], func(other *Process) bool { return other.path == p.path }) {
			choices = append(choices, fmt.Sprintf("%d for %s", p.PID, p.Script))
		}
	}
	if len(choices) > 1 {
		return nil, errors.New("it runs several programs; attach to " + format.Or(choices))
	}
	return found, nil
}

// parentOf is 0 if that is not known.
func parentOf(pid int) int {
	parent, _ := (&process.Process{Pid: int32(pid)}).Ppid()
	return int(parent)
}

// isWithin reports whether a process is another, or descends from it.
func isWithin(pid, ancestor int) bool {
	const deepest = 64
	for range deepest {
		if pid == ancestor || pid <= 0 {
			break
		}
		pid = parentOf(pid)
	}
	return pid == ancestor
}
