package ui

import "github.com/charmbracelet/bubbles/key"

type keyMap struct {
	up, down, less, more, page, enter         key.Binding
	fewerWorkers, moreWorkers                 key.Binding
	smallerChunks, largerChunks               key.Binding
	nextMix, previousMix                      key.Binding
	pause, slower, faster, step, clock        key.Binding
	undo, reset, save, presets, events, zoom  key.Binding
	find, advice, tune, whatIf                key.Binding
	back, help, suspend, quit, interrupt, yes key.Binding
}

// A binding with no help is the other half of the one before it.
func newKeyMap() keyMap {
	bind := func(label, does string, keys ...string) key.Binding {
		return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, does))
	}
	return keyMap{
		up:            bind("↑↓", "knob", "up", "k"),
		down:          bind("", "", "down", "j"),
		less:          bind("←→", "change", "left", "h"),
		more:          bind("", "", "right", "l"),
		page:          bind("tab", "next knobs", "tab", "pgdown", "shift+tab", "pgup"),
		enter:         bind("enter", "type", "enter"),
		fewerWorkers:  bind("- +", "workers", "-", "_"),
		moreWorkers:   bind("", "", "+", "="),
		smallerChunks: bind("[ ]", "chunks", "["),
		largerChunks:  bind("", "", "]"),
		nextMix:       bind("m", "next mix", "m"),
		previousMix:   bind("", "", "M"),

		pause:  bind("space", "pause", " "),
		slower: bind("< >", "speed", "<"),
		faster: bind("", "", ">"),
		step:   bind(".", "step a phase", "."),
		clock:  bind("c", "other clock", "c"),

		undo:    bind("u", "undo", "u"),
		reset:   bind("r", "reset figures", "r"),
		save:    bind("s", "save", "s"),
		presets: bind("p", "presets", "p"),
		events:  bind("e", "events", "e"),
		zoom:    bind("z", "zoom a panel", "z"),

		find:   bind("/", "find a knob", "/"),
		advice: bind("a", "take advice", "a"),
		tune:   bind("t", "tune", "t"),
		whatIf: bind("w", "what if", "w"),

		back:      bind("esc", "back", "esc"),
		help:      bind("?", "help", "?"),
		quit:      bind("q", "quit", "q"),
		suspend:   bind("", "", "ctrl+z"),
		interrupt: bind("", "", "ctrl+c"),
		yes:       bind("y", "yes", "y", "Y"),
	}
}

// short is the footer, of which a narrow screen drops the end.
func (k *keyMap) short() []key.Binding {
	return []key.Binding{k.help, k.quit, k.up, k.less, k.pause, k.undo, k.tune, k.save, k.presets, k.whatIf, k.find, k.enter, k.zoom, k.reset}
}

func (k *keyMap) full() [][]key.Binding {
	return [][]key.Binding{
		{k.up, k.less, k.enter, k.page, k.find, k.undo},
		{k.fewerWorkers, k.smallerChunks, k.nextMix, k.advice, k.tune, k.whatIf},
		{k.pause, k.reset, k.clock, k.slower, k.step, k.save},
		{k.presets, k.zoom, k.events, k.back, k.help, k.quit},
	}
}
