//go:build unix

package watch

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

// ownOptions are what testdata/starting/options.env and its npm scripts give to Node.
const ownOptions = "--max-old-space-size=99 --require ./starting/own.cjs"

// needsFlag skips the test on a Node that has none of these, and returns the first that it has.
func needsFlag(t *testing.T, flags ...string) string {
	testenv.Need(t, "node")
	help, err := exec.Command("node", "--help").Output()
	check.Must(t, err)
	i := slices.IndexFunc(flags, func(flag string) bool { return strings.Contains(string(help), flag) })
	if i < 0 {
		t.Skip("this Node has no " + flags[0])
	}
	return flags[i]
}

func (s subject) hasProbeAndOwnOptions() {
	s.t.Helper()
	check.Equal(s.t, "what the application sees", s.says(`own options: (.*)\n`), ownOptions+"; in force: true; probe in arguments: false")
	s.get("/")
	check.Equal(s.t, "routes", s.counts(1), map[string]int{"GET /": 1})
	check.Equal(s.t, "followed", s.Frame().Watched.PID, s.number("server"))
}

func TestTheProbeAndTheUsersOptionsBothArrive(t *testing.T) {
	const options = "NODE_OPTIONS='" + ownOptions + "' "
	for name, command := range map[string]string{
		"a script replaces them":        "env " + options + "node server.mjs",
		"npm replaces them":             "npm start --node-options='" + ownOptions + "'",
		"the environment is stripped":   `env -i PATH="$PATH" ` + options + "node server.mjs",
		"spawn, as in cross-env":        "node starting/launcher.cjs spawn",
		"spawnSync":                     "node starting/launcher.cjs spawnSync",
		"execFileSync":                  "node starting/launcher.cjs execFileSync",
		"execSync":                      "node starting/launcher.cjs execSync",
		"only if unset, as in dotenv":   "node starting/launcher.cjs ifUnset",
		"parsed again, as in next dev":  `env NODE_OPTIONS="$NODE_OPTIONS ` + ownOptions + `" node starting/launcher.cjs parsed`,
		"--env-file from a shell":       "node --env-file=starting/options.env server.mjs",
		"--env-file from Node, as tsx":  "node starting/launcher.cjs envFile",
		"--env-file under node --watch": "node --watch --env-file starting/options.env server.mjs",
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, strings.Fields(command)[0])
			if strings.Contains(name, "--env-file") {
				needsFlag(t, "--env-file")
			}
			start(t, Options{}, command).hasProbeAndOwnOptions()
		})
	}
}

func TestAnEnvFileKeepsItsOptionsWithNoShell(t *testing.T) {
	needsFlag(t, "--env-file")
	t.Chdir("testdata")
	startDirectly(t, Options{}, "node", "--env-file=starting/options.env", "server.mjs").hasProbeAndOwnOptions()
}

func TestTheProbesFolderMayHaveAnOddName(t *testing.T) {
	testenv.Need(t, "node")
	dir, err := os.MkdirTemp("/tmp", `a b'"$x[1]`)
	check.Must(t, err)
	t.Cleanup(func() { check.Must(t, os.RemoveAll(dir)) })
	t.Setenv("TMPDIR", dir)
	t.Chdir("testdata")
	startDirectly(t, Options{}, "env", "NODE_OPTIONS="+ownOptions, "node", "server.mjs").hasProbeAndOwnOptions()
}

func TestChildrenAndThreadsRunAsTheyWouldUnwatched(t *testing.T) {
	s := start(t, Options{}, "node starting/children.cjs")
	s.ends(0)
	check.Equal(t, "output", s.output(), "done")
}

func TestPm2IsRefusedAndKeepsNothingOfTheProbe(t *testing.T) {
	for _, verb := range []string{"start", "restart"} {
		t.Run(verb, func(t *testing.T) {
			s := start(t, Options{}, "node starting/bin/pm2 "+verb+" app")
			s.ends(2)
			notes := s.Report().Notes
			check.Contains(t, notes[0], "Use pm2-runtime")
			check.Equal(t, "output", s.output(), "tuneloop: "+strings.Join(notes, "\n"))
		})
	}
	t.Run("list", func(t *testing.T) {
		s := start(t, Options{}, "node starting/bin/pm2 list")
		s.ends(0)
		if env := s.output(); !strings.Contains(env, "PATH=") || strings.Contains(env, s.folder()) {
			t.Errorf("the daemon's environment is %s", env)
		}
	})
}

func TestADaemonCanStillStartNodeAfterwards(t *testing.T) {
	testenv.Need(t, "setsid")
	s := start(t, Options{}, `sh -c 'setsid sh -c "echo daemon \$\$; exec sleep 600 >&- 2>&-" & wait'`)
	daemon := s.number("daemon")
	t.Cleanup(func() { check.Must(t, errors.Join(syscall.Kill(daemon, syscall.SIGKILL), os.RemoveAll(s.folder()))) })
	check.Must(t, s.Close())
	later := exec.Command("node", "-e", "0")
	later.Env = append(os.Environ(), "NODE_OPTIONS="+s.nodeOptions())
	check.Must(t, later.Run())
}

func TestAnObstacleIsExplainedWhileTheCommandRuns(t *testing.T) {
	const realNode = `"$(node -p process.execPath)"`
	explains := func(t *testing.T, command, want string) subject {
		s := start(t, Options{}, command)
		text := s.says(`tuneloop: (.*` + want + `.*)`)
		check.Equal(t, "the first note", s.Report().Notes[0], text)
		return s
	}
	t.Run("a full path", func(t *testing.T) {
		s := explains(t, "env NODE_OPTIONS=--no-warnings "+realNode+" server.mjs", "Keep the old value")
		s.await("the caveat", func(f *feed.Frame) bool { return strings.Contains(f.Caveat, "without the probe") })
	})
	t.Run("a full path and --env-file", func(t *testing.T) {
		needsFlag(t, "--env-file")
		explains(t, realNode+" --env-file starting/options.env server.mjs", "ignored the NODE_OPTIONS in starting/options.env")
	})
	t.Run("the permission model", func(t *testing.T) {
		flag := needsFlag(t, "--experimental-permission", "--permission")
		explains(t, "node "+flag+` -e 'console.log("runs"); setInterval(() => {}, 999)'`, "permission model").says("runs")
	})
	t.Run("a container", func(t *testing.T) {
		docker := filepath.Join(t.TempDir(), "docker")
		check.Must(t, os.Symlink("/bin/sh", docker))
		explains(t, docker+" -c 'sleep 600; exit'", "cannot follow docker")
	})
	t.Run("a failure of the probe", func(t *testing.T) {
		needsFlag(t, "--env-file")
		command := "env NODE_OPTIONS='--require ./starting/no-threads.cjs' node --env-file=/dev/null server.mjs"
		explains(t, command, "could not start.*no threads").get("/")
	})
}
