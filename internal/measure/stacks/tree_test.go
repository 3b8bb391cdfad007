package stacks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// timesOf takes stacks like "express/handle render". A function with no library is the application's.
func timesOf(stacks map[string]time.Duration) Times {
	var table Table
	times := Times{}
	for names, d := range stacks {
		var stack *Frame
		for name := range strings.FieldsSeq(names) {
			f := Frame{Function: report.Function{Name: name, File: "app.js"}, Own: true, Caller: stack}
			if library, function, isForeign := strings.Cut(name, "/"); isForeign {
				f.Function, f.Own = report.Function{Name: function, File: "node_modules/" + library + "/index.js"}, false
			}
			stack = table.Frame(f)
		}
		times[stack] = d
	}
	return times
}

func outline(root *Node) (lines []string) {
	for n := range root.Walk {
		lines = append(lines, fmt.Sprint(n.Label(), " ", int(n.Total)))
	}
	return lines
}

var sample = timesOf(map[string]time.Duration{"express/handle express/next render": 5, "express/handle express/route render pg/query": 3, "express/handle": 1, "sweep": 2})

func TestARunOfOneLibrarysFramesFolds(t *testing.T) {
	check.Equal(t, "folded", outline(sample.Tree(true)), []string{"all 11", "express: handle… 9", "render 8", "pg: query 3", "sweep 2"})
	check.Equal(t, "whole", outline(sample.Tree(false)), []string{"all 11", "express: handle 9", "express: next 5", "render 5", "express: route 3", "render 3", "pg: query 3", "sweep 2"})
}

func TestStoredStacksKeepTheLargestFramesAndAllTheTime(t *testing.T) {
	text, err := json.Marshal(sample.Largest(4))
	check.Must(t, err)
	var read Times
	check.Must(t, json.Unmarshal(text, &read))
	check.Equal(t, "the tree", outline(read.Tree(false)), []string{"all 11", "express: handle 9", "express: next 5", "render 5"})
	check.Equal(t, "a frame whose caller is missing", json.Unmarshal([]byte(`{"Functions":[{}],"Own":[true],"Callers":[1],"Times":[1]}`), &read) != nil, true)
}
