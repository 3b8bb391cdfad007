package watch

import (
	"embed"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed js
var probeFiles embed.FS

// A probe is the JavaScript that Node preloads, in a folder that only this user
// can enter, and the local socket that it reports to.
type probe struct {
	net.Listener
	dir string
}

func installProbe() (*probe, error) {
	dir, err := os.MkdirTemp(tempDir(), "tuneloop-")
	if err != nil {
		return nil, err
	}
	p := &probe{dir: dir}
	if p.dir, err = filepath.Abs(dir); err == nil {
		err = os.CopyFS(dir, probeFiles)
	}
	if err == nil {
		p.Listener, err = listen(p.dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

// environ is this process's environment, with the probe added. The probe comes
// before the user's own options, so that no loader of theirs transforms it.
func (p *probe) environ(profile bool) []string {
	script := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(p.dir, "js", "probe.cjs"))
	return append(os.Environ(),
		strings.TrimSpace(`NODE_OPTIONS=--require "`+script+`" `+os.Getenv("NODE_OPTIONS")),
		"TUNELOOP_PROBE="+p.Addr().String(),
		"TUNELOOP_PROFILE="+strconv.FormatBool(profile))
}

func (p *probe) remove() error { return errors.Join(p.Close(), os.RemoveAll(p.dir)) }
