package scenario

import (
	"strings"
	"sync"

	"github.com/tuneloop/tuneloop/engine"
)

// A Way is what a real process must do for a knob to act on it. It is "" for a knob that never does.
type Way string

// The ways.
const (
	ByPool    Way = "use that pool"
	ByWorkers Way = "pass a Piscina to tunable"
	ByChunks  Way = "call forEachChunked"
	ByQueues  Way = "call tunable or forEachChunked"
	ByAdmit   Way = "put requests inside admit"
)

func (k Knob) acting(way Way) Knob {
	k.Way = way
	return k
}

// AnyName stands for a task's or a resource's in the keys of Kinds.
const AnyName = "*"

// Kinds has a knob of each kind. They must not be turned.
var Kinds = sync.OnceValue(func() []Knob {
	s := New()
	s.Tasks, s.Resources = []Task{NewTask(AnyName)}, []engine.Resource{{Name: AnyName, Size: 1}}
	return s.Knobs()
})

// KindOf finds the one of those that a key is of, and any name that the key has. It is the zero Knob if there is none.
func KindOf(key string) (kind Knob, name string) {
	for _, kind := range Kinds() {
		prefix, suffix, isNamed := strings.Cut(kind.Key, AnyName)
		name, hasPrefix := strings.CutPrefix(key, prefix)
		name, hasSuffix := strings.CutSuffix(name, suffix)
		if hasPrefix && hasSuffix && (isNamed || name == "") {
			return kind, name
		}
	}
	return Knob{}, ""
}
