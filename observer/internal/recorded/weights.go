package recorded

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/factor"
)

// addTo adds the pairs that have yet to be fitted in this batch, and marks them.
func (b *batch) addTo(e *Evidence, fitted []bool) {
	n := b.n
	loadings := b.sharedNoise()
	own := b.noise
	if loadings != nil {
		own = func(i, j int) float64 { return b.noise(i, j) - loadings[i]*loadings[j] }
		e.Shared = true
		e.Loadings = make([]float64, e.Series)
		for i, member := range b.members {
			e.Loadings[member] = loadings[i] / math.Sqrt(own(i, i))
		}
	}
	freedom := max(spareRows/2, b.rows-len(b.lags)*n-b.terms-1)
	lags := append([]int{0}, b.tested...)
	inflations := b.inflations(lags)
	weights := [][]weight{b.within(own, inflations[0], freedom)}
	for k, lag := range b.tested {
		weights = append(weights, b.lagged(lag, own, loadings, inflations[k+1], freedom))
	}
	within, lagged := b.ranking(weights, inflations, loadings != nil)

	e.Horizon = max(e.Horizon, b.horizon)
	e.Crowded = e.Crowded || b.crowded
	for len(e.Lags) <= slices.Max(lags) {
		e.Lags = append(e.Lags, nil)
	}
	for k, lag := range lags {
		if e.Lags[lag] == nil {
			e.Lags[lag] = make([]Sum, len(e.Pairs))
		}
		slack := 2 * float64(b.terms) / float64(b.rows) * largestDeviate(weights[k])
		b.eachNewPair(e.Series, fitted, func(mine, theirs int) { e.Lags[lag][theirs].add(weights[k][mine], slack) })
	}
	b.eachNewPair(e.Series, fitted, func(mine, theirs int) {
		p := &e.Pairs[theirs]
		p.Rows += b.rows
		p.Freedom += freedom
		p.Within += within[mine] * math.Sqrt(float64(b.rows))
		p.Lagged += lagged[mine] * math.Sqrt(float64(b.rows))
		fitted[theirs] = true
	})
}

// eachNewPair visits the pairs that are not yet fitted, by their places in b and among all the series.
func (b *batch) eachNewPair(series int, fitted []bool, visit func(mine, theirs int)) {
	for i, to := range b.members {
		for j, from := range b.members {
			if i != j && !fitted[to*series+from] {
				visit(i*b.n+j, to*series+from)
			}
		}
	}
}

// weight is one batch's estimate. Its standard error is 0 if there is none.
type weight struct{ value, stdError, shared float64 }

func (w weight) deviate() float64 {
	if z := w.value / w.stdError; math.Abs(z) < math.MaxFloat64 {
		return z
	}
	return 0
}

func largestDeviate(weights []weight) (largest float64) {
	for _, w := range weights {
		largest = max(largest, math.Abs(w.deviate()))
	}
	return largest
}

// add takes in an estimate whose bias may be slack standard errors.
func (s *Sum) add(w weight, slack float64) {
	precision := 1 / (w.stdError * w.stdError)
	if !(precision+math.Abs(w.value) < math.MaxFloat64) {
		return
	}
	s.Precision += precision
	s.Weight += precision * w.value
	s.Shared += precision * w.shared
	s.Slack += precision * slack * w.stdError
}

func (b *batch) within(own func(i, j int) float64, inflations []float64, freedom int) []weight {
	const suspect = 3
	rows := float64(max(spareRows/2, freedom-b.n+1))
	weights := make([]weight, b.n*b.n)
	for pair, r := range separated(b.n, own, suspect/math.Sqrt(rows)) {
		inflation := max(inflations[pair], inflations[pair%b.n*b.n+pair/b.n])
		weights[pair] = weight{value: r, stdError: math.Sqrt(inflation * (1 - r*r) / rows)}
	}
	return weights
}

// lagged returns the weights at one lag. Shared noise adds to all those from one
// series in proportion to the loadings, and that much is taken off.
func (b *batch) lagged(lag int, own func(i, j int) float64, loadings, inflations []float64, freedom int) []weight {
	n := b.n
	weights := make([]weight, n*n)
	for from := range n {
		v := slices.Index(b.lags, lag)*n + from
		if !b.swept[v] {
			continue
		}
		values, stdErrors := make([]float64, n), make([]float64, n)
		for to := range n {
			values[to] = b.solved.At(b.present(to), v)
			stdErrors[to] = math.Sqrt(-b.solved.At(v, v) * own(to, to) * inflations[to*n+from] / float64(freedom))
		}
		patterns := make([]float64, n)
		copy(patterns, loadings)
		patterns[from] = 0
		share, shareError := factor.Share(values, stdErrors, patterns)
		for to, pattern := range patterns {
			if to != from {
				weights[to*n+from] = weight{values[to] - share*pattern, math.Hypot(stdErrors[to], shareError*pattern), share * pattern}
			}
		}
	}
	return weights
}

// ranking returns the deviates by which to rank coupling within the sample and at the first lag.
func (b *batch) ranking(weights [][]weight, inflations [][]float64, shared bool) (within, lagged []float64) {
	// Inflation up to this much is the noise of its own estimate, and would only blur the ranking.
	const harmless = 1.5
	within, lagged = b.shrunk()
	full := partials(b.n, b.noise)
	for pair := range within {
		within[pair] /= math.Sqrt(max(1, inflations[0][pair]/harmless))
		lagged[pair] /= math.Sqrt(max(1, inflations[1][pair]/harmless))
		w := weights[0][pair]
		if parents := math.Abs(full(pair/b.n, pair%b.n))-math.Abs(w.value) > 3*w.stdError; shared || parents {
			within[pair] = w.deviate()
		}
		if shared {
			lagged[pair] = weights[1][pair].deviate()
		}
	}
	return within, lagged
}
