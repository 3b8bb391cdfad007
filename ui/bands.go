package ui

import (
	"cmp"
	"slices"
)

// A band is some rows of a declared layout, with panels side by side.
type band struct {
	columns []column
	// It has no place with under least rows. It then grows to those that it wants, and any that are left are shared out by weight.
	least, wants, weight int
	rank                 int  // lower is served first
	isExtra              bool // it has a place only once the others have all that they want
}

// A column with a width of 0 takes what the others leave.
type column struct {
	id    panelID
	width int
}

// stackBands lays bands out from the top. One that wants no rows has no place. It returns nil if under two have room.
func stackBands(w, h int, bands ...band) (places []placed) {
	heights := shareRows(h, bands)
	y := 0
	for i, b := range bands {
		if heights[i] > 0 {
			places = append(places, b.place(rect{0, y, w, heights[i]})...)
			y += heights[i]
		}
	}
	if len(places) < 2 {
		return nil
	}
	return places
}

func shareRows(rows int, bands []band) []int {
	heights := make([]int, len(bands))
	var order []int
	for i, b := range bands {
		if b.wants > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(bands[a].rank, bands[b].rank) })
	var admitted []int
	// grow hands out rows in turns, until there are none or nobody takes any.
	grow := func(takes func(b band, has int) int) {
		for before := -1; rows != before; {
			before = rows
			for _, i := range admitted {
				taken := min(takes(bands[i], heights[i]), rows)
				heights[i], rows = heights[i]+taken, rows-taken
			}
		}
	}
	for _, isExtra := range []bool{false, true} {
		for _, i := range order {
			if least := min(bands[i].least, bands[i].wants); bands[i].isExtra == isExtra && least <= rows {
				heights[i], rows, admitted = least, rows-least, append(admitted, i)
			}
		}
		grow(func(b band, has int) int { return min(b.wants-has, 1) })
	}
	grow(func(b band, _ int) int { return b.weight })
	if len(admitted) > 0 {
		heights[slices.Max(admitted)] += rows
	}
	return heights
}

func (b band) place(in rect) (places []placed) {
	left := in.w
	for _, c := range b.columns {
		left -= c.width
	}
	for _, c := range b.columns {
		in.w = cmp.Or(c.width, left)
		places = append(places, placed{c.id, in})
		in.x += in.w
	}
	return places
}

// beside is a band's columns: one panel that takes the rest and, if there is to be one, another on its right.
func beside(main panelID, hasSecond bool, second column) []column {
	if hasSecond {
		return []column{{id: main}, second}
	}
	return []column{{id: main}}
}
