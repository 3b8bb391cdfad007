package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/model/knob"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/observe/watch"
)

// watchMemory is where Go's collector starts to work harder, since tuneloop shares the service's machine.
const watchMemory = 200 << 20

// watching is what watch and attach share: their flags, and what they write.
type watching struct {
	*view
	options             watch.Options
	profile, statements bool
	sources             *[]string // of the load
	cpuProfile, out     *string
	reports             *reports
}

func (a *app) takesWatching(cmd *cobra.Command) *watching {
	w, flags := &watching{view: a.takesView(cmd), options: watch.Options{Seed: 1}, sources: takesLoad(cmd)}, cmd.Flags()
	flags.BoolVar(&w.headless, "json", false, "show no dashboard, and print a report as JSON at the end")
	flags.BoolVar(&w.profile, "profile", false, "follow every request and sample twice as often, however much that slows the process")
	flags.BoolVar(&w.statements, "statements", false, "add the text of each query, with every literal replaced by ?")
	flags.BoolVar(&w.options.ReadOnly, "read-only", false, "only watch: no knob acts on the process")
	flags.StringArrayVar(&w.options.Set, "set", nil, "set a target, load.rate or a knob that acts, as `KEY=VALUE`; repeatable")
	flags.Var(knobFlag{knob.Duration(&w.options.Warmup, 0, scenario.MaxRun), "duration"}, "warmup", "leave this much out of every figure, from when the service listens")
	flags.Var(knobFlag{knob.Duration(&w.options.Duration, time.Millisecond, scenario.MaxRun), "duration"}, "duration", "end after this much measuring")
	flags.Lookup("warmup").DefValue, flags.Lookup("duration").DefValue = "", ""
	w.cpuProfile = w.files.add(cmd, "cpuprofile", "at the end, write V8's profile to `FILE`, for DevTools or speedscope; implies --profile")
	w.out = w.files.add(cmd, "out", "at the end, save the requests as the scenario `NAME.toml` and its trace NAME.csv")
	w.reports = takesReports(cmd, w.files)
	return w
}

// prepare checks the flags, and reads the load.
func (w *watching) prepare(command string) (err error) {
	if err := w.files.addTrace(*w.out); err != nil {
		return err
	}
	if w.options.Load, err = load.Read(*w.sources); err != nil {
		return err
	}
	w.options.Advise, w.options.KeepProfile = !w.headless, *w.cpuProfile != ""
	w.options.Undrawn = w.headless && *w.recording.path == ""
	w.profile = w.profile || w.options.KeepProfile
	w.timeline = &w.reports.timeline
	return w.check(command+" --json prints a report without one", *w.sources...)
}

// begin opens the files first: one that cannot be begun must not cost the user a start and a kill of their service.
func (w *watching) begin(source watch.Source) (*watch.Session, error) {
	session, err := watch.New(source, w.options)
	if err == nil {
		err = w.open(source.Name())
	}
	debug.SetMemoryLimit(watchMemory)
	return session, err
}

// finish prints the report of a session that has been closed, and writes its files.
func (w *watching) finish(session *watch.Session) error {
	rep := session.Report()
	return errors.Join(w.printAs(w.headless, rep, rep.Text), w.saveScenario(session), w.reports.write(rep), w.saveCPUProfile(session))
}

func (w *watching) saveCPUProfile(session *watch.Session) error {
	path := *w.cpuProfile
	if path == "" {
		return nil
	}
	profile, cutAt, err := session.CPUProfile()
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	if cutAt > 0 {
		w.tell("warning: " + path + " has only the first " + format.Duration(cutAt) + ", which is as much as a profile holds")
	}
	return w.files.write(path, func() []byte { return profile })
}

func (w *watching) saveScenario(session *watch.Session) error {
	path := *w.out
	if path == "" {
		return nil
	}
	model, err := session.Save(path, w.files.force)
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	_, _ = fmt.Fprint(w.stderr, "\n"+model.Check())
	w.tell("wrote " + path + " and " + infer.TracePath(path))
	return nil
}
