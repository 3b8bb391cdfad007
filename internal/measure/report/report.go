// Package report is the account of a finished run, as JSON and as text.
package report

import (
	"encoding/json"
	"io"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/measure/verdict"
)

// Version is the report's format. Fields may be added without changing it.
const Version = 1

// A Report is what run --json prints.
type Report struct {
	Version int     `json:"version"`
	Name    string  `json:"name"`
	Clock   string  `json:"clock"`
	Machine Machine `json:"machine"`
	stats.Figures
	Advice   []Advice       `json:"advice"`
	Notes    []string       `json:"notes"` // what a reader must know to trust the figures
	Settings map[string]any `json:"settings"`
	Range    *Range         `json:"range,omitempty"`   // if its scenario was measured
	Probe    *Probe         `json:"probe,omitempty"`   // in a watched process
	Process  *Usage         `json:"process,omitempty"` // a watched one's
	Heap     *Heap          `json:"heap,omitempty"`    // likewise
	Load     *Load          `json:"load,omitempty"`
	// Summary is a sentence on a watched service's advice. One that needs none has Headroom.
	Summary  string    `json:"summary,omitempty"`
	Headroom *Headroom `json:"headroom,omitempty"`
	// Parts are stretches of a watched run, by whose spread it is compared with another.
	Parts []verdict.Part `json:"parts,omitempty"`
	// A profiled process has these, longest first.
	Stalls   []Stall   `json:"stalls,omitempty"`
	Hotspots []Hotspot `json:"hotspots,omitempty"`
}

// Run is the figures by which it is compared with another.
func (r *Report) Run() verdict.Run {
	run := verdict.Run{Whole: verdict.PartOf(&r.Figures), Parts: r.Parts}
	if r.Process != nil {
		run.Whole.Memory = r.Process.MaxRSS
		delete(run.Whole.Tasks, "background") // nobody waits for it, and lag shows its harm
	}
	return run
}

// Probe is what watching cost a process, and how much it saw.
type Probe struct {
	CPUShare float64 `json:"cpu_share"` // of the process's CPU time
	Followed float64 `json:"followed"`  // the share of requests that it followed through their callbacks
}

// Usage is what a process took of the machine.
type Usage struct {
	CPU     float64 `json:"cpu_cores"` // the mean
	MaxRSS  uint64  `json:"max_rss_bytes"`
	MaxHeap uint64  `json:"max_heap_bytes"`
}

// Machine is what the run really had, or was modelled with.
type Machine struct {
	Cores int     `json:"cores"`
	Quota float64 `json:"cpu_quota"`
}

// WriteJSON writes v as every command's --json does.
func WriteJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
