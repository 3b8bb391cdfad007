package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The service's files are this process's own, unless Follow has said otherwise.
var (
	folder string
	root   *os.Root
)

// Follow has files found as another process finds them: from its working folder, and under
// its root if that is not "". It must be called before any other function here.
func Follow(workingFolder, rootFolder string) (err error) {
	folder = workingFolder
	if rootFolder != "" {
		root, err = os.OpenRoot(rootFolder) // so that no link leads out of a container
	}
	return err
}

// Folder is the service's working folder.
func Folder() string {
	if folder != "" {
		return folder
	}
	here, _ := os.Getwd() // failing that, paths are not shortened
	return here
}

func absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Folder(), path)
}

// Path is where other programs of this machine find a file.
func Path(path string) string {
	if root == nil {
		return absolute(path)
	}
	return filepath.Join(root.Name(), absolute(path))
}

func stat(path string) (fs.FileInfo, error) {
	if root == nil {
		return os.Stat(absolute(path))
	}
	return root.Stat(strings.TrimPrefix(absolute(path), "/"))
}

func readFile(path string) ([]byte, error) {
	if root == nil {
		return os.ReadFile(absolute(path))
	}
	return root.ReadFile(strings.TrimPrefix(absolute(path), "/"))
}
