//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/klauspost/compress/zstd"

	"github.com/tuneloop/tuneloop/internal/testenv"
)

// secret matches each one that is planted, with some of what is around it.
var secret = regexp.MustCompile(`(?i).{0,40}hush.{0,40}`)

// decompressed is all the text in a recording, by the format in docs/recordings.md.
func decompressed(t *testing.T, recording []byte) (text []byte) {
	const headerSize, opensSegment = 21, 1
	var segments [][]byte
	_, blocks, _ := bytes.Cut(recording, []byte("\n"))
	for len(blocks) > 0 {
		if blocks[0]&opensSegment != 0 {
			segments = append(segments, nil)
		}
		end := headerSize + binary.LittleEndian.Uint32(blocks[9:])
		last := &segments[len(segments)-1]
		*last, blocks = append(*last, blocks[headerSize:end]...), blocks[end:]
	}
	for _, segment := range segments {
		reader, err := zstd.NewReader(bytes.NewReader(segment))
		if err != nil {
			t.Fatal(err)
		}
		entries, _ := io.ReadAll(reader) // a segment has no end mark
		text = append(text, entries...)
		reader.Close()
	}
	return text
}

// searchFiles fails if a file has a secret, or lacks the text that shows it to have been searched.
func searchFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(name) == ".rec" {
			text = decompressed(t, text)
		}
		if found := secret.Find(text); found != nil {
			t.Errorf("%s has a secret: %s", name, found)
		}
		if !regexp.MustCompile(want).Match(text) {
			t.Errorf("%s lacks %s:\n%.3000s", name, want, text)
		}
	}
}

// A GIF is drawn from the same screens as the replay's cast.
func TestNothingThatWatchWritesHoldsASecret(t *testing.T) {
	program, err := filepath.Abs("testdata/harm/leaks.cjs")
	if err != nil {
		t.Fatal(err)
	}
	testenv.EachNode(t, func(t *testing.T, env []string) {
		term := openTerminal(t, "env "+shellescape.QuoteCommand(env[len(env)-2:])+
			" tuneloop watch --profile --out saved.toml --record run.rec --html page.html --markdown short.md --cast live.cast --cpuprofile run.cpuprofile"+
			" -- env URL=postgres://app:hushpassword@db node --title=hushoption "+shellescape.Quote(program)+" --token hushargument")
		term.await("node leaks.cjs")
		term.press("s")
		term.await(`Save as\W+node-leaks-cjs.toml`)
		term.press("Escape")
		term.await("q end the process")
		term.press("0")
		term.awaitRestored("0")
		later := "tuneloop replay --json run.rec > report.json && tuneloop replay --cast replay.cast run.rec && " +
			"tuneloop export saved.toml --out tuning.mjs && tuneloop compare run.rec run.rec > compared.txt"
		if c, _ := observe(t, term.dir, env, later); c.Status != 0 {
			t.Fatal(c.Output)
		}
		searchFiles(t, term.dir, map[string]string{
			"saved.toml":  `(?s)GET /:lang\?/about.*GET /:lang\?/checkout.*GET /files/\*.*GET /invite/:code.*GET /reset/:id.*GET /teams/:team/people`,
			"saved.csv":   "GET /invite/:code",
			"short.md":    `function spin\(ms, token = '…'\)`,
			"run.rec":     `(?s)"line 59".*(GET /invite/:code has held the loop|since GET /invite/:code began)`,
			"page.html":   "<title>[^<]*node leaks.cjs",
			"report.json": `"function": "spin",[^}]*"task": "GET /invite/:code"`,
			"live.cast":   "leaks.cjs", "replay.cast": "leaks.cjs", "run.cpuprofile": "spin", "tuning.mjs": "poolOptions", "compared.txt": "run",
		})
	})
}

func TestNothingThatImportWritesHoldsASecret(t *testing.T) {
	testenv.Need(t, "sh")
	var log strings.Builder
	for i, url := range []string{
		"/reset/hushapple", "/reset/hushpear", "/reset/hushplum/again", "/orders?key=hushquery", "/cart;id=hushsession",
		"https://ann:hushpassword@shop.example/orders", "/people/hush@shop.example", "/orders#hushfragment",
	} {
		fmt.Fprintf(&log, `{"time":"2026-03-02T09:00:0%d.5Z","url":%q,"duration_ms":5,"headers":{"cookie":"hushcookie"}}`+"\n", i, url)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "app.log"), []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, _ := observe(t, dir, os.Environ(), "tuneloop import app.log --out saved.toml --json > report.json"); c.Status != 0 {
		t.Fatal(c.Output)
	}
	searchFiles(t, dir, map[string]string{"saved.toml": "/reset/:id", "saved.csv": "/orders", "report.json": "/cart"})
}
