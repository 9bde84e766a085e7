// Package recorded measures the coupling among series of which nothing is known.
// It removes trends, seasons, level shifts and shared noise, chooses lags, and
// fits an autoregression. It works on a batch of rows, and the evidence of
// several batches adds up.
package recorded

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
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
		a, members := t.fitNoisySeries(members)
		if a == nil {
			continue
		}
		b := batch{members: members, terms: terms}
		t.scales = a.volatilityScales(scratch)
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

// fitNoisySeries fits the first lag, and drops from t the series that have no noise of
// their own. It returns the members that are left, and no fit if they are too few.
func (t *table) fitNoisySeries(members []int) (*autoregression, []int) {
	for len(members) >= 2 && t.rowsWith(1) >= LeastRows(len(members)) {
		a := t.fit([]int{1})
		noise := moments.NewTableau(a.n, a.noise)
		var kept []int
		var series [][]float64
		for i, member := range members {
			if a.swept[i] && noise.At(i, i) > moments.Dependent*a.covariance.Variance(a.present(i)) && noise.Sweep(i) {
				kept = append(kept, member)
				series = append(series, t.series[i])
			}
		}
		if len(kept) == len(members) {
			return a, members
		}
		members, t.series = kept, series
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
