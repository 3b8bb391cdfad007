package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// NodeModules returns the folder that holds Piscina and TypeScript. It skips the
// test if they, or Node, are not installed.
func NodeModules(t testing.TB) string {
	t.Helper()
	Need(t, "node")
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, ".ci", "js", "node_modules")
		if _, err := os.Stat(modules); err == nil {
			return modules
		}
	}
	missing(t, "the JavaScript packages are not installed; run npm ci --prefix .ci/js")
	return ""
}
