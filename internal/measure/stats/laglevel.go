package stats

import "time"

// A LagLevel is how bad a lag is. The dashboard and the page both judge by it.
type LagLevel int

// The levels, from the best.
const (
	LagOK LagLevel = iota
	LagFair
	LagHigh
)

// Where the levels begin.
const (
	FairLag = 10 * time.Millisecond
	highLag = 50 * time.Millisecond
)

// LevelOf judges a lag. One above the threshold for alerts is high however small it
// is; a threshold of 0 is none.
func LevelOf(lag, threshold time.Duration) LagLevel {
	switch {
	case lag >= highLag, threshold > 0 && lag > threshold:
		return LagHigh
	case lag >= FairLag:
		return LagFair
	}
	return LagOK
}

func (l LagLevel) String() string { return [...]string{"ok", "fair", "high"}[l] }
