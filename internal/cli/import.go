package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tuneloop/tuneloop/internal/observe/infer"
	"github.com/tuneloop/tuneloop/internal/observe/reqlog"
)

// importGCPercent keeps the heap near what a long log needs. No lag is being
// measured, so collections cost nothing but time.
const importGCPercent = 50

// An imported is what came of a log.
type imported struct {
	Format   reqlog.Format          `json:"format"`
	Fields   map[reqlog.Role]string `json:"fields"`
	Unit     string                 `json:"unit"`
	Skipped  int                    `json:"skipped"`
	Scenario string                 `json:"scenario"`
	Trace    string                 `json:"trace"`
	*infer.Model
}

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import LOG --out NAME.toml",
		Short: "Turn a request log into a scenario and its trace",
		Long: `Read the request log of a server, a proxy or a load generator, or OpenTelemetry
spans, and write NAME.toml and its trace NAME.csv. LOG may be gzipped, or - for
stdin. Its format, fields and unit are worked out and reported; --field and --unit
say what it does not.
A logged duration is not CPU time, so whether each route holds the loop is
inferred; --cpu and --io correct it.`,
		Example: `  tuneloop import access.log.gz --out shop.toml
  tuneloop import app.log --out shop.toml --force --cpu 'POST /reports/:id/render'
  tuneloop import app.log --out shop.toml --field duration=timing.total --unit ms
  vegeta encode results.bin | tuneloop import - --out shop.toml`,
		Args: atMostOne("one log"),
	}
	files, reading, options := a.takesOutputs(cmd), reqlog.Options{Format: reqlog.Auto, Fields: map[reqlog.Role]string{}}, infer.Options{}
	out := files.add(cmd, "out", "write the scenario to `NAME.toml`, and its trace to NAME.csv")
	choice(cmd, "format", &reading.Format, "the log's `FORMAT`, such as nginx, morgan or pino-http", reqlog.Formats()...)
	cmd.Flags().Func("unit", "the `UNIT` of durations that have none written: s, ms, us or ns", func(word string) (err error) {
		reading.Unit, err = reqlog.ParseUnit(word)
		return err
	})
	cmd.Flags().Func("field", "where a part of a request is, as `PART=NAME`; the parts are time, duration, url, method, status and process; repeatable", reading.SetField)
	cmd.Flags().StringVar(&reading.Service, "service", "", "of OpenTelemetry spans, read those whose service.name is `NAME`")
	cmd.Flags().StringArrayVar(&options.CPU, "cpu", nil, "this `ROUTE` holds the loop; repeatable")
	cmd.Flags().StringArrayVar(&options.IO, "io", nil, "this `ROUTE` only waits; repeatable")
	asJSON := cmd.Flags().Bool("json", false, "print the routes and the fit as JSON")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || *out == "" {
			return errors.New("name a log, or - for stdin, and a scenario to write: tuneloop import LOG --out NAME.toml")
		}
		if err := files.addTrace(*out); err != nil {
			return err
		}
		log, name, err := openLog(args[0])
		if err != nil {
			return err
		}
		defer log.Close()
		// Stdin is called /dev/stdin, which leads to any file that it was redirected from.
		if err := files.check(log.Name()); err != nil {
			return err
		}

		debug.SetGCPercent(importGCPercent)
		result, err := unlessInterrupted(a.interrupted, func() (*imported, error) { return importLog(log, name, reading, options) })
		if err != nil {
			return err
		}
		if err := result.Save(*out, files.force); err != nil {
			return failed(err)
		}
		result.Scenario, result.Trace = *out, infer.TracePath(*out)
		if err := a.printAs(*asJSON, result, result.Text); err != nil {
			return err
		}
		a.tell(fmt.Sprintf("wrote %s and %s; to tune it, give a target: tuneloop tune %[1]s --placement --set slo.lag_p99=20ms", *out, result.Trace))
		return nil
	}
	return cmd
}

// openLog also returns what messages call the log.
func openLog(path string) (*os.File, string, error) {
	if path == "-" {
		return os.Stdin, "stdin", nil
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "", fmt.Errorf("%s: no such file; name a log, or - for stdin", path)
	case err == nil && info.IsDir():
		return nil, "", fmt.Errorf("%s: this is a folder; name a log", path)
	}
	file, err := os.Open(path)
	return file, path, err
}

func importLog(file *os.File, name string, reading reqlog.Options, options infer.Options) (*imported, error) {
	log, err := reqlog.Read(file, name, reading)
	if err != nil {
		return nil, err
	}
	options.Source, options.Notes = fmt.Sprintf("%s (%s)", filepath.Base(name), log.Format), log.Notes
	result := &imported{Format: log.Format, Fields: log.Fields, Unit: log.Unit, Skipped: log.Skipped}
	if result.Model, err = log.Model(options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}
