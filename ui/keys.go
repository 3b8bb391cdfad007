package ui

import (
	"github.com/charmbracelet/bubbles/key"
)

type keyMap struct {
	up, down, less, more, page, enter, open, repeat, climb key.Binding
	fewerWorkers, moreWorkers                              key.Binding
	smallerChunks, largerChunks                            key.Binding
	nextMix, previousMix                                   key.Binding
	pause, slower, faster, step, clock                     key.Binding
	undo, reset, save, presets, events, zoom               key.Binding
	find, fold, advice, tune, whatIf                       key.Binding
	sideBySide, history, presenter, zoomOn                 key.Binding
	nextProcess, previousProcess                           key.Binding
	nextTask, previousTask                                 key.Binding
	rewind, forward, farBack, farOn, first, last           key.Binding
	nextChange, previousChange                             key.Binding
	closer, wider, earlier, later, worstStall              key.Binding
	back, help, suspend, quit, interrupt, yes              key.Binding
}

// bind takes no help for the other half of the binding before it.
func bind(label, does string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, does))
}

func newKeyMap() keyMap {
	disabled := func(b key.Binding) key.Binding { b.SetEnabled(false); return b }
	return keyMap{
		up:            bind("↑↓", "knob", "up", "k"),
		down:          bind("", "", "down", "j"),
		less:          bind("←→", "change", "left", "h"),
		more:          bind("", "", "right", "l"),
		page:          bind("tab", "next group", "tab", "pgdown", "shift+tab", "pgup"),
		enter:         bind("enter", "type", "enter"),
		open:          disabled(bind("enter", "open", "enter")),
		repeat:        disabled(bind("L", "repeat requests", "L")),
		climb:         disabled(bind("C", "find capacity", "C")),
		fewerWorkers:  bind("- +", "worker threads", "-", "_"),
		moreWorkers:   bind("", "", "+", "="),
		smallerChunks: bind("[ ]", "chunks", "["),
		largerChunks:  bind("", "", "]"),
		nextMix:       bind("m M", "next mix", "m"),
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
		zoomOn:  bind("1-8", "zoom on that panel", "1", "2", "3", "4", "5", "6", "7", "8", "9", "0"), // only a watched process has the last two
		zoom:    bind("z", "zoom a panel", "z"),

		find:   bind("/", "find a knob", "/"),
		fold:   bind("f", "unfold knobs", "f"),
		advice: bind("a", "take advice", "a"),
		tune:   bind("t", "tune", "t"),
		whatIf: bind("w", "what if", "w"),

		nextTask:     bind("J K", "select a task", "J", "T"),
		previousTask: bind("", "", "K"),

		nextProcess:     bind("{ }", "select a process", "}"),
		previousProcess: bind("", "", "{"),

		closer:     bind("i o", "zoom time", "i"),
		wider:      bind("", "", "o"),
		earlier:    bind("( )", "pan", "("),
		later:      bind("", "", ")"),
		worstStall: bind("x", "worst stall", "x"),

		sideBySide: bind("b", "side by side", "b"),
		history:    bind("H", "history", "H"),
		presenter:  bind("P", "show keys", "P"),

		rewind:         disabled(bind("←→", "seek", "left", "h")),
		forward:        disabled(bind("", "", "right", "l")),
		farBack:        disabled(bind("shift ←→", "seek a minute", "shift+left", "pgup")),
		farOn:          disabled(bind("", "", "shift+right", "pgdown")),
		first:          disabled(bind("home end", "either end", "home")),
		last:           disabled(bind("", "", "end")),
		nextChange:     disabled(bind("n N", "next change", "n")),
		previousChange: disabled(bind("", "", "N")),

		back:      bind("esc", "back", "esc"),
		help:      bind("?", "help", "?"),
		quit:      bind("q", "quit", "q"),
		suspend:   bind("", "", "ctrl+z"),
		interrupt: bind("", "", "ctrl+c"),
		yes:       bind("y", "yes", "y", "Y"),
	}
}

// changeKeys are the keys that change the settings, or work out what to change them to.
func (k *keyMap) changeKeys() []*key.Binding {
	return []*key.Binding{
		&k.less, &k.more, &k.enter, &k.fewerWorkers, &k.moreWorkers, &k.smallerChunks, &k.largerChunks, &k.nextMix, &k.previousMix,
		&k.undo, &k.advice, &k.repeat, &k.climb, &k.tune, &k.whatIf, &k.sideBySide,
	}
}

func (k *keyMap) full() [][]key.Binding {
	return [][]key.Binding{
		{k.up, k.open, k.less, k.enter, k.page, k.find, k.fold, k.undo, k.history},
		{k.fewerWorkers, k.smallerChunks, k.nextMix, k.advice, k.repeat, k.climb, k.tune, k.whatIf, k.sideBySide, k.rewind, k.farBack, k.first, k.nextChange},
		{k.pause, k.reset, k.clock, k.slower, k.step, k.save, k.nextTask, k.closer, k.earlier, k.worstStall},
		{k.presets, k.nextProcess, k.zoom, k.zoomOn, k.events, k.presenter, k.back, k.help, k.quit},
	}
}
