package infer

import (
	"net/http"
	"slices"
)

// An answer is a response's status, in a byte. Every success is 0.
type answer uint8

func answerOf(status int) answer {
	if status < http.StatusMultipleChoices {
		return 0
	}
	return answer(min(status-http.StatusMultipleChoices+1, 255))
}

func (a answer) isTimeout() bool {
	return a == answerOf(http.StatusRequestTimeout) || a == answerOf(http.StatusGatewayTimeout)
}

// setAsideQuickAnswers gives a task of their own to the requests that skipped a
// route's work, such as a 401 or a 304 from a cache, so that they are no evidence
// of what the route costs. A status that takes as long as a success stays, as
// does Express's usual 304, which is decided after the handler has run.
func (a *analysis) setAsideQuickAnswers() {
	type kind struct {
		route  uint32
		answer answer
	}
	durations, mixed := map[kind][]micros{}, make([]bool, len(a.tasks))
	for _, r := range a.requests {
		if r.answer != 0 && r.steps == 0 {
			k := kind{r.route, r.answer}
			durations[k], mixed[r.route] = append(durations[k], r.took), true
		}
	}
	if !slices.Contains(mixed, true) {
		return
	}
	successes := make([][]micros, len(a.tasks))
	for _, r := range a.requests {
		if r.answer == 0 && mixed[r.route] {
			successes[r.route] = append(successes[r.route], r.took)
		}
	}
	usual, quick := quantileOfEach(successes, 0.25), map[kind]bool{}
	for k, d := range durations {
		quick[k] = usual[k.route] >= brief && 2*quantile(d, 0.25) < usual[k.route]
	}

	aside := map[uint32]uint32{}
	for i := range a.requests {
		r := &a.requests[i]
		if r.answer == 0 || r.steps != 0 || !quick[kind{r.route, r.answer}] {
			continue
		}
		if _, ok := aside[r.route]; !ok {
			aside[r.route] = uint32(len(a.tasks))
			a.tasks, a.asideFrom = append(a.tasks, Task{}), append(a.asideFrom, r.route)
		}
		a.tasks[r.route].Requests--
		r.route = aside[r.route]
		a.tasks[r.route].Requests++
	}
}

// routes is how many of the tasks are routes. The rest were set aside from them.
func (a *analysis) routes() int { return len(a.tasks) - len(a.asideFrom) }

// rejoin returns the routes' tasks, with what was set aside counted in again.
func (a *analysis) rejoin(rows []row) []Task {
	tasks := a.tasks[:a.routes()]
	for i, route := range a.asideFrom {
		n := a.tasks[len(tasks)+i].Requests
		tasks[route].Requests += n
		tasks[route].Quick = n
	}
	for i := range rows {
		if aside := int(rows[i].task) - len(tasks); aside >= 0 {
			rows[i].task, rows[i].quick = uint16(a.asideFrom[aside]), true
		}
	}
	return tasks
}
