//go:build !linux

package kernel

import "time"

type sockets struct{ pid int }

func (sockets) unread(int) ([]unread, time.Duration) { return nil, 0 }
func (sockets) close()                               {}

// LimitsOf knows of none.
func LimitsOf(int) Limits { return Limits{} }

// SharesNetwork is always true, since there is only one.
func SharesNetwork(int) bool { return true }

// InNetworkOf only calls open.
func InNetworkOf[T any](_ int, open func() (T, error)) (T, error) { return open() }
