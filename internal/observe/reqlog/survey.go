package reqlog

import (
	"slices"
	"strings"
)

// A survey is what some of a log's first records hold, from which the fields to
// read are chosen.
type survey struct {
	records []record
	keys    []string            // in the order that they first came
	values  map[string][]string // blank ones too
}

func surveyOf(records []record) *survey {
	s := &survey{records: records, values: map[string][]string{}}
	for _, r := range records {
		for _, f := range r {
			if !s.has(f.key) {
				if len(s.keys) == 4*maxFields {
					continue
				}
				s.keys = append(s.keys, f.key)
			}
			s.values[f.key] = append(s.values[f.key], f.value)
		}
	}
	return s
}

func (s *survey) has(key string) bool { return s.values[key] != nil }

// usuallyHas reports whether at least a third of the records have the key. Where
// a request takes two lines, only half can.
func (s *survey) usuallyHas(key string) bool { return 3*len(s.values[key]) >= max(len(s.records), 1) }

// filled is a key's values that are not blank.
func (s *survey) filled(key string) []string {
	return slices.DeleteFunc(slices.Clone(s.values[key]), isBlank)
}

func (s *survey) count(key string, test func(value string) bool) (n int) {
	for _, value := range s.values[key] {
		if test(value) {
			n++
		}
	}
	return n
}

// holds reports whether a key has values, and nine in ten of them pass the test.
func (s *survey) holds(key string, test func(value string) bool) bool {
	passed := s.count(key, func(value string) bool { return !isBlank(value) && test(value) })
	return passed > 0 && 10*passed >= 9*(len(s.values[key])-s.count(key, isBlank))
}

// called lists the keys that have one of the names, in the order of the names.
func (s *survey) called(names ...[]string) (keys []string) {
	for _, name := range slices.Concat(names...) {
		for _, key := range s.keys {
			if strings.Contains(squash(key), name) && isCalled(key, name) && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// unlabelled lists the words that have only a place, the nearest to the request first.
func (s *survey) unlabelled() []string {
	keys := slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool { return placeOf(key) == 0 })
	distance := func(key string) int { return max(placeOf(key), -placeOf(key)) }
	slices.SortStableFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	return keys
}

// spelled is the key that the user means, in whatever case, or "".
func (s *survey) spelled(key string) string {
	if s.has(key) {
		return key
	}
	return first(s.keys, func(k string) bool { return placeOf(k) == 0 && squash(k) == squash(key) || k == "+"+key })
}

// first is the first key that passes the test, or "".
func first(keys []string, test func(key string) bool) string {
	if i := slices.IndexFunc(keys, test); i >= 0 {
		return keys[i]
	}
	return ""
}
