package account

import (
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/observe/probe"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestTheServerWithTheTrafficIsReported(t *testing.T) {
	for name, happen := range map[string]func(b *Book, first, second puppet){
		"its fellow is slower to exit": func(b *Book, first, second puppet) {
			second.Send()
			first.answer(40)
			b.Part(first.peer)
			second.Send()
		},
		"its fellow drains at the end": func(b *Book, first, second puppet) {
			second.Send()
			first.answer(39)
			b.NoteEnding()
			b.Part(first.peer)
			second.answer(1)
		},
		"it listened second": func(_ *Book, _, second puppet) { second.answer(40) },
		"it takes over after a crash": func(b *Book, first, second puppet) {
			first.answer(1)
			b.Part(first.peer)
			second.answer(40)
		},
		"another program answers sooner": func(_ *Book, first, second puppet) {
			second.answer(1)
			first.answer(40)
		},
		"another program drains at the end": func(b *Book, first, second puppet) {
			first.answer(40)
			b.NoteEnding()
			b.Part(first.peer)
			second.answer(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := NewBook(Options{})
			first, second := b.server(2, probe.Program{}), b.puppet(3)
			second.Listen(probe.Program{Script: map[bool]string{true: "upstream.js"}[strings.HasPrefix(name, "another program")]})
			happen(b, first, second)
			check.Equal(t, "requests", b.Report().Requests.Offered, 40)
		})
	}
}
