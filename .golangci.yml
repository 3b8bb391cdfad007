version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, exhaustive, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    errcheck:
      # Closing what was only read. Files that are written check their Close.
      exclude-functions: ["(*os.File).Close", "(io.Closer).Close", "(net.Listener).Close", "(*net.TCPListener).Close", "(io.ReadCloser).Close"]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tuneloop/tuneloop]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
