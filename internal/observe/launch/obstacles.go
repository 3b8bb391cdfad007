package launch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

const (
	// searchInterval is how often obstacles are looked for.
	searchInterval = time.Second
	// searchLimit is how long the command's processes are searched, if none serves HTTP.
	searchLimit = time.Minute
	// maxExplained is how much of the probes' explanations is read, in bytes.
	maxExplained = 4 << 10

	// overdue is how long a command may take to start Node before that is news.
	overdue = 3 * time.Second

	silent             = "No Node process has reported. The command must start one itself, not through a daemon or a service manager."
	permissionObstacle = "Node's permission model keeps the probe out. Turn it off while you watch."
)

// obstacles are why the probe is not in some process of the command. Each is a
// cause and its remedy, in whole sentences.
type obstacles struct {
	explained []string // by the probes themselves
	found     []string // among the command's processes
	told      []string // all that have been written to the output
}

// Obstacles leaves out those that were found, once a server has the probe after all.
func (c *Command) Obstacles() []string {
	serving, heard := c.peers.Serving(), c.peers.Heard()
	c.mu.Lock()
	defer c.mu.Unlock()
	if serving {
		return c.obstacles.explained
	}
	known := slices.Compact(slices.Concat(c.obstacles.explained, c.obstacles.found))
	if len(known) == 0 && !heard {
		return []string{silent}
	}
	return known
}

// searchForObstacles runs until the command has ended.
func (c *Command) searchForObstacles() {
	ticker := time.NewTicker(searchInterval)
	defer ticker.Stop()
	var earlier []string
	for {
		select {
		case <-c.closing:
			c.tell(nil, false)
			return
		case <-ticker.C:
		}
		// One sighting may be of a process that is about to become another.
		current := c.findObstacles()
		lasting := slices.DeleteFunc(slices.Clone(current), func(text string) bool { return !slices.Contains(earlier, text) })
		c.tell(lasting, c.options.Output != nil && time.Since(c.started) > overdue)
		earlier = current
	}
}

// tell writes each obstacle to the command's output, once. That nothing has reported
// is worth a line only after a while, and where no dashboard says so.
func (c *Command) tell(found []string, ofSilence bool) {
	explained := c.probe.explanations()
	c.mu.Lock()
	o := &c.obstacles
	o.explained = explained
	if len(found) > 0 {
		o.found = found
	}
	c.mu.Unlock()
	for _, text := range c.Obstacles() {
		if !slices.Contains(o.told, text) && (text != silent || ofSilence) {
			o.told = append(o.told, text)
			c.Println("tuneloop: " + text)
		}
	}
}

// explanations are the lines that js/probe.cjs has left.
func (p *installation) explanations() (texts []string) {
	file, err := os.Open(p.obstaclesPath())
	if err != nil {
		return nil
	}
	defer file.Close()
	for lines := bufio.NewScanner(io.LimitReader(file, maxExplained)); lines.Scan(); {
		if text := plain(lines.Text()); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (c *Command) findObstacles() (texts []string) {
	if c.peers.Serving() || time.Since(c.started) > searchLimit {
		return nil
	}
	probed := c.peers.PIDs()
	for _, proc := range c.Family() {
		if text := c.probe.obstacle(proc); text != "" && !slices.Contains(probed, int(proc.Pid)) && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// obstacle is what keeps the probe from proc or from what it runs, or "" if nothing
// is known to. What the system will not tell of proc reads as empty.
func (p *installation) obstacle(proc *process.Process) string {
	name, _ := proc.Name()
	name = programName(name)
	switch name {
	case "docker", "docker-compose", "podman", "kubectl", "ssh":
		return fmt.Sprintf("The probe cannot follow %s into a container or another machine. If the application runs there, run tuneloop watch there too.", name)
	case "bun", "deno":
		return fmt.Sprintf("The probe works in Node alone. If %s runs the application itself, start it with node.", name)
	case "sudo", "su", "doas":
		return fmt.Sprintf("The probe cannot follow %s to another user. Put %[1]s before tuneloop watch.", name)
	}
	if path, _ := proc.Exe(); programName(path) != "node" {
		return ""
	}
	args, _ := proc.CmdlineSlice()
	env, _ := proc.Environ()
	switch {
	case restricts(slices.Concat(args, env)):
		return permissionObstacle
	case len(env) > 0 && !p.inEnvironOf(proc) && !slices.Contains(args, p.settings.Script):
		return "A Node process was started without the probe, by something that replaces NODE_OPTIONS and does not find node on the given PATH. " +
			`Keep the old value, as in NODE_OPTIONS="$NODE_OPTIONS --your-option".`
	}
	return ""
}
