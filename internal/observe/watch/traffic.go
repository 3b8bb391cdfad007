package watch

import (
	"context"
	"errors"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/observe/load"
	"github.com/tuneloop/tuneloop/internal/observe/probe"
)

// traffic is what a session sends to its service.
type traffic struct {
	sender *load.Sender // or nil
	// shareNames are what frames call the requests of --load. They are nil until --set has been taken.
	shareNames map[string]string
	aimedAt    []netip.AddrPort
	wasAimed   bool
	stop       context.CancelFunc
	done       chan struct{} // closed once the sender has stopped
	recalls    int           // as in [probe.Change]

	news       news
	climbing   context.CancelFunc // or nil
	rateBefore float64            // that climb
	capacity   *report.Capacity
}

// startSending is for a sender that has just been made. It stops when the source is asked to end.
func (s *Session) startSending() {
	ctx, stop := context.WithCancel(context.Background())
	sender, done := s.traffic.sender, make(chan struct{})
	s.traffic.stop, s.traffic.done = stop, done
	go func() {
		defer close(done)
		sender.Run(ctx)
	}()
}

// stopSending does not wait.
func (t *traffic) stopSending() {
	if t.stop != nil {
		t.stop()
	}
	if t.climbing != nil {
		t.climbing()
	}
}

// aim keeps the sender on the followed process's own ports, and on none while that is gone.
func (s *Session) aim() {
	var addresses []netip.AddrPort
	if p := s.book.Followed(); p != nil && !p.Gone() {
		addresses = p.Addresses()
	}
	if t := &s.traffic; t.sender != nil && !slices.Equal(addresses, t.aimedAt) {
		t.aimedAt, t.wasAimed = addresses, true
		t.sender.Aim(addresses)
	}
}

// askToRepeat has the followed process tell of its latest requests.
func (s *Session) askToRepeat() error {
	l := s.links[s.book.Followed()]
	switch {
	case s.traffic.sender != nil:
		return errors.New("tuneloop is sending traffic already; turn request rate to change it")
	case s.options.ReadOnly || s.options.IsAttached:
		return errors.New("tuneloop sends this process nothing unless it is started with --load")
	case l == nil:
		return errors.New("no process is there to send to")
	}
	s.traffic.recalls++
	l.recall = s.traffic.recalls
	l.nudge()
	return nil
}

// assets are the endings of files that a browser would keep.
var assets = strings.Fields(".js .mjs .css .map .png .jpg .jpeg .gif .svg .webp .avif .ico .woff .woff2 .ttf")

// repeat begins to send what a process has seen.
func (s *Session) repeat(seen []probe.Seen) {
	const most = 100
	t := &s.traffic
	if t.sender != nil || t.recalls == 0 || s.source.Ending() {
		return
	}
	var requests []load.Request
	for _, one := range seen[:min(len(seen), most)] {
		target, _, _ := strings.Cut(one.URL, "?")
		if r, ok := load.Seen(one.URL, one.Headers, one.Port, s.book.Routes()); ok && !slices.Contains(assets, path.Ext(target)) {
			requests = append(requests, r)
		}
	}
	if requests == nil {
		t.news.tell("There is no GET request to repeat. Click through the app, and press L again.")
		return
	}
	t.sender = load.New(load.Options{Requests: requests, Seed: s.options.Seed})
	t.news.tell("Repeating the last " + format.Count(len(requests), "GET request") + ". Turn request rate, or press C to find the capacity.")
	s.startSending()
	s.aim()
	s.showSettings()
}
