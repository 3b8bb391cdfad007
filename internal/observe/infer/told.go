package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/input"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/routes"
)

// obey settles the routes that the user has named.
func (a *analysis) obey(options Options) error {
	for i, route := range slices.Concat(options.CPU, options.IO) {
		holds, flag := throughout, "--cpu"
		if i >= len(options.CPU) {
			holds, flag = never, "--io"
		}
		t, err := a.find(route)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if t.Basis == Told && t.holds != holds {
			return fmt.Errorf("%s is given to both --cpu and --io; keep one", input.Quote(t.Name))
		}
		t.decide(holds, Told, "%s says so", flag)
	}
	return nil
}

// find takes a task's name, or its path alone if only one method has that.
func (a *analysis) find(route string) (*Task, error) {
	var names, samePath []string
	var found *Task
	for i := range a.tasks {
		t := &a.tasks[i]
		if scenario.NameKey(t.Name) == scenario.NameKey(routes.TaskName(route)) {
			return t, nil
		}
		if _, path, ok := strings.Cut(t.Name, " "); ok && scenario.NameKey(path) == scenario.NameKey(route) {
			found, samePath = t, append(samePath, input.Quote(t.Name))
		}
		names = append(names, t.Name)
	}
	switch len(samePath) {
	case 0:
		return nil, fmt.Errorf("there is no route %s; did you mean %s?", input.Quote(route), input.Quote(scenario.Nearest(route, names)))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%s has several methods; use %s", input.Quote(route), format.Or(samePath))
}
