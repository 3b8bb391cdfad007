// Npm makes the npm packages from the binaries that goreleaser has built: a launcher, and
// one optional package for each platform. It is run from the top of the repository.
//
//	go run ./npm [DIST]
package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

const name = "tuneloop"

//go:embed launcher.cjs
var launcher []byte

// nodeNames are those that differ from Go's.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

// An artifact is an entry of goreleaser's artifacts.json.
type artifact struct{ Type, Name, Path, Goos, Goarch string }

type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	License     string            `json:"license"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	Bin         map[string]string `json:"bin,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	// Unplugged has Yarn keep the binary as a file that can be run.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := writePackages(cmp.Or(flag.Arg(0), "dist")); err != nil {
		log.Fatal(err)
	}
}

// writePackages gives each a folder in dist/npm.
func writePackages(dist string) error {
	var release struct{ Version string }
	var artifacts []artifact
	err := cmp.Or(readJSON(filepath.Join(dist, "metadata.json"), &release), readJSON(filepath.Join(dist, "artifacts.json"), &artifacts))
	if err != nil {
		return fmt.Errorf("%w; first run goreleaser build --snapshot --clean", err)
	}
	platforms := map[string]string{}
	for _, a := range artifacts {
		if a.Type != "Binary" {
			continue
		}
		binary, err := os.ReadFile(a.Path)
		if err != nil {
			return err
		}
		system, cpu := cmp.Or(nodeNames[a.Goos], a.Goos), cmp.Or(nodeNames[a.Goarch], a.Goarch)
		platform := manifest{
			Name: name + "-" + system + "-" + cpu, Version: release.Version, Description: "The binary of tuneloop for " + system + " on " + cpu,
			OS: []string{system}, CPU: []string{cpu}, Unplugged: true,
		}
		if err := writePackage(dist, platform, a.Name, binary); err != nil {
			return err
		}
		platforms[platform.Name] = release.Version
	}
	if len(platforms) == 0 {
		return errors.New("artifacts.json lists no binary")
	}
	return writePackage(dist, manifest{
		Name: name, Version: release.Version, Description: "Find what stalls a Node.js service, down to its line, and prove the cure",
		Bin: map[string]string{name: "launcher.cjs"}, Optional: platforms,
	}, "launcher.cjs", launcher)
}

func writePackage(dist string, m manifest, programName string, program []byte) error {
	m.License = "MIT"
	dir := filepath.Join(dist, "npm", m.Name)
	text, _ := json.MarshalIndent(m, "", "  ") // it has only plain values
	errs := []error{
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "package.json"), append(text, '\n'), 0o644),
		os.WriteFile(filepath.Join(dir, programName), program, 0o755),
	}
	for _, file := range []string{"README.md", "LICENSE", "LICENSE-DejaVu"} {
		text, err := os.ReadFile(file)
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, file), text, 0o644))
	}
	return cmp.Or(errs...)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
