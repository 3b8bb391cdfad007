//go:build unix

package launch

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
)

//go:embed node.sh
var shim string

// writeShim installs node.sh as node, and returns its folder. Where there is no
// Node there is no shim, so a script that looks for one still finds none.
func (p *installation) writeShim() (folder string, err error) {
	if !isProgram("node") {
		return "", nil
	}
	// Debian's sh drops variables with names like a.b. With -p, bash reads no startup file.
	shell := "/bin/sh"
	if isProgram("/bin/bash") {
		shell = "/bin/bash -p"
	}
	folder = filepath.Join(p.files, "bin")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return "", err
	}
	text := "#!" + shell + "\n"
	for name, value := range map[string]string{
		"shims": folder, "script": p.settings.Script, "option": p.settings.Option,
		"obstacles": p.obstaclesPath(), "permission_obstacle": permissionObstacle,
	} {
		text += fmt.Sprintf("tuneloop_%s=%s\n", name, shellescape.Quote(value))
	}
	return folder, os.WriteFile(filepath.Join(folder, "node"), []byte(text+shim), 0o700)
}
