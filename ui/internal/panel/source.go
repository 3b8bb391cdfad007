package panel

import (
	"strconv"

	"github.com/alecthomas/chroma/v2"

	"github.com/tuneloop/tuneloop/internal/measure/report"
	"github.com/tuneloop/tuneloop/internal/source"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
)

// Source shows some lines around a function's, or says why there are none.
func Source(box canvas.Canvas, f report.Function, lines []source.Line) {
	title := canvas.Shorten(f.Place(), box.W-8)
	if f.File == "" {
		title = "Source"
	}
	c := box.Box(title, canvas.Faint)
	switch {
	case f.File == "" || f.Library() == "node":
		c.Text(0, 0, "the selection is in no file of this service", canvas.Faint)
		return
	case len(lines) == 0:
		c.Text(0, 0, "no source: this is a recording, or the file is missing or minified", canvas.Faint)
		return
	}
	aside(box, title, dim("e opens it in your editor"))
	first := max(min(f.Line-lines[0].Number-c.H/3, len(lines)-c.H), 0)
	numberEnd := len(strconv.Itoa(lines[len(lines)-1].Number))
	for y, l := range lines[first:min(first+c.H, len(lines))] {
		ink := canvas.Faint
		if l.Number == f.Line {
			ink = canvas.Lit
			box.Put(1, 1+y, "›", canvas.Accent)
		}
		c.Right(numberEnd, y, strconv.Itoa(l.Number), ink)
		x := numberEnd + 2
		for _, token := range l.Tokens {
			x = c.Text(x, y, token.Value, inkOf(token.Type))
		}
	}
}

func inkOf(token chroma.TokenType) canvas.Ink {
	switch {
	case token.InCategory(chroma.Keyword):
		return canvas.Violet
	case token.InCategory(chroma.Comment):
		return canvas.Dim
	case token.InSubCategory(chroma.String):
		return canvas.Good
	case token.InSubCategory(chroma.Number):
		return canvas.Warn
	case token == chroma.NameBuiltin:
		return canvas.Blue
	}
	return canvas.Plain
}
