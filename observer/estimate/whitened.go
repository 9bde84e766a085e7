package estimate

import (
	"math"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// whitened is for recorded series, of which nothing is known. It takes out each
// one's trend, and as much of the past as the samples allow, and then looks for
// two kinds of coupling: from one series' surprise to a later one of another,
// and between surprises within one sample.
var whitened = &estimator{name: "whitened", lags: 7, trend: true, ordered: true, biased: true, decide: byCoupling,
	fit: func(v *view) fitted { return v.autoregression().atLag(1).pair },
}

// autoregression is a joint fit of several lags to series that are each first
// filtered by their own past. Its table holds the lags from the oldest to 0.
type autoregression struct {
	solved
	order int
	sweep []bool
}

// jointLags shares the window's lags between the joint fit, which is exact, and
// each series' own filter, which takes far fewer samples.
func (v *view) jointLags() int {
	const samplesPerRegressor = 15
	for _, order := range []int{v.Lags, 3} {
		if v.cov.Freedom >= samplesPerRegressor*order*len(v.channels) {
			return order
		}
	}
	return 1
}

func (v *view) autoregression() *autoregression {
	if v.joint != nil {
		return v.joint
	}
	n, order := len(v.channels), v.jointLags()
	filters := make([][]float64, n)
	for i := range filters {
		filters[i], _ = ownFilter(v, i, v.Lags-order)
	}
	table := moments.NewTableau((order+1)*n, func(a, b int) (sum float64) {
		for u, f := range filters[a%n] {
			for w, g := range filters[b%n] {
				sum += f * g * v.cov.At((order-a/n+u)*v.Channels+v.channels[a%n], (order-b/n+w)*v.Channels+v.channels[b%n])
			}
		}
		return sum
	})
	v.joint = &autoregression{order: order}
	for x := range order * n {
		v.joint.sweep = append(v.joint.sweep, table.Sweep(x))
	}
	v.joint.solved = solved{view: v, table: table, responses: order * n, freedom: v.cov.Freedom - order*n - (v.Lags - order)}
	return v.joint
}

func (a *autoregression) atLag(lag int) *solved {
	r, n := a.solved, len(a.channels)
	r.regressors = (a.order - lag) * n
	r.swept = a.sweep[r.regressors:][:n]
	return &r
}

// testedLags leaves out the oldest of several, whose test fails on series that wander.
func (a *autoregression) testedLags() int { return max(1, a.order-1) }

// strongestLag gives each pair the coefficient of the lag that stands out most.
var strongestLag = &estimator{fit: func(v *view) fitted {
	a := v.autoregression()
	return func(from, to int) (best Pair) {
		for lag := 1; lag <= a.testedLags(); lag++ {
			p := v.widen(a.atLag(lag).pair(from, to), from, to, lag)
			// The first lag is the likeliest by far, so it keeps half the level for itself.
			if tested := a.testedLags(); lag > 1 {
				p.Z = oneOf(p.Z, 2*float64(tested-1))
			} else if tested > 1 {
				p.Z = oneOf(p.Z, 2)
			}
			if p.Lag = lag; lag == 1 || p.Z > best.Z {
				best = p
			}
		}
		return best
	}
}}

// sameSample gives each pair the partial correlation of what the past left unexplained.
var sameSample = &estimator{fit: func(v *view) fitted {
	a, n := v.autoregression(), len(v.channels)
	t := moments.NewTableau(n, a.noise)
	t.SweepFirst(n)
	freedom := a.freedom - n + 1
	return fitted(func(from, to int) Pair {
		r := partial(t, v.first[to], v.first[from])
		stdError := math.Sqrt((1 - r*r) / float64(freedom))
		p := v.pair(to, []float64{r}, []float64{stdError}, r*r/(stdError*stdError), freedom)
		return v.widen(p, from, to, 0)
	}).withinSample()
}}
