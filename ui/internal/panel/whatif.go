package panel

import (
	"slices"
	"strings"
	"time"

	"github.com/tuneloop/tuneloop/internal/advise/tune"
	"github.com/tuneloop/tuneloop/internal/format"
	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/model/scenario"
	"github.com/tuneloop/tuneloop/ui/internal/canvas"
	"github.com/tuneloop/tuneloop/ui/internal/chart"
)

func whatIfBox(box canvas.Canvas, k scenario.Knob) canvas.Canvas {
	title := "What if: " + k.Label
	c := box.Box(title, canvas.Accent)
	aside(box, title, dim("↑↓ another knob, esc goes back"))
	return c
}

// WhatIfProgress stands in for predictions that are still being made.
func WhatIfProgress(box canvas.Canvas, k scenario.Knob) {
	whatIfBox(box, k).Text(0, 0, "predicting…", canvas.Dim)
}

// WhatIf is a row for each prediction of a knob, or why there are none.
func WhatIf(box canvas.Canvas, k scenario.Knob, predictions []tune.Prediction, caveat string, err error) {
	c := whatIfBox(box, k)
	if err != nil {
		for y, text := range format.Wrap("✗ "+err.Error(), c.W) {
			c.Text(0, y, text, canvas.Bad)
		}
		return
	}

	const kneeWidth, verdictWidth, figureWidth = 8, 17, 8
	valueWidth := 0
	scale := chart.LogScale{Bottom: float64(time.Millisecond) / 2, Top: float64(stats.FairLag)}
	for _, p := range predictions {
		valueWidth = max(valueWidth, min(canvas.Width(valuesOf(k, p)), c.W/4))
		scale.Top = max(scale.Top, float64(p.Report.Lag.P99), float64(p.Report.Latency.P99))
	}
	lagAt := 2 + valueWidth + kneeWidth
	half := (c.W - lagAt - verdictWidth) / 2
	c.Text(lagAt, 0, "lag p99", canvas.Dim)
	c.Text(lagAt+half, 0, "latency p99", canvas.Dim)
	c.Right(c.W-9, 0, "missed", canvas.Dim)
	c.Right(c.W, 0, "SLO", canvas.Dim)
	for i, p := range predictions {
		r, y, ink := p.Report, i+1, canvas.Plain
		if slices.Contains(p.Values, k.String()) {
			ink = canvas.Accent
			c.Put(0, y, "›", ink)
		}
		c.Cell(2, y, valueWidth, valuesOf(k, p), ink)
		if p.Knee != "" {
			c.Text(3+valueWidth, y, "◆ knee", canvas.Good)
		}
		bar := func(x int, text string, value stats.Millis, ink canvas.Ink) {
			c.Right(x+figureWidth-1, y, text, canvas.Plain)
			chart.Bar(c.Sub(x+figureWidth, y, half-figureWidth-1, 1), scale.Share(float64(value)), ink)
		}
		bar(lagAt, r.Lag.P99.String(), r.Lag.P99, lagInk(r.Lag.P99.Duration()))
		bar(lagAt+half, r.Latency.P99.Of(r.Requests), r.Latency.P99, canvas.Violet)
		c.Right(c.W-9, y, format.Percent(r.Requests.MissRate()), canvas.Plain)
		c.Right(c.W, y, r.SLO.String(), verdictInk(r.SLO))
	}
	ending, ink := lesson(k, predictions), canvas.Plain
	if caveat != "" {
		ending, ink = strings.TrimSpace(caveat+" "+ending), canvas.Warn
	}
	for y, text := range format.Wrap(ending, c.W) {
		c.Text(0, len(predictions)+2+y, text, ink)
	}
	footnote(box, []span{dim("logarithmic bars")}, []span{dim("figures within 10% or 1 ms share a row")})
}

func verdictInk(v stats.Verdict) canvas.Ink {
	switch {
	case v.Missed():
		return canvas.Bad
	case v.Met && len(v.Checks) > 0:
		return canvas.Good
	}
	return canvas.Dim
}

func valuesOf(k scenario.Knob, p tune.Prediction) string {
	if len(p.Values) > 1 && k.Position() >= 0 {
		return p.Values[0] + " to " + p.Values[len(p.Values)-1]
	}
	return strings.Join(p.Values, ", ")
}

// lesson says what the rows come to, or is "".
func lesson(k scenario.Knob, predictions []tune.Prediction) string {
	for _, p := range predictions {
		if p.Knee != "" {
			return "The knee is at " + k.Label + " " + p.Knee + ": past it, little more is gained."
		}
	}
	switch {
	case k.Moot != "":
		return k.WhyMoot() + "."
	case len(predictions) == 1:
		return "No value that was tried moves these figures."
	}
	return ""
}
