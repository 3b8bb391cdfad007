package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	packageManagers = []string{"npm", "pnpm", "yarn"}
	// takeFiles are Node's options whose value may be a script other than the main one.
	takeFiles    = []string{"-r", "--require", "--import", "--loader", "--experimental-loader"}
	isScriptFile = regexp.MustCompile(`\.[cm]?[jt]sx?$`).MatchString
	isScriptName = regexp.MustCompile(`^[a-z][\w:.-]*$`).MatchString
)

// nameOf calls a run after its program and its script, like "node server.js" or "npm start".
// The name goes into files that are shared, and any other word may hold a secret.
func nameOf(command []string) string {
	command = command[programAt(command):]
	program, args := programName(command[0]), command[1:]
	if slices.Contains(packageManagers, program) {
		return strings.Join(append([]string{program}, packageScript(args)...), " ")
	}
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(takeFiles, args[i-1])
		if !isValue && (isScriptFile(arg) && isFile(arg) || isFile(arg+".js")) {
			return program + " " + filepath.Base(arg)
		}
	}
	return program
}

// programAt finds the program behind others that only start it, such as env and setpriv.
func programAt(command []string) int {
	runsJavaScript := func(word string) bool {
		name := programName(word)
		return (name == "node" || slices.Contains(packageManagers, name)) && isProgram(word)
	}
	if i := slices.IndexFunc(command, runsJavaScript); i >= 0 {
		return i
	}
	if programName(command[0]) == "env" {
		return 1 + slices.IndexFunc(command[1:], isProgram)
	}
	return 0
}

// packageScript is the words that name a script of package.json, if the arguments begin with them.
func packageScript(args []string) []string {
	words := 1
	if len(args) > 1 && args[0] == "run" {
		words = 2
	}
	if len(args) < words || !isScriptName(args[words-1]) {
		return nil
	}
	return args[:words]
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
