package watch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
)

const rateKey = "load.rate"

// isOfTraffic reports whether a key is the rate's, or a request's share.
func isOfTraffic(key string) bool {
	return key == rateKey || strings.HasPrefix(key, "task.") && strings.HasSuffix(key, ".share")
}

// nameShares names each request's share by the route that it has reached, and until then by its place in
// the file, since its own path may have a value in it. It reports whether any name has changed.
func (s *Session) nameShares() bool {
	if len(s.options.Load) < 2 {
		return false
	}
	known, names := s.book.Routes(), map[string]string{}
	for i, r := range s.options.Load {
		name := r.Route(known)
		if !slices.Contains(known, name) {
			name = fmt.Sprint("request ", i+1)
		}
		names[r.Name] = cmp.Or(names[r.Name], name)
	}
	hasChanged := !maps.Equal(names, s.traffic.shareNames)
	s.traffic.shareNames = names
	return hasChanged
}

func (t *traffic) shareKey(request string) string {
	return scenario.TaskKey(cmp.Or(t.shareNames[request], request), "share")
}

// values are those of its knobs. One request has no share to turn.
func (t *traffic) values() scenario.Values {
	if t.sender == nil {
		return nil
	}
	rate, shares := t.sender.Mix()
	knobs := map[string]float64{rateKey: rate}
	for request, share := range shares {
		if len(shares) > 1 {
			knobs[t.shareKey(request)] += share
		}
	}
	values := scenario.Values{}
	for key, value := range knobs {
		values[key] = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return values
}

// turn takes one of its knobs. The requests of one route keep their proportions.
func (t *traffic) turn(k scenario.Knob) error {
	before, has := t.values()[k.Key]
	if !has {
		return errors.New(k.Key + ": it takes --load, and a share takes a request of that name among several")
	}
	rate, shares := t.sender.Mix()
	value, _ := strconv.ParseFloat(k.String(), 64) // the knob has checked it
	total, _ := strconv.ParseFloat(before, 64)
	if k.Key == rateKey {
		rate = value
	}
	requests := slices.DeleteFunc(slices.Collect(maps.Keys(shares)), func(request string) bool { return t.shareKey(request) != k.Key })
	for _, request := range requests {
		part := 1 / float64(len(requests))
		if total > 0 {
			part = shares[request] / total
		}
		shares[request] = part * value
	}
	t.sender.SetMix(rate, shares)
	return nil
}
