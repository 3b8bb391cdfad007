package diagnose

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stacks"
)

// timeByPackage gives each sample to its innermost library, if it has one.
func timeByPackage(times stacks.Times) map[string]time.Duration {
	packages := map[string]time.Duration{}
	for stack, d := range times {
		for frame := range stack.Outward() {
			if name := frame.Package(); name != "" {
				packages[name] += d
				break
			}
		}
	}
	return packages
}

// packagesOf lists the libraries that have the most time, like "graphql (31%) and pg (12%)".
func packagesOf(times stacks.Times, total time.Duration) string {
	packages := timeByPackage(times)
	var parts []string
	for _, name := range byValue(packages)[:min(len(packages), 3)] {
		parts = append(parts, name+" ("+format.Percent(ratio(packages[name], total))+")")
	}
	if parts == nil {
		return ""
	}
	return listed(parts)
}

// plainRows say how each ORM can be kept from making a model of every row.
var plainRows = map[string]string{"mongoose": "lean()", "sequelize": "raw: true", "typeorm": "getRawMany()"}

// blameLibrary adds to a finding any library that has most of a task's time, and more than its function's share.
// A library that goes on after an await has none of the application's code on the stack.
func (f *finding) blameLibrary(task *Task, shareOfFunction float64) {
	library, took := largest(timeByPackage(task.Code), cmp.Compare)
	share := ratio(took, task.Code.Total())
	if share < 0.5 || shareOfFunction >= 0.5 || f.Package() == library {
		return
	}
	if shareOfFunction > 0 {
		f.Cause += fmt.Sprintf(" In all, %s of its time on the loop is in %s.", format.Percent(share), library)
		f.rewrite, f.vary = nil, anotherFolder
	}
	if option := plainRows[library]; option != "" {
		f.Cure = fmt.Sprintf("If it fetches many rows, ask for fewer, or for plain objects with %s, since %s makes a model of each.", option, library)
	}
}
