//go:build !unix

package safefile

import "os"

// share returns a second handle on an output.
func share(_ *os.File, name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
}
