//go:build !linux

package kernel

import "time"

type sockets struct{}

func (sockets) unread(int) ([]unread, time.Duration) { return nil, 0 }
func (sockets) close()                               {}

// LimitsOf knows of none.
func LimitsOf(int) Limits { return Limits{} }
