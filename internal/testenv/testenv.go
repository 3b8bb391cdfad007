// Package testenv is for tests that need a program besides Go.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test if the program is not installed.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		missing(t, program+" is not installed")
	}
}

// missing skips the test, or fails it under CI=true, where nothing may be
// missing.
func missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}
