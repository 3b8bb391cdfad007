package cast

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// shortGap is how many unchanged cells cost less to write again than to skip.
const shortGap = 8

// diff is the output that turns one screen into another of its size. It only
// places the cursor and sets styles, which every player does alike; cellbuf's own
// renderer also scrolls and erases, and TestAPlayerShowsEachScreen fails with it.
func diff(from, to *cellbuf.Buffer) string {
	var out strings.Builder
	var pen cellbuf.Style
	for y := range to.Height() {
		cursor := -shortGap - 1
		for x := range to.Width() {
			if cell := to.Cell(x, y); cell.Width == 0 || cell.Equal(from.Cell(x, y)) {
				continue
			}
			if x-cursor > shortGap {
				cursor = x
				out.WriteString(ansi.CursorPosition(x+1, y+1))
			}
			for cursor <= x {
				cell := to.Cell(cursor, y)
				if !cell.Style.Equal(&pen) {
					out.WriteString(cell.Style.DiffSequence(pen))
					pen = cell.Style
				}
				out.WriteString(cell.String())
				cursor += max(cell.Width, 1)
			}
		}
	}
	if !pen.Empty() {
		out.WriteString(ansi.ResetStyle)
	}
	return out.String()
}
