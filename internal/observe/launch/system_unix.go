//go:build unix

package launch

import (
	"net"
	"os"
	"path/filepath"
)

// tempDir leaves room for a socket, whose whole path may have about 100 bytes. Root's
// must also be open to whoever the command may become.
func tempDir() string {
	if dir := os.TempDir(); len(dir) <= 70 && (os.Geteuid() != 0 || anyoneCanEnter(dir)) {
		return dir
	}
	return "/tmp"
}

func anyoneCanEnter(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	parent := filepath.Dir(dir)
	return parent == dir || anyoneCanEnter(parent)
}

func listen(dir string) (net.Listener, error) { return net.Listen("unix", filepath.Join(dir, "probe")) }
