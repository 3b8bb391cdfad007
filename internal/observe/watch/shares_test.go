//go:build linux

package watch

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestASharesKnobIsNamedByItsRouteAndNeverByItsPath(t *testing.T) {
	requests, err := load.Read([]string{"GET /users/alice", "GET /users/bob", "GET /"})
	check.Must(t, err)
	const app = `node -e 'require("express")().get(["/", "/users/:name"], (_, response) => response.end()).listen(0, "127.0.0.1")'`
	s := startWith(t, Options{Load: requests, Set: []string{"task.GET /users/bob.share=3"}}, testenv.NewestNode(t, 22), app)
	key := scenario.TaskKey("GET /users/:name", "share")
	s.await("the route's share", func(f *feed.Frame) bool {
		for _, task := range f.Scenario.Tasks {
			check.Equal(t, fmt.Sprint("a value is in ", task.Name), slices.Contains([]string{"GET /users/alice", "GET /users/bob"}, task.Name), false)
		}
		k, err := f.Scenario.Knob(key)
		return err == nil && k.String() == "4"
	})

	setting, err := scenario.ParseSetting(key + "=8")
	check.Must(t, err)
	turned, err := s.Frame().Scenario.With(setting)
	check.Must(t, err)
	check.Must(t, s.Set(turned))
	_, shares := s.traffic.sender.Mix()
	check.Equal(t, "the requests' shares", slices.Sorted(maps.Values(shares)), []float64{1, 2, 6})
}
