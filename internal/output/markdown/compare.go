package markdown

import "github.com/tuneloop/tuneloop/internal/advise/compare"

// Comparison is some runs side by side.
func Comparison(c *compare.Comparison) []byte {
	const mostRows = 40
	var d document
	d.block("# tuneloop compare")
	for _, j := range c.Judgements() {
		d.block("**" + plain(j.Sentence) + "**")
		for _, reason := range j.Reasons {
			d.block(plain(reason))
		}
		d.table(j.Rows, 2, mostRows)
	}
	if !c.ShowsVerdicts {
		if c.Best != "" {
			d.block("The best is " + plain(c.Best) + ".")
		}
		d.table(c.Rows(), 1, mostRows)
	}
	d.notes(c.Notes)
	return d.bytes()
}
