//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// load sends the shop a mix of routes, and returns the load generator's table.
func (s shop) load(port, mix, rateAndSeconds string) string {
	s.must(os.WriteFile(filepath.Join(s.dir, "mix.js"), []byte("export default "+mix), 0o644))
	table := s.run("MIX=./mix.js PORT=" + port + " node load.js " + rateAndSeconds + " || true") // it fails if a request does
	s.Log("\n" + table)
	return table
}

// halves checks that a cure has at least halved a figure in the load generator's table.
func (s shop) halves(route, figure, before, after string) {
	s.Helper()
	read := func(table string) float64 {
		match := regexp.MustCompile(`(?m)^` + route + ` .*` + figure + ` +([\d.]+)`).FindStringSubmatch(table)
		if match == nil {
			s.Fatalf("no %s for %s in\n%s", figure, route, table)
		}
		ms, err := strconv.ParseFloat(match[1], 64)
		s.must(err)
		return ms
	}
	if read(after) > read(before)/2 {
		s.Errorf("%s's %s went from %v ms to %v ms", route, figure, read(before), read(after))
	}
}

// Each fault is made so much worse than its cure that a busy machine cannot hide the difference.
func TestTheRunningShopIsCuredFromTheKeyboard(t *testing.T) {
	s := openShop(t)
	s.run("tuneloop export untuned.toml --live --out tuning.mjs")
	term := openTerminal(t, fmt.Sprintf("env SHOP_DB=%[1]s/db DATABASE_URL= CACHE=100 PORT=0 tuneloop watch -- node %[1]s/server.js", s.dir))
	listening := regexp.MustCompile(`listening on http://127.0.0.1:(\d+)`)
	term.await(listening.String())
	port := listening.FindStringSubmatch(term.tmux("capture-pane", "-p"))[1]
	set := func(knob, value string) {
		term.press("/", knob, "Enter", "Enter", value, "Enter")
		term.await(knob + ` \d+ → ` + value + ` `)
	}

	// No chunk size divides the parsing of a report's rows, so this comes first, while two connections let only two
	// replies into a turn. The traffic lasts long enough that most health checks come while reports are being made.
	reports := func() string { return s.load(port, "{ health: 1, report: 1 }", "100 0.8") }
	before := reports()
	term.await(`chunk size +20000 `)
	term.press("[[[[[[[[")
	term.await(`chunk size +50 `)
	s.halves("health", "p50", before, reports())

	histories := func() string { return s.load(port, "{ history: 1 }", "500 0.2") }
	before = histories()
	term.await(`pg size +2 `)
	set("pg size", "20")
	s.halves("history", "p99", before, histories())

	logins := func() string { return s.load(port, "{ login: 1 }", "2000 0.005") }
	refused := regexp.MustCompile(`errors \d+, the first: login, status 503`)
	if before = logins(); !refused.MatchString(before) {
		t.Errorf("one worker and its queue took every login:\n%s", before)
	}
	term.press("+++++++", "3")
	term.await(`pool size 8`, `(?s)(w\d [^\n]*idle.*){8}`)
	if after := logins(); refused.MatchString(after) {
		t.Errorf("eight workers refused a login:\n%s", after)
	}

	term.press("s", "C-u", "cured.toml", "Enter")
	term.await("Saved")
	module := s.run("tuneloop export " + filepath.Join(term.dir, "cured.toml"))
	for _, setting := range []string{`max: 20\b`, `chunkSize = 50\b`, `maxThreads: 8\b`} {
		if !regexp.MustCompile(setting).MatchString(module) {
			t.Errorf("no %q in the module:\n%s", setting, module)
		}
	}
	term.press("q")
	term.awaitRestored("0")
}
