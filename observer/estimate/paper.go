package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/proto/plan"
)

// papersModel reports whether the taps may follow y_n = A y_{n−1} + x_n with a symmetric A, and some agents are hidden.
func papersModel(o plan.Observer) bool {
	return o.Autoregressive && !o.Complete && !o.Directed && scalar(o) && !o.Disturbed && !o.Late && !o.Nonlinear && !o.Memory
}

// checkedGranger is what auto uses on the paper's model. If the inputs turn out
// to differ in variance, it gives way to the estimator for learning networks.
func checkedGranger(o plan.Observer) *estimator {
	general := forPsi(o)
	e := &estimator{name: grangerSymmetricName, lags: lagDifferenceLags, longLags: general.longLags, biased: true, fit: grangerSymmetric}
	e.examine = func(q *fitInput) *testedEstimate {
		f := examinePapersModel(q)
		if f.broken == "" {
			return f
		}
		// Under strong shared noise no test is left, but the classes still show.
		if g := general.examine(q); f.guess == nil || decide(g, q).Verdict == Conclusive || g.Estimator == latentName {
			return g
		}
		return f
	}
	return e
}

// examinePapersModel has two estimates to go by. lag-difference is unbiased.
// granger-symmetric needs half the samples, and its bias is its difference from
// lag-difference. In a dense network that is nearly the same for all pairs, and can be taken off.
func examinePapersModel(q *fitInput) *testedEstimate {
	unbiased := examineLagDifference(q)
	f := newTestedEstimate(q.estimate(grangerSymmetricName, grangerSymmetric), joinLarger)
	f.broken = unbiased.broken
	sorted := f.Pairs
	if f.broken == "" {
		sorted = spectralWeights(q, f.Pairs)
	}
	if classes := fitMixture(sorted, len(q.Names), nil); classes != nil {
		f.guess, f.ranked = classes.linked, true
		f.Classes = &classes.Classes
		for i, score := range classes.adjusted {
			f.Pairs[i].Score = score
		}
	}
	if f.broken != "" {
		return f
	}
	bias, spread, common := commonBias(f.Pairs, unbiased.Pairs)
	if !common {
		// The classes stay as the best guess where the unbiased test sees links, and too few of them.
		if e := decide(unbiased, q); f.guess != nil && e.SamplesNeeded > 0 {
			f.test = unbiased.test
			return f
		}
		return unbiased
	}
	f.tested = slices.Clone(f.Pairs)
	for i, p := range f.Pairs {
		t := &f.tested[i]
		t.Weight -= bias
		t.StdError = math.Hypot(p.StdError, spread)
		t.Z = math.Abs(t.Weight) / t.StdError
	}
	// Where the unbiased test is enough by itself, it has the last word.
	if sure := decide(unbiased, q); sure.Verdict == Conclusive {
		mine := decide(f, q)
		if mine.Verdict != Conclusive || !slices.Equal(mine.Outline().Linked, sure.Outline().Linked) {
			return unbiased
		}
	}
	return f
}

// spectralWeights returns the weights of inverseSpectrum, moved to the mean of some others so that both have one scale.
func spectralWeights(q *fitInput, others []Pair) []Pair {
	if q.final && q.long != nil {
		q = q.long()
	}
	pairs := q.estimate(grangerSymmetricName, inverseSpectrum).Pairs
	shift := 0.0
	for i, p := range pairs {
		if p.Samples == 0 {
			return others
		}
		shift += (others[i].Weight - p.Weight) / float64(len(pairs))
	}
	for i := range pairs {
		pairs[i].Weight += shift
	}
	return pairs
}

// inverseSpectrum is minus the first lag of the spectrum's inverse, in units of the noise: with an
// autoregression's lags B_k and noise N, that is N⁻¹B₁ − Σ B_kᵀN⁻¹B_{k+1}, made symmetric. It is A if nothing
// is hidden. Otherwise it accounts for hidden agents by the taps' future as well as
// their past, so its bias differs less from pair to pair than granger's.
func inverseSpectrum(v *view) fitted {
	const samplesPerRegressor = 100
	n := len(v.channels)
	lags := max(1, min(v.Lags, v.cov.Freedom/(samplesPerRegressor*n)))
	r := autoregress(v, lags)
	lag := func(k int) *mat.Dense { return linalg.Square(n, r.earlier(k-1).coefficient) }
	noise := moments.NewTableau(n, r.noise)
	noise.SweepFirst(n)
	unit := 0.0
	for i := range n {
		unit -= 1 / (noise.At(i, i) * float64(n))
	}
	inverse := linalg.Square(n, func(i, j int) float64 { return -unit * noise.At(i, j) })
	sum := linalg.Product(inverse, lag(1))
	for k := 1; k < lags; k++ {
		sum.Sub(sum, linalg.Product(lag(k).T(), linalg.Product(inverse, lag(k+1))))
	}
	return v.entrywise(func(i, j int) (float64, float64) {
		return (sum.At(i, j) + sum.At(j, i)) / 2, math.Sqrt(r.variance(i, j)+r.variance(j, i)) / 2
	})
}

// commonBias returns the mean of the differences between two estimates, and how far
// a pair's bias may be from it. It reports false if the bias varies as much as the noise.
func commonBias(biased, unbiased []Pair) (bias, spread float64, common bool) {
	var differences []float64
	var noise, scatter, largest float64
	for i, p := range biased {
		if p.From < p.To && p.Samples > 0 {
			differences = append(differences, p.Weight-unbiased[i].Weight)
			noise += p.StdError * p.StdError
			// The biased estimate is efficient, so the variance of the difference is the difference of the variances.
			scatter += unbiased[i].StdError*unbiased[i].StdError - p.StdError*p.StdError
		}
	}
	count := float64(len(differences))
	if count < minClassified || !(scatter > 0) {
		return 0, 0, false
	}
	noise /= count
	scatter /= count
	c := newClass(differences)
	for _, d := range differences {
		largest = max(largest, math.Abs(d-c.mean))
	}
	excess := max(0, c.spread*c.spread-scatter)
	// In a sparse network the mean bias is lost in the noise, and a few pairs have far more.
	dense := c.mean > 2*math.Sqrt(noise)
	common = dense && excess < noise && largest < critical(0.01/count)*math.Sqrt(scatter+excess)
	return c.mean, math.Sqrt(excess + scatter*math.Sqrt(2/count)), common
}
