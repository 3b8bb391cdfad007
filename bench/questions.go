package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tuneloop/tuneloop/internal/measure/report"
)

// A question asks of a watched run what another setup would do, and then tries it.
type question struct {
	text            string
	recorded, asked setup
	aboutHealth     bool   // the latency is that of /health, not of all requests
	advice          string // words that watch's advice must have
}

var (
	usual   = setup{connections: 5, rate: 50}
	starved = setup{connections: 2, rate: 50}
	reports = setup{connections: 5, rate: 20, mix: "./mix-report.js"}
	garbage = setup{connections: 5, rate: 80, mix: "./mix-gc.js", tightHeap: true}
)

var questions = []question{
	{text: "The recorded run again", recorded: usual, asked: usual},
	{text: "From 2 connections to 5", recorded: starved, asked: usual},
	{text: "From 2 connections to 20", recorded: starved, asked: setup{connections: 20, rate: 50}},
	{text: "`/health`, from 5 connections to 2", recorded: usual, asked: starved, aboutHealth: true},
	{text: "Login on a worker", recorded: usual, asked: setup{connections: 5, rate: 50, loginOnWorker: true}},
	{text: "The report chunked as well", recorded: usual, asked: setup{connections: 5, rate: 50, loginOnWorker: true, reportInChunks: true}},
	{text: "Both, at twice the traffic", recorded: usual, asked: setup{connections: 5, rate: 50, loginOnWorker: true, reportInChunks: true, speedUp: 2}},
	{text: "Many reports, the run again", recorded: reports, asked: reports},
	{text: "A nearly full heap, the run again", recorded: garbage, asked: garbage, advice: "--max-old-space-size"},
}

// questionsCommand returns the exit status. As with the other table, a wrong
// answer is a result and not a failure.
func questionsCommand(args []string) int {
	flags := flag.NewFlagSet("questions", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go -C bench run . questions [flags] [NUMBER...]")
		flags.PrintDefaults()
	}
	var s service
	from := flags.String("service", filepath.Join(top, "examples", "shop"), "the service's `folder`, absolute or from bench/")
	keep := flags.String("keep", "", "a `folder` in which to keep the scenarios that watch saves, replacing earlier ones")
	flags.Float64Var(&s.seconds, "seconds", 30, "how long each run's traffic lasts")
	flags.IntVar(&s.heap, "heap", 90, "a --max-old-space-size in `MB` that the service nearly fills")
	_ = flags.Parse(args) // it exits on an error

	numbers, err := chooseQuestions(flags.Args())
	if err == nil && (s.seconds <= 0 || s.heap <= 0) {
		err = errors.New("-seconds and -heap must be above 0")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return 2
	}
	if err := askAll(&s, *from, *keep, numbers); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return 1
	}
	return 0
}

// chooseQuestions returns the questions' numbers, which count from 1.
func chooseQuestions(args []string) (numbers []int, err error) {
	for _, arg := range args {
		n, err := strconv.Atoi(arg)
		if err != nil || n < 1 || n > len(questions) {
			return nil, fmt.Errorf("there is no question %q; choose from 1 to %d", arg, len(questions))
		}
		numbers = append(numbers, n)
	}
	if len(args) == 0 {
		for i := range questions {
			numbers = append(numbers, i+1)
		}
	}
	return numbers, nil
}

// askAll prints whatever could be answered, even if something else could not.
func askAll(s *service, from, keep string, numbers []int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.lab, err = newLab(ctx); err != nil {
		return err
	}
	defer s.lab.close()
	a := asker{service: s, folder: s.lab.dir, runs: map[setup]*watchedRun{}}
	if keep != "" {
		if a.folder, err = filepath.Abs(keep); err != nil {
			return err
		}
		if err := os.MkdirAll(a.folder, 0o755); err != nil {
			return err
		}
	}
	s.dir = filepath.Join(s.lab.dir, "service")
	if err := s.open(from); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()

	var answers []answer
	for _, n := range numbers {
		fmt.Fprintf(os.Stderr, "%d/%d %s\n", n, len(questions), questions[n-1].text)
		found, failure := a.ask(n)
		if ctx.Err() != nil {
			err = errors.New("interrupted")
			break
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("question %d: %w", n, failure))
			continue
		}
		answers = append(answers, found)
	}
	fmt.Printf("%s Each run had %v s of traffic.\n\n%s", s.lab.describe(), s.seconds, answerTable(answers))
	return err
}

// An asker watches each setup once, however many questions are asked of it.
type asker struct {
	*service
	folder string // for the scenarios
	runs   map[setup]*watchedRun
}

// A watchedRun is one run under watch.
type watchedRun struct {
	scenario string // its path
	measured reading
	report   *report.Report
}

func (a *asker) watched(u setup, name string) (*watchedRun, error) {
	if a.runs[u] == nil {
		path := filepath.Join(a.folder, name+".toml")
		measured, watched, err := a.watch(u, path)
		if err != nil {
			return nil, err
		}
		a.runs[u] = &watchedRun{path, measured, watched}
	}
	return a.runs[u], nil
}

func (a *asker) ask(number int) (answer, error) {
	q := questions[number-1]
	r, err := a.watched(q.recorded, fmt.Sprint("question-", number))
	if err != nil {
		return answer{}, err
	}
	overrides, err := changes(r.scenario, q.recorded, q.asked)
	if err != nil {
		return answer{}, err
	}
	found := answer{number: number, question: q, measured: r.measured}
	found.advised = slices.ContainsFunc(r.report.Advice, func(advice report.Advice) bool { return strings.Contains(advice.Text, q.advice) })
	if found.predicted, found.slo, err = a.predict(r.scenario, overrides); err != nil {
		return answer{}, err
	}
	if q.asked == q.recorded {
		return found, nil
	}
	if q.asked.loginOnWorker || q.asked.reportInChunks {
		if err := a.export(r.scenario, overrides); err != nil {
			return answer{}, err
		}
	}
	found.measured, err = a.measure(q.asked)
	return found, err
}
