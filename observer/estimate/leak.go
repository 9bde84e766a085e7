package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/observer/internal/factor"
	"github.com/psimesh/psimesh/observer/internal/moments"
)

// A regression weight is unbiased if what is new in the sender's value is the
// sender's alone. If the taps' innovations are correlated, those of hidden agents
// are too, and a hidden neighbour of the receiver passes for the sender. leak
// measures that among the taps, to say how far it may go among the hidden.
type leak struct {
	*view
	// sizes holds the deviation of each series' innovation, given all others.
	sizes   []float64
	typical float64
	// pattern is in proportion to what shared noise adds to the weights from each series. It is nil if there is none.
	pattern []float64
	// correlation is the partial correlation of two innovations, less the shared noise.
	correlation func(i, j int) float64
	// largest is the largest of them between two taps, or 0 if the innovations may be independent.
	largest float64
	// margin is how many times more than the worst two taps a receiver's hidden neighbours may leak together.
	margin float64
}

// measureLeak takes the innovations' covariance. If a leak is expected, it is
// allowed for even where chance could explain it.
func measureLeak(v *view, q *fitInput, covariance func(i, j int) float64, expected bool) *leak {
	n := len(v.channels)
	t := moments.NewTableau(n, covariance)
	t.SweepFirst(n)
	l := &leak{view: v, correlation: t.Partial, margin: 1}
	// With w, only what hidden agents remember can leak. It does so most between neighbours, and the taps may have no such pair.
	hiddenMemory := q.Memory && q.hides(v)
	if hiddenMemory || !v.withW {
		l.margin = hiddenMargin(len(v.members))
	}
	if hiddenMemory && !v.withW {
		// Agents that correct their steps pass on what they hear twice over.
		l.margin *= 2
	}
	for i := range n {
		l.sizes = append(l.sizes, 1/math.Sqrt(math.Abs(t.At(i, i))))
	}
	l.typical = median(l.sizes)
	// A tap with next to no noise of its own is mostly what the regression failed to explain.
	const faint = 10
	expected = expected || q.CommonPath || l.typical > faint*slices.Min(l.sizes)
	stdError := math.Sqrt(q.typicalInflation() / float64(v.cov.Freedom))
	if !expected && l.independent(stdError) && !q.SharedNoise {
		return l
	}
	if n == len(v.members) && (!expected || q.SharedNoise) {
		l.removeFactor(covariance, stdError)
	}
	if expected || !l.independent(stdError) || l.pattern == nil {
		l.eachCorrelation(func(r float64) { l.largest = max(l.largest, math.Abs(r)) })
	}
	return l
}

// eachCorrelation visits those between the series of different taps.
func (l *leak) eachCorrelation(visit func(r float64)) {
	for m := range l.members {
		for i := l.first[m]; i < l.first[m+1]; i++ {
			for j := range l.first[m] {
				if r := l.correlation(i, j); math.Abs(r) <= 1 {
					visit(r)
				} else {
					visit(1)
				}
			}
		}
	}
}

// independent tests the correlations by their largest, their mean, and their mean square over all series and for each.
// It errs towards finding a leak, which costs only some resolution.
func (l *leak) independent(stdError float64) bool {
	const chance = 0.003
	var largest, sum, squares, count float64
	l.eachCorrelation(func(r float64) {
		z := r / stdError
		largest = max(largest, math.Abs(z))
		sum += z
		squares += z * z
		count++
	})
	for i := range l.sizes {
		var own, others float64
		for m := range l.members {
			for j := l.first[m]; j < l.first[m+1] && (i < l.first[m] || i >= l.first[m+1]); j++ {
				own += math.Pow(l.correlation(i, j)/stdError, 2)
				others++
			}
		}
		if !(own < math.MaxFloat64) || (distuv.ChiSquared{K: others}).Survival(own) < chance/float64(len(l.sizes)) {
			return false
		}
	}
	criticalZ := critical(chance)
	return largest < critical(chance/max(1, count)) && math.Abs(sum) < criticalZ*math.Sqrt(count) && squares < 1.1*count+criticalZ*math.Sqrt(2*count)+criticalZ
}

// removeFactor takes one common factor out of the correlations, if it accounts for most of them.
func (l *leak) removeFactor(covariance func(i, j int) float64, stdError float64) {
	const fewestTaps = 8
	n := len(l.sizes)
	if n < fewestTaps {
		return
	}
	loadings := factor.Loadings(n, covariance)
	own := func(i int) float64 { return covariance(i, i) - loadings[i]*loadings[i] }
	whole := l.correlation
	excess := func() (sum float64) {
		l.eachCorrelation(func(r float64) { sum += r*r - stdError*stdError })
		return sum
	}
	before := excess()
	l.correlation = func(i, j int) float64 { return (covariance(i, j) - loadings[i]*loadings[j]) / math.Sqrt(own(i)*own(j)) }
	// A factor on a few taps is a hidden neighbour of theirs, and tells nothing of the rest.
	var strengths []float64
	for i, loading := range loadings {
		strengths = append(strengths, math.Abs(loading)/math.Sqrt(own(i)))
	}
	if !(excess() < before/2 && median(strengths) > slices.Max(strengths)/5) {
		l.correlation = whole
		return
	}
	for i, loading := range loadings {
		l.pattern = append(l.pattern, loading/own(i))
	}
}

// bias returns how much weight the leak may lend to a pair, from one member to another.
// The receiver's hidden neighbours weigh at most 1 together, and each is taken to leak
// as much as the worst two taps. Without w, the receiver's own leak adds to that.
func (l *leak) bias(p Pair, from, to int) (bias float64) {
	if l.largest == 0 {
		return 0
	}
	// Hidden neighbours show in the residual too, which is about their weight over the root of their number.
	const rootOfNeighbours = 4
	residual := rootOfNeighbours * p.StdError * math.Sqrt(float64(p.Samples))
	for i := l.first[to]; i < l.first[to+1]; i++ {
		for j := l.first[from]; j < l.first[from+1]; j++ {
			correlation := l.largest
			if !l.withW {
				correlation += math.Abs(l.correlation(i, j))
			}
			bias = max(bias, l.margin*correlation*min(residual, max(l.typical, l.sizes[i])/l.sizes[j]))
		}
	}
	if !(bias < math.MaxFloat32) {
		return math.MaxFloat32
	}
	return bias
}

// hiddenMargin returns how many times worse things may be among hidden agents than among so many taps.
// The worst of a few pairs says little about the worst that is hidden.
func hiddenMargin(taps int) float64 {
	const fewPairs = 15
	return 1 + fewPairs/float64(taps*(taps-1)/2)
}

// allowFor takes shared noise off the weights, and makes allowance for the rest of each view's leak.
func (f *testedEstimate) allowFor(q *fitInput, sources []*view, measure func(*view) *leak) {
	for _, v := range q.views {
		if !slices.Contains(sources, v) {
			continue
		}
		l := measure(v)
		for to, receiver := range v.members {
			var row, senders []int
			for from, sender := range v.members {
				if i := PairIndex(len(q.Names), sender, receiver); from != to && sources[i] == v {
					row = append(row, i)
					senders = append(senders, from)
					f.allow(i, l.bias(f.Pairs[i], from, to))
					// No weight of a stable network is far above 1, so a test that needs more can pass only by bias.
					if p := f.Pairs[i]; q.criticalZ()*p.StdError > 2 {
						f.allow(i, math.Abs(p.Weight))
					}
				}
			}
			if l.pattern != nil {
				f.removeShared(row, convert(senders, func(from int) float64 { return l.pattern[from] }))
			}
		}
	}
}

// removeShared takes from one receiver's weights the multiple of the pattern that most of them are.
func (f *testedEstimate) removeShared(row []int, pattern []float64) {
	weights := convert(row, func(i int) float64 { return f.Pairs[i].Weight })
	stdErrors := convert(row, func(i int) float64 { return f.Pairs[i].StdError })
	share, shareError := factor.Share(weights, stdErrors, pattern)
	for k, i := range row {
		p, shared := &f.Pairs[i], share*pattern[k]
		// The pattern is itself an estimate, about as good as the mean of the row.
		p.StdError = math.Hypot(p.StdError*math.Sqrt(1+2/float64(len(row))), shareError*pattern[k])
		p.Weight -= shared
		p.Z = math.Abs(p.Weight) / p.StdError
		p.PValue = pValue(p.Z)
		// Hidden agents do not share the noise in just the way that the taps do.
		const unlike = 0.3
		f.allow(i, max(unlike*math.Abs(shared), overshoot(p.Weight, shared)))
	}
}

// overshoot returns the part of a weight that is there only because something was
// taken off it. Where most pairs are linked, what is taken off is their weight.
func overshoot(weight, removed float64) float64 {
	if weight*removed < 0 {
		return math.Abs(removed)
	}
	return 0
}
