package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tuneloop/tuneloop/internal/input"
)

const (
	// maxKeys has room for every key of MaxTasks tasks, and for MaxSteps steps.
	maxKeys = 20_000
	// maxKeyLength has room for a task's name.
	maxKeyLength = 1000
)

// A document is a TOML file flattened to dotted keys that remember their lines,
// however the file spelled its tables.
type document struct {
	top                     block
	resources, tasks, steps []*block

	parser    unstable.Parser
	newlines  []int // their offsets
	keys      int
	overLimit error
}

// A block is the top level, or one table in double brackets.
type block struct {
	line    int
	entries []entry
	stages  []*block // of a task
}

type entry struct {
	key  string
	line int
	kind unstable.Kind // Table for the opening of one, inline or not
	text string
}

// A lineError is a problem with one place in a file.
type lineError struct {
	line int
	key  string
	err  error
}

func (e *lineError) Error() string {
	if e.key == "" {
		return e.err.Error()
	}
	return e.key + ": " + e.err.Error()
}

func (e entry) fail(err error) error { return &lineError{e.line, e.key, err} }

func parseDocument(data []byte) (*document, error) {
	// The parser keeps lines but checks only the grammar. The decoder knows all of
	// TOML's rules, but its time grows with the square of the number of keys.
	d := &document{top: block{line: 1}}
	flattenErr := d.flatten(data)
	if d.overLimit != nil {
		return nil, d.overLimit
	}
	var syntax *toml.DecodeError
	if err := toml.Unmarshal(data, new(map[string]any)); errors.As(err, &syntax) {
		line, _ := syntax.Position()
		return nil, syntaxError(data, line, strings.TrimPrefix(syntax.Error(), "toml: "))
	} else if err != nil {
		return nil, &lineError{line: 1, err: err}
	}
	return d, flattenErr
}

// flatten returns the first problem, but reads on so that the limits cover every key.
func (d *document) flatten(data []byte) (first error) {
	for i, c := range data {
		if c == '\n' {
			d.newlines = append(d.newlines, i)
		}
	}
	into, table := &d.top, ""
	for d.parser.Reset(data); d.overLimit == nil && d.parser.NextExpression(); {
		node := d.parser.Expression()
		if node.Kind == unstable.KeyValue {
			d.addPair(into, table, node)
			continue
		}
		key, line := d.key("", node)
		var err error
		if into, table, err = d.open(key, line, node.Kind == unstable.ArrayTable); err != nil {
			into, first = new(block), cmp.Or(first, error(&lineError{line, key, err}))
		}
	}
	return cmp.Or(first, d.parser.Error())
}

// syntaxError names the line's key, and helps with the commonest slip: a
// duration or a word without its quotes.
func syntaxError(data []byte, line int, problem string) error {
	lines := strings.Split(string(data), "\n")
	text := lines[min(line, len(lines))-1]
	if strings.ContainsAny(text, "\u00a0“”") {
		problem = "the line has a curly quote or a non-breaking space; retype it"
	}
	key, value, _ := strings.Cut(text, "=")
	value, _, _ = strings.Cut(value, "#")
	value = strings.TrimSpace(value)
	if value == "" || len(key)+len(value) > 200 {
		return &lineError{line: line, err: fmt.Errorf("not valid TOML: %s", problem)}
	}
	if !strings.ContainsAny(text, "\"'{[,“”\u00a0") && toml.Unmarshal([]byte("x="+value), new(map[string]any)) != nil {
		problem = fmt.Sprintf("text and durations need quotes, like %q", value)
	}
	return &lineError{line, strings.TrimSpace(key), fmt.Errorf("not valid TOML: %s", problem)}
}

// open handles a [table] or [[table]] header. It returns the block that the
// lines below belong to, and the prefix of their keys.
func (d *document) open(key string, line int, repeated bool) (*block, string, error) {
	head, rest, _ := strings.Cut(key, ".")
	list := d.list(&d.top, head)
	if list != nil && len(*list) > 0 {
		if stages := d.list((*list)[len(*list)-1], rest); stages != nil {
			list, head, rest = stages, key, ""
		}
	}
	switch {
	case list != nil && repeated && rest == "":
		*list = append(*list, &block{line: line})
	case repeated && strings.EqualFold(key, "task.stage"):
		return nil, "", errors.New("a stage belongs to the [[task]] above it, and there is none")
	case repeated:
		return nil, "", fmt.Errorf("only %s take double brackets; did you mean %s?", "[[resource]], [[task]], [[task.stage]] and [[step]]", Nearest("[["+key+"]]", repeatedTables))
	case list == nil:
		d.top.entries = append(d.top.entries, entry{key: key, line: line, kind: unstable.Table})
		return &d.top, key, nil
	case rest == "" || len(*list) == 0:
		return nil, "", needsDoubleBrackets(head)
	}
	return (*list)[len(*list)-1], rest, nil
}

var repeatedTables = []string{"[[resource]]", "[[task]]", "[[task.stage]]", "[[step]]"}

func needsDoubleBrackets(table string) error {
	return fmt.Errorf("write [[%s]], with double brackets, above each one", strings.ToLower(table))
}

// list is the list of blocks that a key within a block stands for, or nil.
func (d *document) list(within *block, key string) *[]*block {
	top := within == &d.top
	key = strings.ToLower(key)
	switch {
	case top && key == "resource":
		return &d.resources
	case top && key == "task":
		return &d.tasks
	case top && key == "step":
		return &d.steps
	case key == "stage" && len(d.tasks) > 0 && within == d.tasks[len(d.tasks)-1]:
		return &within.stages
	}
	return nil
}

func (d *document) addPair(into *block, table string, pair *unstable.Node) {
	key, line := d.key(table, pair)
	if d.overLimit != nil {
		return
	}
	value := pair.Value()
	e := entry{key: key, line: line, kind: value.Kind, text: string(value.Data)}
	list := d.list(into, key)
	switch {
	case value.Kind == unstable.Array && list != nil: // task = [{ ... }]
		for tables := value.Children(); tables.Next(); {
			if tables.Node().Kind != unstable.InlineTable {
				into.entries = append(into.entries, e)
				d.countWithin(value)
				return
			}
			b := &block{line: line}
			*list = append(*list, b)
			d.addPairs(b, "", tables.Node())
		}
		return
	case value.Kind == unstable.Array:
		d.countWithin(value)
		e.text = ""
		for items := value.Children(); items.Next(); {
			e.text += string(items.Node().Data) + ","
		}
	case value.Kind == unstable.InlineTable:
		into.entries = append(into.entries, entry{key: key, line: line, kind: unstable.Table})
		d.addPairs(into, key, value)
		return
	case value.Kind == unstable.Integer:
		n, _ := strconv.ParseInt(e.text, 0, 64) // the decoder reports a bad one
		e.text = strconv.FormatInt(n, 10)
	case value.Kind == unstable.Float:
		e.text = strings.ReplaceAll(e.text, "_", "")
	}
	into.entries = append(into.entries, e)
}

func (d *document) addPairs(into *block, table string, inline *unstable.Node) {
	for pairs := inline.Children(); pairs.Next(); {
		d.addPair(into, table, pairs.Node())
	}
}

// countWithin holds what is in a list to the limits.
func (d *document) countWithin(node *unstable.Node) {
	if node.Kind == unstable.KeyValue {
		d.key("", node)
	}
	for children := node.Children(); children.Next(); {
		d.countWithin(children.Node())
	}
}

// key is the whole key of a pair or a header in the given table. It counts
// towards the limits.
func (d *document) key(table string, node *unstable.Node) (key string, line int) {
	var parts []string
	if table != "" {
		parts = append(parts, table)
	}
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		line, _ = slices.BinarySearch(d.newlines, int(it.Node().Raw.Offset))
	}
	key, line = strings.Join(parts, "."), line+1
	d.keys++
	switch {
	case d.overLimit != nil:
	case len(key) > maxKeyLength:
		d.overLimit = &lineError{line, input.Quote(key), fmt.Errorf("too long; a key may have up to %d bytes", maxKeyLength)}
	case d.keys > maxKeys:
		d.overLimit = &lineError{line: line, err: fmt.Errorf("too many keys; a scenario may have up to %d", maxKeys)}
	}
	return key, line
}

func (b *block) lookUp(key string) (entry, bool) {
	i := slices.IndexFunc(b.entries, func(e entry) bool { return strings.EqualFold(e.key, key) })
	if i < 0 {
		return entry{}, false
	}
	return b.entries[i], true
}
