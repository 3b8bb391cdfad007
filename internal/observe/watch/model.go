package watch

import (
	"errors"

	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/model/trace"
	"github.com/tuneloop/tuneloop/internal/observe/account"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
)

// Save writes the requests so far as a scenario at path, with its trace beside it, and
// returns the model with its fit. Unless overwrite is set, an existing file is an error
// that matches fs.ErrExist.
func (s *Session) Save(path string, overwrite bool) (*infer.Model, error) {
	model, err := s.model((*account.Book).Traffic)
	if err != nil {
		return nil, err
	}
	return model, model.Save(path, overwrite)
}

// Predict is a scenario of the latest traffic and the present settings, with its trace. Its
// targets are a guess, unless the user has set some. It may be called from any goroutine.
func (s *Session) Predict() (*scenario.Scenario, *trace.Trace, error) {
	model, err := s.model((*account.Book).LatestTraffic)
	if errors.Is(err, account.ErrNoRequests) {
		return nil, nil, errors.New("there is no traffic to predict from yet: send the process some requests")
	} else if err != nil {
		return nil, nil, err
	}
	predicted, rows := model.InMemory()
	if predicted.SLO == (scenario.SLO{}) {
		predicted.SLO = model.GuessTargets()
	}
	return predicted, rows, nil
}

// model is that of some of the traffic, with the settings as they are turned.
func (s *Session) model(part func(*account.Book) *account.Traffic) (*infer.Model, error) {
	s.mu.Lock()
	traffic, settings := part(s.book), s.values()
	s.mu.Unlock()
	return traffic.Model(s.placeholder.Name, settings)
}
