package launch

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// An installation is the probe in a folder from which Node preloads it, and the local socket that it reports to.
type installation struct {
	net.Listener
	dir string
	// files is a folder in dir with a secret name. Only the command is told of it, and so
	// can read it even after it has become another user.
	files    string
	settings probeSettings
}

// probeSettings are read, and described, by js/settings.cjs.
type probeSettings struct {
	Address    string `json:"address"`
	Profile    bool   `json:"profile"`
	Statements bool   `json:"statements"`
	ReadOnly   bool   `json:"readOnly"`
	Script     string `json:"script"`
	Option     string `json:"option"`
	Shims      string `json:"shims"`

	PermissionObstacle string `json:"permissionObstacle"`
}

func install(options Options) (*installation, error) {
	dir, err := os.MkdirTemp(tempDir(), "tuneloop-")
	if err != nil {
		return nil, err
	}
	p := new(installation)
	if p.dir, err = filepath.Abs(dir); err == nil {
		p.Listener, err = listen(p.dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := p.writeFiles(options); err != nil {
		return nil, errors.Join(err, p.remove())
	}
	return p, nil
}

func (p *installation) writeFiles(options Options) (err error) {
	p.files = filepath.Join(p.dir, rand.Text())
	if err := os.CopyFS(p.files, probe.Files); err != nil {
		return err
	}
	script := filepath.Join(p.files, "js", "probe.cjs")
	p.settings = probeSettings{
		Address: p.Addr().String(), Profile: options.Profile, Statements: options.Statements, ReadOnly: options.ReadOnly,
		Script: script, PermissionObstacle: permissionObstacle,
		Option: `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(script) + `"`,
	}
	if p.settings.Shims, err = p.writeShim(); err != nil {
		return err
	}
	settings, err := json.Marshal(p.settings)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(p.files, "settings.json"), settings, 0o600),
		os.WriteFile(p.obstaclesPath(), nil, 0o600),
		p.openToOtherUsers(),
	)
}

func (p *installation) obstaclesPath() string { return filepath.Join(p.files, "obstacles") }

// openToOtherUsers lets a command that starts as root go on as another user. Anybody can
// then connect to the socket, so Accept must check who has.
func (p *installation) openToOtherUsers() error {
	if os.Geteuid() != 0 {
		return nil
	}
	return filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		mode := fs.FileMode(0o755)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			mode = 0o711
		case path == p.obstaclesPath():
			mode = 0o622
		case path == p.settings.Address && !knowsPeers:
			return nil
		case path == p.settings.Address:
			mode = 0o666
		}
		return os.Chmod(path, mode)
	})
}

// preload adds the probe to cmd. js/preloading.cjs and node.sh follow the same rule
// for cmd's descendants.
func (p *installation) preload(cmd *exec.Cmd) {
	if path, _ := lookUp(cmd, "PATH"); p.settings.Shims != "" {
		cmd.Env = append(cmd.Env, "PATH="+p.settings.Shims+string(os.PathListSeparator)+path)
	}
	own, hasOwn := lookUp(cmd, "NODE_OPTIONS")
	node := programName(cmd.Path) == "node"
	switch {
	case restricts(append([]string{own}, cmd.Args...)):
		// Node would refuse to start, since it could not read the probe.
		if node {
			_ = os.WriteFile(p.obstaclesPath(), []byte(permissionObstacle+"\n"), 0) // failing that, its silence is reported
		}
	case node && slices.ContainsFunc(cmd.Args, func(arg string) bool { return strings.HasPrefix(arg, "--env-file") }):
		// Node ignores the file's NODE_OPTIONS if the environment has any.
		cmd.Args = slices.Insert(cmd.Args, 1, "--require", p.settings.Script)
	case hasOwn:
		// The probe comes first, so that no loader of the user's transforms it.
		cmd.Env = append(cmd.Env, "NODE_OPTIONS="+p.settings.Option+" "+own)
	default:
		cmd.Env = append(cmd.Env, "NODE_OPTIONS="+p.settings.Option)
	}
}

// lookUp finds one of a command's environment variables.
func lookUp(cmd *exec.Cmd, name string) (value string, isSet bool) {
	for _, pair := range cmd.Environ() {
		if value, isSet = strings.CutPrefix(pair, name+"="); isSet {
			return value, true
		}
	}
	return "", false
}

func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

var permissionFlag = regexp.MustCompile(`(^|[\s='"])--(experimental-)?permission($|[^\w=-])`)

// restricts reports whether some arguments or variables turn on Node's permission model.
func restricts(texts []string) bool { return slices.ContainsFunc(texts, permissionFlag.MatchString) }

// remove leaves an empty script in the probe's place if a daemon, such as tmux's,
// still has it in NODE_OPTIONS. Any Node that it started would fail without one.
func (p *installation) remove() error {
	err := errors.Join(p.Close(), os.RemoveAll(p.dir))
	all, _ := process.Processes() // where they cannot be listed, none is known
	if slices.ContainsFunc(all, p.inEnvironOf) {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(p.settings.Script), 0o700), os.WriteFile(p.settings.Script, nil, 0o600), p.openToOtherUsers())
	}
	return err
}

func (p *installation) inEnvironOf(proc *process.Process) bool {
	env, _ := proc.Environ() // another user's cannot be read
	return slices.ContainsFunc(env, func(pair string) bool {
		return strings.HasPrefix(pair, "NODE_OPTIONS=") && strings.Contains(pair, filepath.Base(p.dir))
	})
}
