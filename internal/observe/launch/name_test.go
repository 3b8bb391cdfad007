package launch

import (
	"os"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestARunIsNamedByItsProgramAndScript(t *testing.T) {
	testenv.Need(t, "npm")
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"server.mjs": "", "task.cjs": "", "package.json": `{"scripts": {"start": "", "start:prod": ""}}`} {
		check.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	for command, want := range map[string]string{
		"node server.mjs --token secret":            "node server.mjs",
		"env -u A URL=secret node ./server.mjs":     "node server.mjs",
		"nice -n 5 node -r ./task.cjs server.mjs":   "node server.mjs",
		"node -e secret":                            "node",
		"node --title secret.js":                    "node",
		"npm start -- --key secret":                 "npm start",
		"env KEY=secret npm run start:prod secret":  "npm run start:prod",
		"npm --token=secret start":                  "npm",
		"env KEY=secret sh -c secret":               "sh",
		"env KEY=secret no-such-program-with-a-key": "env",
	} {
		check.Equal(t, command, nameOf(strings.Fields(command)), want)
	}
}
