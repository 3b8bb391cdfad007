package trace

import (
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

// smallFile is the size up to which a trace's rows are kept from its first reading.
const smallFile = 1 << 20

// A Cache lets one reading of a trace serve both the loading of its scenario and the run. It
// reads a file again once that has changed. It is safe for concurrent use.
type Cache struct {
	// Hold keeps the rows of a large file too, as Trace.Hold does.
	Hold bool

	mu    sync.Mutex
	known map[string]reading // by path, tasks and stages
}

type reading struct {
	file  os.FileInfo
	trace *Trace
}

// Open checks the trace of s. It returns nil if s has none.
func (c *Cache) Open(s *scenario.Scenario) (*Trace, error) {
	if s.Load.Trace == "" {
		return nil, nil
	}
	path := s.TracePath()
	file, err := os.Stat(path)
	if err != nil {
		return scan(s, false) // which says why not
	}
	if !file.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a plain file; a trace is read more than once, so save it as one", path)
	}
	key := strconv.Quote(path)
	for work := range s.Work() {
		key += strconv.Quote(work.Key(""))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if last, ok := c.known[key]; ok && isUnchanged(last.file, file) {
		return last.trace, nil
	}
	t, err := scan(s, c.Hold || file.Size() <= smallFile)
	if err != nil {
		return nil, err
	}
	if c.known == nil {
		c.known = map[string]reading{}
	}
	c.known[key] = reading{file, t}
	return t, nil
}

func isUnchanged(was, now os.FileInfo) bool {
	return os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
}

// Survey finds what the trace of s decides for each of its tasks. It returns nil
// for a trace that cannot be read, which is for whoever opens it to report.
func (c *Cache) Survey(s *scenario.Scenario) []scenario.TracedTask {
	t, _ := c.Open(s)
	if t == nil {
		return nil
	}
	return t.traced
}

// Open is [Cache.Open] for a single use.
func Open(s *scenario.Scenario) (*Trace, error) { return new(Cache).Open(s) }
