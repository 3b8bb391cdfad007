package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// installFromNpm packs the test binary as a release's, and installs it in an empty folder.
func installFromNpm(t *testing.T) (project string) {
	testenv.Need(t, "npm")
	dist, project := t.TempDir(), t.TempDir()
	binary, err := exec.LookPath("tuneloop")
	if err != nil {
		t.Fatal(err)
	}
	artifacts := fmt.Sprintf(`[{"type": "Metadata", "name": "metadata.json"},
		{"type": "Binary", "name": "tuneloop", "path": %q, "goos": %q, "goarch": %q}]`, binary, runtime.GOOS, runtime.GOARCH)
	for name, text := range map[string]string{"artifacts.json": artifacts, "metadata.json": `{"version": "1.2.3"}`} {
		if err := os.WriteFile(filepath.Join(dist, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	line := fmt.Sprintf(`go run ./npm %[1]s && cd %[1]s && npm pack --silent ./npm/* && cd %[2]s && npm install --offline --no-audit --no-fund --prefix . %[1]s/*.tgz`, dist, project)
	if c, _ := observe(t, ".", os.Environ(), line); c.Status != 0 {
		t.Fatal(c.Output)
	}
	return project
}

func TestTheNpmPackageActsAsTheBinaryDoes(t *testing.T) {
	project := installFromNpm(t)
	server := shellescape.Quote(`console.log("pid", process.pid); http.createServer((_, response) => response.end()).listen(0, "127.0.0.1")`)
	testenv.EachNode(t, func(t *testing.T, env []string) {
		// This PATH has neither Go nor the stand-in for the command.
		onlyNode := `PATH="$(dirname "$(command -v node)"):/bin"; `
		c, report := observe(t, project, env, onlyNode+`npx --offline tuneloop watch --json --duration 1s --load 'GET /hello' -- node -e `+server)
		if c.Status != 0 || !strings.Contains(string(report), `"GET /hello"`) {
			t.Errorf("status %d: %s%s", c.Status, c.Output, report)
		}
		if c, _ := observe(t, project, env, onlyNode+`npx --offline tuneloop watch --json -- node -e 'process.exit(7)'`); c.Status != 7 {
			t.Errorf("the status is %d, want the command's 7: %s", c.Status, c.Output)
		}

		launcher := filepath.Join(project, "node_modules", ".bin", "tuneloop")
		for want, leave := range map[string]func(terminal){
			"0":   func(term terminal) { term.press("q") },
			"143": func(term terminal) { term.signal("TERM") },
		} {
			t.Run(want, func(t *testing.T) {
				term := openTerminal(t, "env "+shellescape.QuoteCommand(env[len(env)-2:])+" "+launcher+" watch -- node -e "+server)
				term.await(`pid \d+`, "q end the process")
				leave(term)
				term.awaitRestored(want)
			})
		}
	})
}
