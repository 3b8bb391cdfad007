package markdown

import "github.com/tuneloop/tuneloop/internal/advise/compare"

// Comparison is some runs side by side.
func Comparison(c *compare.Comparison) []byte {
	const mostRuns = 25
	var d document
	d.block("# tuneloop compare")
	if c.Best != "" {
		d.block("The best is " + plain(c.Best) + ".")
	}
	d.table(c.Rows(), 1, mostRuns)
	d.table(c.TaskRows(), 1, mostRuns)
	d.notes(c.Notes)
	return d.bytes()
}
