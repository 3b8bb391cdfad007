package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const getPackages = "run npm ci --prefix .ci/js"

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
	missing(t, "Node's packages", getPackages)
	return ""
}

// NeedPackage is [Need] for one of the packages in [NodeModules].
func NeedPackage(t testing.TB, name string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(NodeModules(t), name)); err != nil {
		missing(t, "the Node package "+name, getPackages)
	}
}

// EachNode runs a test with the node on PATH, and with those in the folders that
// TUNELOOP_NODES lists as PATH does. It is given an environment that finds that one.
func EachNode(t *testing.T, test func(t *testing.T, env []string)) {
	modules := NodeModules(t)
	for _, folder := range append([]string{""}, filepath.SplitList(os.Getenv("TUNELOOP_NODES"))...) {
		node, err := exec.LookPath(filepath.Join(folder, "node"))
		if err != nil {
			t.Fatal(err)
		}
		version, err := exec.Command(node, "--version").Output()
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Dir(node) + string(os.PathListSeparator) + os.Getenv("PATH")
		t.Run(strings.TrimSpace(string(version)), func(t *testing.T) {
			test(t, append(os.Environ(), "PATH="+path, "NODE_PATH="+modules))
		})
	}
}

// NewestNode is an environment that finds the last Node of TUNELOOP_NODES, or else that on PATH.
// It skips the test if that is older than a major version.
func NewestNode(t testing.TB, major int) []string {
	t.Helper()
	Need(t, "node")
	folders := filepath.SplitList(os.Getenv("TUNELOOP_NODES"))
	path := strings.Join(append(folders[max(0, len(folders)-1):], os.Getenv("PATH")), string(os.PathListSeparator))
	cmd := exec.Command("env", "PATH="+path, "node", "-e", fmt.Sprintf("process.exit(parseInt(process.versions.node) < %d ? 1 : 0)", major))
	if cmd.Run() != nil {
		missing(t, fmt.Sprint("Node ", major), "list its folder in TUNELOOP_NODES")
	}
	return []string{"PATH=" + path}
}

// NeedStores skips the test unless .ci/stores has started its databases.
func NeedStores(t testing.TB) {
	t.Helper()
	if os.Getenv("TUNELOOP_STORES") == "" {
		missing(t, "PostgreSQL, Redis, MongoDB and MariaDB", "start them with .ci/stores, and set TUNELOOP_STORES")
	}
}
