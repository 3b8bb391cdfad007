package panel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/feed"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

const (
	// fairTrial is how long a real process has to work off its backlog before a change is judged.
	fairTrial = 6 * time.Second
	// outcomeTime is how long the status line tells of a change. After that, figures
	// differ for other reasons.
	outcomeTime = 30 * time.Second
	// harmTime is how long it does if the change has made things worse, and they still are.
	harmTime = 5 * time.Minute
)

// Outcome sets what was predicted of a real process's latest change beside what was measured,
// and says if the change made things worse. Its text is "" if there is neither to tell.
func Outcome(f *feed.Frame) Message {
	c := f.LastChange()
	switch {
	case f.Watched == nil:
		return Message{}
	case f.Watched.Undone != "":
		return Message{Text: "✗ " + f.Watched.Undone, Ink: canvas.Bad}
	case c == nil || f.Snapshot.Now > c.At+harmTime:
		return Message{}
	}
	undo := ""
	if f.Replay == nil {
		undo = "u undoes it."
	}
	judged := c.After.Measured && !f.Snapshot.Pending && f.Snapshot.Now >= c.At+fairTrial && (!draining(f) || f.Snapshot.Now >= c.At+outcomeTime)
	was, now := traffic(&c.Before), traffic(&c.After)
	wasIdle := c.Before.MissRate < 1 && 10*was <= now // so anything that load brings would look like harm
	if harm := harmDone(f, c); judged && !wasIdle && harm != "" {
		return Message{Text: "✗ " + c.String() + " made it worse: " + harm + ".", Ink: canvas.Bad, Offer: undo}
	}
	if c.Predicted == nil || f.Snapshot.Now > c.At+outcomeTime {
		return Message{}
	}
	c = c.AsPromised()
	isAwaited := c.Promised != "" && c.After.Latency == 0
	judged = judged && !isAwaited
	// It tells of the figures that fell short, then of those that the change was meant to
	// lower, and then of those that it raised.
	var short, meant, raised []string
	for _, figure := range feed.Figures {
		wasToFall, rose := c.Before.Exceeds(c.Predicted, figure), judged && f.Raised(figure)
		switch {
		case judged && (wasToFall || rose) && c.After.Exceeds(c.Predicted, figure):
			short = append(short, compared(c, figure))
		case rose:
			raised = append(raised, compared(c, figure))
		case wasToFall:
			meant = append(meant, compared(c, figure))
		}
	}
	clauses := slices.Concat(short, meant, raised)
	if clauses == nil {
		clauses = []string{compared(c, feed.Latency), compared(c, feed.Lag)}
	}
	m, mark, end := Message{Ink: canvas.Plain}, "", "."
	switch {
	case draining(f):
		end = ". A backlog is still draining."
	case f.Snapshot.Pending:
		end = ". The change waits for the loop."
	case isAwaited && f.Snapshot.Now >= c.At+fairTrial:
		end = ". Waiting for a request to " + c.Promised + "."
	case !judged:
		end = ". Measuring…"
	case wasIdle:
		end = ". Few requests ended before it, so that is no fair test."
	case short != nil:
		mark, m.Ink = "Short of the prediction. ", canvas.Warn
	case raised != nil && meant == nil:
		mark, m.Ink, m.Offer = "Worse, as predicted. ", canvas.Warn, undo
	case raised != nil:
		mark, m.Offer = "A trade, as predicted. ", undo
	case was > 0 && 2*now <= was:
		end = fmt.Sprintf(". Traffic has fallen from %s to %s a second, so that is no fair test.", format.Number(was), format.Number(now))
	case !c.Gained():
		end = ". That is within chance."
	default:
		mark, m.Ink = "✓ ", canvas.Good
	}
	sentence := func(clauses []string) string { return mark + c.String() + ": " + strings.Join(clauses, "; ") + end }
	m.Text, m.Brief = sentence(clauses), sentence(clauses[:1])
	return m
}

// harmDone is a clause on how a change has made things worse, or "". Requests that never
// end are in no figure, and show only in how many are open.
func harmDone(f *feed.Frame, c *feed.Change) string {
	if figure, worse := f.Worsened(); worse {
		whole := *c
		whole.Promised = ""
		return compared(&whole, figure)
	}
	then := slices.IndexFunc(f.Points, func(p feed.Point) bool { return p.At >= c.At })
	if c.Before.Throughput > 0 && c.After.Throughput == 0 && then >= 0 && f.Latest.Queued > f.Points[then].Queued+1 {
		return fmt.Sprintf("no request is being answered, and %d are open", f.Latest.Queued)
	}
	return ""
}

// traffic is how many requests ended in a second, as far as those that completed show it.
func traffic(s *feed.Summary) float64 {
	if s.MissRate == 1 {
		return 0
	}
	return s.Throughput / (1 - s.MissRate)
}

// draining reports whether many requests were open a little while ago, and clearly fewer are now.
func draining(f *feed.Frame) bool {
	const many, beats = 20, int(fairTrial / feed.Beat)
	if len(f.Points) <= beats {
		return false
	}
	was, now := f.Points[len(f.Points)-1-beats].Queued, f.Latest.Queued
	return was > many && 10*now < 9*was
}

// compared is a figure before a change, as it was predicted, and as it is.
func compared(c *feed.Change, figure feed.Figure) string {
	of := func(s *feed.Summary) string {
		if figure == feed.Latency && s.Latency == 0 { // no request completed
			return format.None
		}
		return [...]string{feed.Misses: format.Percent(s.MissRate), feed.Latency: s.Latency.String(), feed.Lag: s.Lag.String()}[figure]
	}
	text := [...]string{feed.Misses: "misses were ", feed.Latency: "latency p99 was ", feed.Lag: "lag p99 was "}[figure] + of(&c.Before)
	if figure == feed.Latency && c.Promised != "" {
		text = c.Promised + strings.TrimPrefix(text, "latency")
	}
	if c.Predicted != nil {
		text += ", predicted " + of(c.Predicted)
	}
	if !c.After.Measured {
		return text
	}
	return text + ", measured " + of(&c.After)
}
