package animation

import (
	"slices"
	"strings"
)

// Where the lines of a box cross.
const middleX, middleY = cellWidth/2 - 1, cellHeight/2 - 1

// shape draws the characters that must meet their neighbours, which a font's do not. It
// returns nil for any other.
func shape(r rune) *glyph {
	g := new(glyph)
	switch {
	case '▀' <= r && r <= '▟':
		g.block(r)
	case '⠀' <= r && r <= '⣿':
		g.braille(r)
	case '╭' <= r && r <= '╰':
		g.arc(r)
	case !g.lines(r):
		return nil
	}
	return g
}

func (g *glyph) fill(left, top, right, bottom int, shade uint8) {
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			g[y][x] = shade
		}
	}
}

func (g *glyph) block(r rune) {
	const w, h = cellWidth, cellHeight
	switch {
	case '▁' <= r && r <= '█':
		g.fill(0, h-int(r-'▁'+1)*h/8, w, h, solid)
	case '▉' <= r && r <= '▏':
		g.fill(0, 0, int('▏'-r+1)*w/8, h, solid)
	case '░' <= r && r <= '▓':
		g.fill(0, 0, w, h, uint8(r-'░'+1)*solid/4)
	case r == '▔':
		g.fill(0, 0, w, h/8, solid)
	case r == '▕':
		g.fill(w-w/8, 0, w, h, solid)
	}
	for quarter, blocks := range []string{"▀▘▙▚▛▜", "▀▐▝▛▜▞▟", "▖▙▛▞▟", "▐▗▙▚▜▟"} {
		if strings.ContainsRune(blocks, r) {
			x, y := quarter%2*w/2, quarter/2*h/2
			g.fill(x, y, x+w/2, y+h/2, solid)
		}
	}
}

// braille spaces its dots evenly, from one cell to the next too.
func (g *glyph) braille(r rune) {
	const pitch = cellWidth / 2
	for row, bits := range [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}} {
		for column, bit := range bits {
			if r&bit != 0 {
				g.fill(column*pitch, row*pitch, (column+1)*pitch-1, (row+1)*pitch-1, solid)
			}
		}
	}
}

// arc rounds the corner of a box.
func (g *glyph) arc(r rune) {
	// Each is an offset from the middle, towards the two arms, and a shade.
	curve := [][3]int{{2, 0, solid - 1}, {1, 1, solid}, {0, 2, solid - 1}, {1, 0, 1}, {0, 1, 1}, {2, 1, 1}, {1, 2, 1}, {0, 0, 0}}
	i := r - '╭'
	g.lines([]rune("┌┐┘└")[i])
	dx, dy := [...]int{1, -1, -1, 1}[i], [...]int{1, 1, -1, -1}[i]
	for _, p := range curve {
		g[middleY+dy*p[1]][middleX+dx*p[0]] = uint8(p[2])
	}
}

// arms has the light and the heavy characters with a line from the middle to each side.
var arms = [2]struct{ left, right, up, down string }{
	{"─┐┘┤┬┴┼╴╼╌┄┈", "─┌└├┬┴┼╶╾╌┄┈", "│└┘├┤┴┼╵╽╎┆┊", "│┌┐├┤┬┼╷╿╎┆┊"},
	{"━┓┛┫┳┻╋╸╾╍┅┉", "━┏┗┣┳┻╋╺╼╍┅┉", "┃┗┛┣┫┻╋╹╿╏┇┋", "┃┏┓┣┫┳╋╻╽╏┇┋"},
}

// lines reports whether r is made of straight lines, and if so draws them.
func (g *glyph) lines(r rune) bool {
	for extra, has := range arms {
		left, top, right, bottom := middleX-extra, middleY-extra, middleX+1+extra, middleY+1+extra
		if strings.ContainsRune(has.left, r) {
			g.fill(0, top, right, bottom, solid)
		}
		if strings.ContainsRune(has.right, r) {
			g.fill(left, top, cellWidth, bottom, solid)
		}
		if strings.ContainsRune(has.up, r) {
			g.fill(left, 0, right, bottom, solid)
		}
		if strings.ContainsRune(has.down, r) {
			g.fill(left, top, right, cellHeight, solid)
		}
	}
	g.cutDashes(r)
	return *g != glyph{}
}

func (g *glyph) cutDashes(r rune) {
	// In each row there are two dashes to a cell, then three, then four.
	across, down := slices.Index([]rune("╌╍┄┅┈┉"), r), slices.Index([]rune("╎╏┆┇┊┋"), r)
	dashes := 2 + max(across, down)/2
	for i := 1; i <= dashes; i++ {
		x := i * cellWidth / dashes
		if across >= 0 {
			g.fill(x-1, 0, x, cellHeight, 0)
		}
		y := i * cellHeight / dashes
		if down >= 0 {
			g.fill(0, y-2, cellWidth, y, 0)
		}
	}
}
