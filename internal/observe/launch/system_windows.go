package launch

import (
	"net"
	"os"
	"path/filepath"

	"github.com/Microsoft/go-winio"
)

func tempDir() string { return os.TempDir() }

// listen opens a named pipe, since Node has no Unix sockets on Windows.
func listen(dir string) (net.Listener, error) {
	return winio.ListenPipe(`\\.\pipe\`+filepath.Base(dir), &winio.PipeConfig{InputBufferSize: 1 << 16})
}

// writeShim writes none: on Windows only js/preloading.cjs passes the probe on.
func (*installation) writeShim() (folder string, err error) { return "", nil }
