package attach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

const (
	// heldPatience is how long the user waits for one that is in a native call. The injector waits for
	// lastPatience, since that inspector will open in the end, and must then be closed.
	heldPatience, lastPatience = 10 * time.Second, time.Hour
	pollInterval               = 5 * time.Millisecond
)

// An errand is what the injector is to do to one process.
type errand struct {
	PID      int
	Settings map[string]any // as in js/settings.cjs
}

// InjectorCommand is the hidden command that calls Inject.
const InjectorCommand = "inject-probe"

// Inject reads an errand, and writes a line that says what went wrong, or an empty one. It is for a
// process of its own, which closes the inspector again even if tuneloop is killed meanwhile.
func Inject(in io.Reader, out io.Writer) {
	var e errand
	hasTold := false
	tell := func(err error) {
		if !hasTold {
			text := ""
			if err != nil {
				text = strings.ReplaceAll(err.Error(), "\n", " ")
			}
			_, _ = fmt.Fprintln(out, text) // nobody may be left to read it
		}
		hasTold = true
	}
	err := json.NewDecoder(in).Decode(&e)
	if err == nil {
		err = e.run(tell)
	}
	tell(err)
}

// run calls giveUp if the user is to wait no longer, and then only closes the inspector.
func (e *errand) run(giveUp func(error)) error {
	target, err := os.FindProcess(e.PID) // first, so that its ID cannot pass to another after the checks
	if err != nil {
		return err
	}
	p := describe(&process.Process{Pid: int32(e.PID)})
	if p == nil {
		return errors.New("it is not Node, or has ended")
	}
	port, wasOpen, err := p.inspector()
	if err != nil {
		return err
	}
	before := slices.DeleteFunc(listenersOf(e.PID), func(l listener) bool { return int(l.Port()) == port })
	if !wasOpen {
		if err := askForInspector(target); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastPatience)
	defer cancel()
	wait := inspectorWait{pid: e.PID, port: port, others: before, giveUp: giveUp}
	session, address, err := wait.connect(ctx)
	if err != nil {
		return err
	}
	if !address.Addr().IsLoopback() && !wasOpen {
		err = errors.New("it opened its inspector to the network, so that was closed again; start it without a host in --inspect-port")
	} else if !wait.hasGivenUp {
		err = e.putProbeIn(ctx, session)
	}
	session.leave(ctx, !wasOpen)
	isOpen := func(l listener) bool { return l.isOwn && l.AddrPort == address }
	for began := time.Now(); !wasOpen && slices.ContainsFunc(listenersOf(e.PID), isOpen); time.Sleep(pollInterval) {
		if time.Since(began) > heldPatience {
			return errors.Join(err, fmt.Errorf("its inspector on port %d has yet to close", address.Port()))
		}
	}
	return err
}

// putProbeIn leaves the loop a moment between its steps.
func (e *errand) putProbeIn(ctx context.Context, session *inspector) error {
	files := map[string]string{}
	err := fs.WalkDir(probe.Files, "js", func(path string, _ fs.DirEntry, err error) error {
		if text, readErr := probe.Files.ReadFile(path); readErr == nil {
			files[strings.TrimPrefix(path, "js/")] = string(text)
		}
		return err
	})
	if err != nil {
		return err
	}
	// The inspector has a require to give, but only while this is evaluated.
	begin, err := session.call(ctx, "Runtime.evaluate", map[string]any{
		"expression":            "(function (exports, require) {\n" + files["late.cjs"] + "\nreturn exports.stepsOf.bind(null, require);\n})({}, require)",
		"includeCommandLineAPI": true,
	})
	if err != nil {
		return fmt.Errorf("the probe could not be put in: %w", err)
	}
	call := func(function remoteValue, arguments ...any) (remoteValue, error) {
		values := []any{}
		for _, argument := range arguments {
			values = append(values, map[string]any{"value": argument})
		}
		return session.call(ctx, "Runtime.callFunctionOn", map[string]any{
			"objectId": function.ObjectID, "functionDeclaration": "function (a, b) { return this(a, b); }", "arguments": values,
		})
	}
	step, err := call(begin, files, e.Settings)
	for outcome := (remoteValue{Value: "next"}); err == nil; outcome, err = call(step) {
		switch word, version, _ := strings.Cut(fmt.Sprint(outcome.Value), " "); word {
		case "done":
			return nil
		case "old":
			return errors.New("its Node, " + version + ", is too old for the probe; use Node 18 or later")
		case "taken":
			return errors.New("tuneloop is watching it already; quit that one first")
		}
		time.Sleep(2 * pollInterval)
	}
	return fmt.Errorf("the probe could not start: %w", err)
}
