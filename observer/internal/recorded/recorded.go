// Package recorded measures the coupling among series of which nothing is known.
// It removes trends, seasons, level shifts and shared noise, chooses lags, and
// fits an autoregression. It works on a batch of rows, and the evidence of
// several batches adds up.
package recorded

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/observer/internal/factor"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// Run is a stretch of rows, by series and then time, with NaN for what is missing.
type Run [][]float64

func (r Run) rows() int { return len(r[0]) }

// missingRows lists where x is NaN.
func missingRows(x []float64) (missing []int) {
	// A NaN spreads to the sum, which is far quicker than a search.
	if !math.IsNaN(kernel.SquaredNorm(x)) {
		return nil
	}
	for t, value := range x {
		if math.IsNaN(value) {
			missing = append(missing, t)
		}
	}
	return missing
}

// Sum adds up estimates of one weight, each multiplied by its precision.
type Sum struct {
	Precision, Weight float64
	// Shared is what was taken off the weight for shared noise, and Slack the
	// bias that fitting means and trends to short runs may have left in it.
	Shared, Slack float64
}

// Pair is what is known of an ordered pair besides its weights.
type Pair struct {
	Rows, Freedom int
	// Within and Lagged are for ranking: deviates, each times the root of its rows, summed.
	Within, Lagged float64
}

// Evidence is what some batches show. A pair is at [to*Series+from].
type Evidence struct {
	Series int
	// Lags[l] holds the weights at lag l, or nil if that lag was not needed. Those
	// at lag 0 are partial correlations within a sample.
	Lags  [][]Sum
	Pairs []Pair
	// Loadings are those of the shared noise, in units of each series' own, or nil.
	Loadings []float64
	Removed
	// Rows counts those that were fitted, and Horizon is the longest lag that was tried.
	Rows, Horizon int
	// Crowded says that a lag was needed for which there were too few rows.
	Crowded bool
	// Stimulus says that the runs move alike.
	Stimulus bool
}

// NewEvidence returns that of no rows.
func NewEvidence(series int) *Evidence {
	return &Evidence{Series: series, Pairs: make([]Pair, series*series)}
}

// Clone returns a copy that shares nothing with e.
func (e *Evidence) Clone() *Evidence {
	c := *e
	c.Lags = slices.Clone(e.Lags)
	c.Pairs = slices.Clone(e.Pairs)
	c.Loadings = slices.Clone(e.Loadings)
	for lag, sums := range c.Lags {
		c.Lags[lag] = slices.Clone(sums)
	}
	return &c
}

const (
	defaultHorizon = 24
	// scanWork bounds the multiplications of one search for a lag.
	scanWork = 500_000_000
	// A fit needs so many rows for each regressor, and so many more.
	rowsPerRegressor, spareRows = 2, 20
	maxRegressors               = 2048
)

// LeastRows returns the fewest rows from which so many series can be fitted.
func LeastRows(series int) int { return rowsPerRegressor*series + spareRows }

// Add takes in a batch, which it overwrites. Links are sought up to the lag
// horizon or, if that is 0, as far as the rows allow.
func (e *Evidence) Add(runs []Run, horizon int, scratch *Scratch) {
	if len(runs) == 0 {
		return
	}
	// The searches take most of the time, so they are cut short once a batch has shown nothing.
	first := e.Rows == 0
	terms := clean(runs, first || e.Seasons > 0, &e.Removed, scratch)
	work := scanWork
	if !first && len(e.Lags) <= 3 {
		work /= 32
	}
	fitted := make([]bool, len(e.Pairs))
	most := 0
	for _, members := range completeSets(runs) {
		scratch.release(0)
		t := newTable(runs, members, scratch)
		a, members := t.fitSound(members)
		if a == nil {
			continue
		}
		b := batch{members: members, terms: terms}
		t.scales = a.calmingScales(scratch)
		b.chooseLags(t, a, horizon, work)
		most = max(most, b.rows)
		b.addTo(e, fitted)
	}
	scratch.release(0)
	e.Rows += most
}

// completeSets lists sets of series to fit together: first those that are nearly
// always present, and then those with each other series and all that are present as often.
func completeSets(runs []Run) (sets [][]int) {
	const nearly, maxSets = 0.8, 8
	order, present := make([]int, len(runs[0])), make([]int, len(runs[0]))
	for i := range order {
		order[i] = i
		for _, run := range runs {
			present[i] += run.rows() - len(missingRows(run[i]))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return present[b] - present[a] })
	for end := 0; end < len(order) && present[order[end]] > 0 && len(sets) < maxSets; {
		least := nearly * float64(present[order[end]])
		for end < len(order) && float64(present[order[end]]) >= least {
			end++
		}
		sets = append(sets, slices.Sorted(slices.Values(order[:end])))
	}
	return sets
}

// fitSound fits the first lag, and drops from t the series that have no noise of
// their own. It returns the members that are left, and no fit if they are too few.
func (t *table) fitSound(members []int) (*autoregression, []int) {
	for len(members) >= 2 && t.rowsWith(1) >= LeastRows(len(members)) {
		a := t.fit([]int{1})
		noise := moments.NewTableau(a.n, a.noise)
		var sound []int
		var series [][]float64
		for i, member := range members {
			if a.swept[i] && noise.At(i, i) > moments.Dependent*a.covariance.Variance(a.present(i)) && noise.Sweep(i) {
				sound = append(sound, member)
				series = append(series, t.series[i])
			}
		}
		if len(sound) == len(members) {
			return a, members
		}
		members, t.series = sound, series
	}
	return nil, nil
}

// batch is the fit to one set of series in one batch of rows.
type batch struct {
	*autoregression
	members []int
	terms   int   // that were fitted to single runs
	tested  []int // the lags whose weights count
	horizon int
	crowded bool
}

// chooseLags adds the lag that the residuals miss most, until they miss none.
func (b *batch) chooseLags(t *table, first *autoregression, horizon, work int) {
	const maxAdded, plenty = 12, 45
	b.horizon = horizon
	if horizon == 0 {
		// A lag costs that many rows of every run, and may cost a quarter of them all.
		b.horizon = 1
		for b.horizon < defaultHorizon && 4*t.rowsWith(b.horizon+2) >= 3*first.rows {
			b.horizon++
		}
	}
	fits := func(lags []int) bool {
		regressors := len(lags) * first.n
		return regressors <= maxRegressors && t.rowsWith(slices.Max(lags)) >= LeastRows(regressors)
	}
	b.autoregression, b.tested = first, []int{1}
	if t.scales != nil {
		b.autoregression = t.fit(b.tested)
	}
	for range maxAdded {
		lag := b.missedLag(b.horizon, work)
		if lag == 0 {
			break
		}
		more := union(b.tested, []int{lag})
		b.crowded = !fits(padded(more))
		if b.crowded {
			break
		}
		b.tested = more
		b.autoregression = t.fit(more)
	}
	// The second lag is where hidden series leave their traces.
	if more := union(b.tested, []int{2}); b.horizon > 1 && first.rows >= plenty*first.n && fits(padded(more)) {
		b.tested = more
	}
	if lags := padded(b.tested); fits(lags) && 2*t.rowsWith(slices.Max(lags)) >= first.rows {
		b.autoregression = t.fit(lags)
	} else {
		b.tested, b.crowded = b.lags, true
	}
}

// padded adds the lag after each, without which the tests fail on series that wander (Toda and Yamamoto).
func padded(lags []int) []int {
	next := slices.Clone(lags)
	for i := range next {
		next[i]++
	}
	return union(lags, next)
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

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
