package cli

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
)

// weightsReport is what the command found. Keys that a run's summary has too mean the same there.
type weightsReport struct {
	Format   int    `json:"format"`
	Agents   int    `json:"agents"`
	Links    int    `json:"links"`
	Rank     int    `json:"rank"`
	Rule     string `json:"rule"`
	Feasible bool   `json:"feasible"`

	Contraction *float64 `json:"contraction,omitempty"`
	Gap         float64  `json:"gap,omitempty"`
	NoiseGain   *float64 `json:"noise_gain,omitempty"` // F, where the matrix is small enough to find it
	Blocks      bool     `json:"blocks,omitempty"`
	// AddedLinks is empty, but not nil, if --add-links found no need for any.
	AddedLinks [][2]string `json:"added_links,omitzero"`

	Error     string             `json:"error,omitempty"`
	Shortfall *weights.Shortfall `json:"shortfall,omitempty"`
	Notes     []string           `json:"notes,omitempty"`

	negative, nonZero int
}

func (r *weightsReport) describe(s weights.Setting) {
	r.Format = result.Format
	r.Agents = s.Graph.Agents()
	r.Links = len(s.Graph.Links())
	r.Rank = s.Subspace.Rank()
}

func (r *weightsReport) addLinks(p *weights.Proposal, followed bool) {
	r.AddedLinks = [][2]string{}
	for _, link := range p.Added {
		r.AddedLinks = append(r.AddedLinks, [2]string{p.Graph.Names[link.From], p.Graph.Names[link.To]})
	}
	if followed && len(p.Added) > 0 && p.Subspace.Rank() > 1 {
		r.Notes = append(r.Notes, "the subspace is that of the Laplacian with the added links; to keep a subspace as it is, give it with --subspace")
	}
}

func (r *weightsReport) measure(m *weights.Matrix, p weights.Properties) {
	r.Feasible = true
	r.Contraction = &p.Contraction
	r.Gap = 1 - p.Contraction
	r.Blocks = m.Blocks()
	r.Notes = append(r.Notes, m.Notes...)
	if p.Estimated {
		r.Notes = append(r.Notes, "on a network this large the contraction is an estimate, and may be nearer 1")
	}
	for _, weight := range m.Sparse().Values {
		r.nonZero++
		if weight < 0 {
			r.negative++
		}
	}
}

func (r *weightsReport) print(out io.Writer, f *weightsFlags) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "graph\t%d agents, %d links\n", r.Agents, r.Links)
	if r.AddedLinks != nil {
		fmt.Fprintf(w, "added links\t%d\n", len(r.AddedLinks))
	}
	for _, link := range r.AddedLinks {
		fmt.Fprintf(w, "\t%s – %s\n", format.Printable(link[0]), format.Printable(link[1]))
	}
	form := "numbers"
	if r.Blocks {
		form = "entries of blocks"
	}
	fmt.Fprintf(w, "subspace\trank %d\n", r.Rank)
	fmt.Fprintf(w, "weights\t%d %s, %d of them negative\n", r.nonZero, form, r.negative)
	fmt.Fprintf(w, "contraction\t%.6f\n", *r.Contraction)
	fmt.Fprintf(w, "gap\t%.4g: the distance from the subspace falls tenfold by round %.0f\n", r.Gap, max(1, math.Ceil(-math.Ln10/math.Log(*r.Contraction))))
	if r.NoiseGain != nil {
		fmt.Fprintf(w, "noise gain\t%.4g\n", *r.NoiseGain)
	}
	for _, path := range []string{f.out, f.outGraph, f.outSubspace} {
		if path != "" {
			fmt.Fprintf(w, "wrote\t%s\n", format.Printable(path))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "note\t%s\n", format.Printable(note))
	}
	_ = w.Flush() // printing has no useful failure
}
