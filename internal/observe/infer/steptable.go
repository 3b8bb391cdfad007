package infer

import "github.com/tuneloop/tuneloop/engine"

// requestsPerPage keeps a stepTable from copying all its steps whenever it grows.
const requestsPerPage = 1024

// A stepTable holds the steps of many requests, each under a number from 1.
type stepTable struct {
	pages     []stepPage
	stepCount int
	scratch   engine.Calls
}

type stepPage struct {
	steps []step
	ends  []uint32 // of each request's steps, after a first 0
}

// keepSteps copies one request's steps into the table, and returns their number.
func (t *stepTable) keepSteps(steps ...step) uint32 {
	if len(t.pages) == 0 || len(t.pages[len(t.pages)-1].ends) > requestsPerPage {
		t.pages = append(t.pages, stepPage{ends: []uint32{0}})
	}
	last := len(t.pages) - 1
	page := &t.pages[last]
	page.steps = append(page.steps, steps...)
	page.ends = append(page.ends, uint32(len(page.steps)))
	t.stepCount += len(steps)
	return uint32(last*requestsPerPage + len(page.ends) - 1)
}

// stepsOf returns the table's own steps for a number, or nil for 0.
func (t *stepTable) stepsOf(number uint32) []step {
	if number == 0 {
		return nil
	}
	page, i := &t.pages[(number-1)/requestsPerPage], (number-1)%requestsPerPage
	return page.steps[page.ends[i]:page.ends[i+1]]
}
