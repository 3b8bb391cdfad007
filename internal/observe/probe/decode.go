package probe

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf16"
)

// The layout of js/ring.cjs: a cell for the kind and the text's length, seven numbers, and the text in UTF-16.
const (
	cellSize   = 8
	factSize   = 8 * cellSize
	lengthUnit = 256
	// largest is above any time, ID or count that a process reaches.
	largest = float64(maxTime / time.Millisecond)
)

// cells are the numbers of one fact.
type cells [7]float64

func (c *cells) time(i int) time.Duration { return duration(max(c[i], 0)) }
func (c *cells) unit(i int) UnitID        { return UnitID(c[i]) }
func (c *cells) ready(i int) Ready        { return Ready{c.time(i), c.time(i + 1)} }
func (c *cells) has(i, flag int) bool     { return int(c[i])&flag != 0 }

// decoders are by the numbers in js/facts.cjs.
var decoders = [...]func(c *cells, text string) Fact{
	1: func(c *cells, _ string) Fact {
		return &Beat{c.time(0), c.time(1), c.time(2), c.time(3), c.time(4), c.time(5), time.Duration(max(c[6], 0) * float64(time.Millisecond))}
	},
	2: func(c *cells, text string) Fact { return &Listened{c.time(0), Program{text, c.has(1, 1)}} },
	3: func(c *cells, _ string) Fact { return &Following{c.has(0, 1)} },
	4: func(c *cells, _ string) Fact {
		return &Woke{c.time(0), c.time(1), c.ready(2), int64(c[4]), Kind(c[5]), c.unit(6)}
	},
	5: func(c *cells, _ string) Fact {
		return &Ran{c.time(0), c.unit(1), c.time(2), c.has(3, 1), max(c[4], 0), c.unit(5)}
	},
	6: func(c *cells, text string) Fact {
		return &Began{c.time(0), c.unit(1), text, c.ready(2), c.time(5), int(c[4]), c.has(6, 1), c.has(6, 2)}
	},
	7:  func(c *cells, text string) Fact { return &Routed{c.unit(0), Routing(c[1]), text, int(c[2])} },
	8:  func(c *cells, _ string) Fact { return &Abandoned{c.time(0), c.unit(1)} },
	9:  func(c *cells, _ string) Fact { return &Ended{c.time(0), c.unit(1), int(c[2]), c.has(3, 1)} },
	10: func(c *cells, text string) Fact { return &Queue{int(c[0]), text, int(c[1]), c.time(2)} },
	11: func(c *cells, _ string) Fact { return &Asked{c.time(0), int64(c[1]), int(c[2]), c.unit(3), int(c[4])} },
	12: func(c *cells, _ string) Fact { return &Granted{c.time(0), int64(c[1]), int64(c[2]), c.has(3, 1)} },
	13: func(c *cells, _ string) Fact { return &Released{c.time(0), int64(c[1])} },
	14: func(c *cells, _ string) Fact { return &Paused{c.time(0), c.time(1), c.has(2, 1), uint64(max(c[3], 0))} },
	15: func(c *cells, _ string) Fact { return &Listed{c.time(0), c.time(1), c.unit(2), int64(c[3])} },
	16: func(c *cells, text string) Fact { return &Peer{int64(c[0]), text} },
	17: func(c *cells, text string) Fact { return &Port{int(c[0]), text} },
	18: func(c *cells, text string) Fact {
		name, statement, _ := strings.Cut(text, "\x00")
		return &Place{int(c[0]), name, statement, int(c[1]), c.has(2, 1), c.has(2, 2), Protocol(c[3])}
	},
	19: func(c *cells, _ string) Fact {
		return &Called{c.time(0), c.unit(1), int64(c[2]), int(c[3]), c.has(4, 1), c.has(4, 2), c.has(4, 4)}
	},
	20: func(c *cells, text string) Fact {
		function, url, _ := strings.Cut(text, "\x00")
		return &SiteFrame{int(c[0]), int(c[1]), function, url, int(c[2]), int(c[3]), int(c[4]), int(c[5])}
	},
	21: func(_ *cells, text string) Fact { return &Unknown{text} },
	22: func(c *cells, _ string) Fact { return &TakenUp{c.time(0), int64(c[1])} },
	23: func(c *cells, _ string) Fact { return &Fetched{c.unit(0), c.time(1), int(c[2])} },
}

var errCutShort = errors.New("a fact is cut short")

// UnmarshalText implements [encoding.TextUnmarshaler], for the base64 that the sentinel sends.
func (fs *Facts) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*fs = make(Facts, 0, len(data)/factSize)
	for len(data) > 0 {
		var f Fact
		if f, data, err = decodeFact(data); err != nil {
			return err
		}
		*fs = append(*fs, f)
	}
	return nil
}

func decodeFact(data []byte) (f Fact, rest []byte, err error) {
	if len(data) < factSize {
		return nil, nil, errCutShort
	}
	var all [1 + len(cells{})]float64
	for i := range all {
		all[i] = math.Float64frombits(binary.NativeEndian.Uint64(data[i*cellSize:]))
		if !(math.Abs(all[i]) <= largest) { // which NaN is not either
			return nil, nil, fmt.Errorf("a fact has the number %g", all[i])
		}
	}
	kind, length := int(all[0])%lengthUnit, int(all[0])/lengthUnit
	if kind <= 0 || kind >= len(decoders) {
		return nil, nil, fmt.Errorf("there is no fact of kind %d", kind)
	}
	size := factSize + (2*length+cellSize-1)/cellSize*cellSize
	if len(data) < size {
		return nil, nil, errCutShort
	}
	characters := make([]uint16, length)
	for i := range characters {
		characters[i] = binary.NativeEndian.Uint16(data[factSize+2*i:])
	}
	return decoders[kind](new(cells(all[1:])), string(utf16.Decode(characters))), data[size:], nil
}
