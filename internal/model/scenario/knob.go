package scenario

import (
	"cmp"

	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// A Knob is one row of the table that the file format, --set, the dashboard, the
// tuner and the reference page all read. Whatever is true of a knob is in its row.
// Its Value is bound to one Scenario.
type Knob struct {
	Key   string
	Label string // on the dashboard; "" if it cannot change during a run
	knob.Value
	Help  string
	Moot  string // why it has no effect as things stand, or ""
	Inert bool   // that is because it cannot act on the real process; see [Reach]
	Group Group
	// ByHand is what the user must write, if the setting is in force and the exported
	// module does not carry it out.
	ByHand string
	// Term is the label that every task's, stage's or resource's knob of this kind
	// shares, as "stage repeat". It is "" for the service's own knobs.
	Term string
	// Sheds is set if its purpose is to turn requests away.
	Sheds bool
	// Way is how it acts on a real process, if it can.
	Way Way

	// What turning it may cure, if anything, and what that takes.
	Reliefs []Relief
	Remedy  Remedy
	Note    string // what advice that turns it must add
	// CountsConnections is set if it limits the calls to some other server, which the model takes to keep up.
	CountsConnections bool

	values    string // to try
	owner     string // the task or stage that it belongs to, as "task report"
	rank      int    // from 1, among the few that are listed before their groups
	offScreen bool   // the dashboard's run does not depend on it
	forTune   bool   // it may be given for the tuner's sake, while it has no effect on a run
}

// A Group is a set of knobs that belong together. The dashboard lists them in this order.
type Group int

// The groups.
const (
	GroupPriority Group = iota
	GroupLoop
	GroupPool
	GroupIO
	GroupCluster
	GroupClient
	GroupLiveness
	GroupTraffic
	GroupMachine
	GroupGC
	GroupSLO
	GroupTask
	GroupGeneral
)

func (g Group) String() string {
	return [...]string{
		GroupPriority: "priorities", GroupLoop: "event loop", GroupPool: "worker threads", GroupIO: "I/O",
		GroupCluster: "cluster", GroupClient: "clients", GroupLiveness: "liveness probe", GroupTraffic: "traffic",
		GroupMachine: "machine", GroupGC: "garbage collection", GroupSLO: "SLO", GroupTask: "tasks", GroupGeneral: "general",
	}[g]
}

// The ranks.
const (
	rankPoolSize = 1 + iota
	rankChunkSize
	rankMix
	rankRate
	rankProcesses
	rankRetries
	rankResourceSize
	rankQueueLimit
	rankRun
	rankWeight
	ranks
)

// Live reports whether the knob can change during a run.
func (k Knob) Live() bool { return k.Label != "" }

// Restarts reports whether the dashboard's run must start again for a change to count.
func (k Knob) Restarts() bool { return !k.Live() && !k.offScreen }

// Rank orders knobs by how often people want them, the main three first.
func (k Knob) Rank() int { return cmp.Or(k.rank, ranks+int(k.Group)) }

// Section names the run of knobs that it is in, when they are in order of rank. It is ""
// for the few that come first.
func (k Knob) Section() string {
	switch {
	case k.Rank() < rankWeight:
		return ""
	case k.Rank() == ranks+int(GroupTask):
		return k.owner
	}
	return k.Group.String()
}

func row(key, label string, value knob.Value, help string) Knob {
	return Knob{Key: key, Label: label, Value: value, Help: help}
}

// group puts rows in a group.
func group(g Group, rows ...Knob) []Knob {
	for i := range rows {
		rows[i].Group = g
	}
	return rows
}

// needs gives the reasons for which the knob may have no effect; see unless.
func (k Knob) needs(reasons ...string) Knob {
	k.Moot = cmp.Or(reasons...)
	return k
}

func (k Knob) ranked(rank int) Knob {
	k.rank = rank
	return k
}

func (k Knob) shedding() Knob {
	k.Sheds = true
	return k
}

func (k Knob) notOnScreen() Knob {
	k.offScreen = true
	return k
}

func (k Knob) alsoForTune() Knob {
	k.forTune = true
	return k
}

func (k Knob) byHand(inForce bool, what string) Knob {
	if inForce {
		k.ByHand = what
	}
	return k
}

// unless is the reason why a knob has no effect, or "" if it matters.
func unless(matters bool, why string) string {
	if matters {
		return ""
	}
	return why
}

// under puts rows under a table's key and label. noun is the kind of table.
func under(rows []Knob, key func(string) string, noun, label string) []Knob {
	for i := range rows {
		rows[i].Key = key(rows[i].Key)
		if rows[i].Live() {
			rows[i].owner = noun + " " + label
			rows[i].Term = noun + " " + rows[i].Label
			rows[i].Label = label + " " + rows[i].Label
		}
	}
	return rows
}
