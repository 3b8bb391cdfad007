package engine

import "time"

// ClusterSettings say how many processes serve. Each has its own loop, workers and resources.
type ClusterSettings struct {
	// Processes may change during a run. One that is removed finishes its requests.
	Processes int
	Balance   Balance
	// Machines is fixed once a run has a second process.
	Machines Machines
}

// A Balance is how a request's process is chosen, among those that are serving.
type Balance uint8

// The ways to balance.
const (
	RoundRobin Balance = iota
	LeastOpen          // the fewest attempts without an answer; in turn among equals
	// Sticky keeps each connection on one process, as node:cluster does. A request takes the
	// connection that has been idle longest, or opens one to the next process in turn.
	Sticky
)

func (b Balance) String() string { return [...]string{"round-robin", "least-open", "sticky"}[b] }

// Machines says what the processes run on. The live clock has only the one machine.
type Machines uint8

// What processes can run on.
const (
	SharedMachine Machines = iota // one between them, with its cores and its quota
	OwnMachines
)

func (m Machines) String() string { return [...]string{"shared", "own"}[m] }

// ClientSettings say when clients connect, give up, and try again. The server does not notice that
// one has left, and goes on working.
type ClientSettings struct {
	// Connections is how many are open to each process at the start. A request that finds
	// them all in use opens another. 0: there is always one free.
	Connections int
	KeepAlive   time.Duration // how long a connection stays open after an answer; 0: for ever

	Timeout       time.Duration // of each attempt; 0: none
	Retries       int           // after a timeout, a refusal or a process's death
	Backoff       time.Duration // before the first retry
	BackoffFactor float64       // multiplies it for each one after; 0 is taken as 1
	Jitter        float64       // takes up to this share off each, at random
}

// LivenessSettings describe a probe that opens a connection to each process, and has it
// killed if it answers too slowly.
type LivenessSettings struct {
	Every    time.Duration // 0: no probe
	Timeout  time.Duration
	Failures int           // in a row, that kill
	Restart  time.Duration // until a killed process serves again
}

// A Process is one place in the cluster. A replacement keeps the place's ID and totals.
type Process struct {
	ID       int // from 1
	State    ProcessState
	Open     int           // attempts that it has yet to answer
	Attempts int           // that were sent to it
	Restarts int           // after it was killed
	Busy     time.Duration // the total time for which its loop was not asleep
	Lag      time.Duration // how overdue its lag probe is
	// Own is its state alone, with totals since it last started. It is nil unless it is running.
	Own *Snapshot `json:"-"`
}

// ProcessState is what a process is doing.
type ProcessState uint8

// The process states.
const (
	ProcessStopped ProcessState = iota
	ProcessServing
	ProcessDraining // it was removed, and is finishing its requests
	ProcessRestarting
)

func (s ProcessState) String() string {
	return [...]string{"stopped", "serving", "draining", "restarting"}[s]
}

// ClientTotals say what impatient clients have cost.
type ClientTotals struct {
	Resent int           // attempts after a request's first
	Wasted time.Duration // CPU time of the attempts that were answered after their client had left
}

// A ProcessObserver is an Observer that is also told whose each sample of lag is, once a run
// has a cluster, impatient clients or a liveness probe.
type ProcessObserver interface {
	Observer
	// ProcessLag follows each call of Lag, with the process's ID.
	ProcessLag(process int, at, lag time.Duration)
}

// A ProcessTally is a Tally that is also told whose the samples of lag are. A cluster uses
// no other kind.
type ProcessTally interface {
	Tally
	// RepeatProcess follows each call of Repeat, with the process's ID.
	RepeatProcess(process int, lags []time.Duration, times int64)
}
