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
		Missing(t, program+" is not installed")
	}
}

// Missing skips the test, or fails it under CI=true, where nothing may be
// missing.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}
