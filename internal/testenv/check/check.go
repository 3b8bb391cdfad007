// Package check has the assertions that many tests share.
package check

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// Equal shows any difference.
func Equal[T any](t testing.TB, what string, got, want T) {
	if diff := cmp.Diff(want, got); diff != "" {
		t.Helper()
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains shows the text if it lacks any of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Helper()
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
