// Tuneloop shows what CPU work does to a Node.js event loop, and finds the pool
// size, chunk size and queue limits that cure it. Run it with --help.
package main

import (
	_ "embed"
	"os"

	"github.com/tuneloop/tuneloop/internal/cli"
)

//go:embed config.toml
var defaultScenario string

func main() { os.Exit(cli.Main(defaultScenario)) }
