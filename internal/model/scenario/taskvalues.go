package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// Places is a set of placements.
type Places uint8

// PlacesOf is the set of the given placements.
func PlacesOf(placements ...engine.Placement) (set Places) {
	for _, p := range placements {
		set |= 1 << p
	}
	return set
}

// Has reports whether p is in the set.
func (set Places) Has(p engine.Placement) bool { return set&PlacesOf(p) != 0 }

// destinations are the places that work can be moved to.
var destinations = []engine.Placement{engine.Inline, engine.Chunked, engine.Pool, engine.Threadpool}

// placesValue is a list of destinations.
type placesValue struct{ set *Places }

// Set takes names with commas between them, in or out of a TOML list, or "none".
func (v placesValue) Set(text string) error {
	var set Places
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`[], "'`, r) }) {
		if strings.EqualFold(name, none) {
			continue
		}
		var p engine.Placement
		if err := knob.Choice(&p, destinations...).Set(name); err != nil {
			return err
		}
		set |= PlacesOf(p)
	}
	*v.set = set
	return nil
}

func (v placesValue) names() []string {
	names := []string{}
	for _, p := range destinations {
		if v.set.Has(p) {
			names = append(names, p.String())
		}
	}
	return names
}

func (v placesValue) String() string {
	if *v.set == 0 {
		return none
	}
	return strings.Join(v.names(), ",")
}

func (v placesValue) Literal() any      { return v.names() }
func (v placesValue) Turn(int)          {}
func (v placesValue) Position() float64 { return -1 }

func (v placesValue) Allowed() string {
	return "a list of " + knob.Choice(new(engine.Placement), destinations...).Allowed()
}

// none is how an empty choice is written.
const none = "none"

// useValue is the name of one of the scenario's resources, or "".
type useValue struct {
	name      *string
	resources []string
}

func (v useValue) Set(text string) error {
	key := NameKey(text)
	i := slices.IndexFunc(v.resources, func(name string) bool { return NameKey(name) == key })
	switch {
	case i >= 0:
		*v.name = v.resources[i]
	case key == "" || key == none:
		*v.name = ""
	default:
		return unknownResource(text, v.resources)
	}
	return nil
}

func unknownResource(name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no resource %s; add a [[resource]] with that name and a size", input.Quote(name))
	}
	return fmt.Errorf("there is no resource %s; did you mean %s?", input.Quote(name), input.Quote(Nearest(name, known)))
}

func (v useValue) String() string {
	if *v.name == "" {
		return none
	}
	return *v.name
}

func (v useValue) Literal() any      { return v.String() }
func (v useValue) Allowed() string   { return "the name of a [[resource]], or none" }
func (v useValue) Position() float64 { return -1 }

func (v useValue) Turn(direction int) {
	*v.name = knob.Cycle(append([]string{""}, v.resources...), *v.name, direction)
}

var payloadKinds = []engine.PayloadKind{engine.Object, engine.Buffer, engine.String}

// resultKindValue is a payload kind, or "same". It points into payloadKinds, so that
// equal stages compare equal.
type resultKindValue struct{ kind **engine.PayloadKind }

func resultKinds() []*engine.PayloadKind {
	kinds := []*engine.PayloadKind{nil}
	for i := range payloadKinds {
		kinds = append(kinds, &payloadKinds[i])
	}
	return kinds
}

func (v resultKindValue) Set(text string) error {
	for _, kind := range resultKinds() {
		if strings.EqualFold(strings.TrimSpace(text), resultKindValue{&kind}.String()) {
			*v.kind = kind
			return nil
		}
	}
	return fmt.Errorf("%s is not allowed; use %s", input.Quote(text), v.Allowed())
}

func (v resultKindValue) String() string {
	if *v.kind == nil {
		return "same"
	}
	return (*v.kind).String()
}

func (v resultKindValue) Allowed() string {
	var names []string
	for _, kind := range resultKinds() {
		names = append(names, resultKindValue{&kind}.String())
	}
	return format.Or(names)
}

func (v resultKindValue) Literal() any       { return v.String() }
func (v resultKindValue) Position() float64  { return -1 }
func (v resultKindValue) Turn(direction int) { *v.kind = knob.Cycle(resultKinds(), *v.kind, direction) }
