package scenario

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
)

// A Cause is a reason why requests are slow, or do not complete.
type Cause uint8

// The causes. The first are parts of the breakdown, and the rest end a request.
const (
	WaitsForLoop Cause = iota
	WaitsForChunkSlot
	WaitsForWorker
	WaitsForLibuv
	WaitsForIOSlot
	WaitsForResource
	WaitsForCore
	HandsOff
	Collects
	Computes
	AwaitsIO
	Retried
	LoopFull // it has more work than it can do

	Shed
	OverCap
	ChunkQueueFull
	PoolQueueFull
	PoolTimeout
	RunTimeout
	SlotTimeout
	ClientTimeout
	Killed
	Fails
	Unfinished
)

// A Remedy is what it takes to turn a knob. They are in order, from the mildest.
type Remedy uint8

// The remedies.
const (
	// Tuning needs only a new value.
	Tuning Remedy = iota + 1
	// Moving work to another place is a change to the code.
	Moving
	// Rewriting is any other change to the code. Advice offers it, and tune does not search it.
	Rewriting
	// Scaling takes more processes. tune looks for those last, once it knows that CPU is the limit.
	Scaling
	// Refusing turns some requests away for the sake of others.
	Refusing
	// Relaxing gives up one of the user's requirements, or needs more of a machine. Such a
	// knob is named as a cause, and never set.
	Relaxing
)

// A Relief says that turning a knob one way relieves a cause.
type Relief struct {
	Cause Cause
	Up    bool
	ID    string // of the advice
}

func raise(cause Cause, id string) Relief { return Relief{cause, true, id} }
func lower(cause Cause, id string) Relief { return Relief{cause, false, id} }

// cures gives the values that a knob may be turned to, and what that relieves. The
// values rise, with spaces between them, and a last one of zero is no limit.
func (k Knob) cures(remedy Remedy, values string, reliefs ...Relief) Knob {
	k.Remedy, k.values, k.Reliefs = remedy, values, reliefs
	return k
}

// onlyIf takes back the reliefs of a knob that cannot help as things stand.
func (k Knob) onlyIf(helps bool) Knob {
	if !helps {
		k.Reliefs = nil
	}
	return k
}

// noting adds a sentence for advice that turns the knob.
func (k Knob) noting(note string) Knob {
	k.Note = note
	return k
}

// Ladder lists the values that lie one way from a knob's present one, the nearest first.
// For a knob that is no number, it lists the others.
func (s *Scenario) Ladder(key string, up bool) []string {
	k, err := s.Clone().Knob(key)
	if err != nil || k.values == "" {
		return nil
	}
	values, own := strings.Fields(k.values), k.String()
	if k.Position() < 0 {
		return slices.DeleteFunc(values, func(value string) bool { return value == own })
	}
	height := func(value string) float64 {
		_ = k.Set(value) // the table's values are in range
		if IsZero(value) && IsZero(values[len(values)-1]) {
			return 2 // above any position
		}
		return k.Position()
	}
	from := height(own)
	ladder := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return height(value) == from || height(value) > from != up })
	if !up {
		slices.Reverse(ladder)
	}
	return ladder
}

// IsZero reports whether a knob's value is zero, which for a limit means none.
func IsZero(value string) bool { return value == "0" || value == "0s" }

// IsOfMachine reports whether a knob describes what the service runs on, and not the service.
func (k Knob) IsOfMachine() bool { return k.Group == GroupMachine || k.Group == GroupGC }

// fewerCalls is the note on a cure that takes calls out of a request.
const fewerCalls = "That takes fewer, larger calls, and assumes that each is as quick as one is now."

// Ladders that several knobs share.
const (
	fewToMany   = "1 2 3 4 5 6 8 10 12 15 20 25 30 40 50 60 80 100 120 150 200 250"
	manyToMost  = " 300 400 500 600 800 1000"
	queueLimits = "10 20 50 100 200 500 1000 10000 100000"
	sizes       = "1 2 5 10 20 50 100 200 500 1000 2000 5000 10000 20000 50000 100000 200000 500000 1000000 10000000"
)

// chunkSizes stops where one chunk holds any call whole.
func (s *Scenario) chunkSizes() string {
	items := 0
	for work := range s.Work() {
		if work.Run == engine.Chunked {
			items = max(items, work.Items)
		}
	}
	end := 0
	for size := range strings.FieldsSeq(sizes) {
		end += len(size) + 1
		if n, _ := strconv.Atoi(size); n >= items {
			break
		}
	}
	return sizes[:end-1]
}

// workersWait reports whether any work on the pool holds its worker for I/O.
func (s *Scenario) workersWait() bool {
	for work := range s.Work() {
		if _, _, wait := work.Mean(); work.Run == engine.Pool && (wait > 0 || s.Load.Trace != "" && !work.Traced.Wait) {
			return true
		}
	}
	return false
}

// handOffsCount reports whether a hand-off is a tenth or more of any call on the pool.
func (s *Scenario) handOffsCount() bool {
	handOff := s.Costs.HandOff.Warm + s.Costs.HandOffWorker.Warm
	for work := range s.Work() {
		if calls, cpu, _ := work.Mean(); work.Run == engine.Pool && float64(cpu) <= 10*calls*float64(handOff) {
			return true
		}
	}
	return false
}

// either is yes if the condition holds, and otherwise no.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (k Knob) countingConnections() Knob {
	k.CountsConnections = true
	return k.noting("This assumes that the database answers as fast as before.")
}
