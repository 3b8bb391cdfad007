package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tuneloop/tuneloop/internal/output/animation"
)

// A scene is some keys, what they must bring up, and how long that is then shown.
type scene struct {
	keys, shows string
	length      time.Duration
}

var scenes = []scene{
	{"", `(?s)holds the loop.*a applies|a applies.*holds the loop`, 5 * time.Second},
	{"\r", `server.js:\d+ ─`, 5 * time.Second},
	{"\x1b", "Advice", time.Second},
	{"j", "", time.Second},
	{"\r", "Flame graph", 5 * time.Second},
	{"\x1b", "Advice", time.Second},
	{"a", "measured", 5 * time.Second},
}

// filmBookshop writes the README's animation, of a real run.
func filmBookshop() error {
	l, err := newLab(context.Background())
	if err != nil {
		return err
	}
	defer l.close()
	cmd := l.command(l.tuneloop, "watch", "--presenter", "--theme", "dark", "--load", "load.http", "--", "node", "server.js")
	cmd.Dir = filepath.Join(top, "examples", "bookshop")
	term, err := openTerminal(cmd)
	if err != nil {
		return err
	}
	defer term.close()
	gif, err := animation.New(false)
	if err != nil {
		return err
	}
	var at time.Duration
	for _, s := range scenes {
		if err := errors.Join(term.press(s.keys), term.await(s.shows)); err != nil {
			return err
		}
		const interval = 200 * time.Millisecond
		for end := at + s.length; at < end; at += interval {
			time.Sleep(interval)
			if err := gif.Show(at, width, height, term.coloured()); err != nil {
				return err
			}
		}
	}
	data, err := gif.End()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(top, "docs", "bookshop.gif"), data, 0o644)
}
