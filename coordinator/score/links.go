package score

import (
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/observer/estimate"
)

// WriteLinks writes links.csv: for each ordered pair of taps, the weight that
// `to` gives `from`. What is not known is left empty.
func (r *Report) WriteLinks(w io.Writer) error {
	out := format.NewWriter(w, "from", "to", "weight", "std_error", "p_value", "linked", "true_weight", "score", "granger_weight", "lag")
	for i, p := range r.Result.Pairs {
		trueWeight := math.NaN()
		if r.Truth != nil && r.Truth[i].Weight.Known {
			trueWeight = r.Truth[i].Weight.Value
		}
		paper, lag := r.Result.Granger.Pairs[i], max(1, p.Lag)
		if p.SameSample {
			lag = 0
		}
		out.Text(r.Result.Names[p.From], r.Result.Names[p.To])
		out.Float(ifKnown(p, p.Weight), ifKnown(p, p.StdError), ifKnown(p, p.PValue)).Text(strconv.FormatBool(p.Linked))
		out.Float(trueWeight, ifKnown(p, p.Score), ifKnown(paper, paper.Weight)).Int(lag).EndRow()
	}
	return out.Flush()
}

// HasBlocks reports whether the weights were estimated as full blocks.
func (r *Report) HasBlocks() bool {
	return slices.ContainsFunc(r.Result.Pairs, func(p estimate.Pair) bool { return p.Block != nil })
}

// WriteBlocks writes blocks.csv: each entry of the blocks that links.csv sums up in one number.
func (r *Report) WriteBlocks(w io.Writer) error {
	out := format.NewWriter(w, "from", "to", "row", "column", "weight", "std_error", "true_weight")
	for i, p := range r.Result.Pairs {
		for e, weight := range p.Block {
			trueWeight := math.NaN()
			if r.Truth != nil && r.Truth[i].Block != nil {
				trueWeight = r.Truth[i].Block[e]
			} else if r.Truth != nil && r.Truth[i].Weight.Known && !r.Truth[i].Linked {
				trueWeight = 0
			}
			columns := r.Result.Dims[p.From]
			out.Text(r.Result.Names[p.From], r.Result.Names[p.To]).Int(e/columns, e%columns)
			out.Float(weight, p.BlockErrors[e], trueWeight).EndRow()
		}
	}
	return out.Flush()
}

func ifKnown(p estimate.Pair, value float64) float64 {
	if p.Samples == 0 {
		return math.NaN()
	}
	return value
}
