package cost

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// LeastSquares has the risk J_k(w) = ‖X_k w − y_k‖² / (2 n_k).
type LeastSquares struct{ Fit }

var squaredLoss = loss{
	value:     func(prediction, label float64) float64 { return (prediction - label) * (prediction - label) / 2 },
	slope:     func(prediction, label float64) float64 { return prediction - label },
	curvature: 1,
}

// Split implements learn.Task.
func (l *LeastSquares) Split(setting learn.Setting) (*learn.Problem, error) {
	return l.split(setting, squaredLoss, nil)
}

// Cost implements learn.Task.
func (l *LeastSquares) Cost(shard learn.Shard) (learn.Cost, error) {
	r, err := l.risk(shard, squaredLoss)
	if err != nil {
		return nil, err
	}
	if shard.Dim*shard.Dim <= 2*(r.examples.len()+r.examples.nonzeros()) {
		r.full = byMoments(&r.examples, shard.Dim)
	}
	return r, nil
}

// byMoments returns the gradient as (XᵀX·w − Xᵀy)/n, whose cost does not grow with the rows.
func byMoments(rows *examples, dim int) func(w, out []float64) {
	gram, cross := slices.Collect(slices.Chunk(make([]float64, dim*dim), dim)), make([]float64, dim)
	weight := 1 / float64(rows.len())
	for n := range rows.len() {
		e := rows.at(n)
		e.addTo(cross, weight*e.label)
		for i, d := range e.indices {
			e.addTo(gram[d], weight*e.values[i])
		}
	}
	return func(w, out []float64) {
		kernel.Mix(out, w, gram)
		kernel.AddScaled(out, out, -1, cross)
	}
}
