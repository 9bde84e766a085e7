package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// An assumption is given up only on evidence as unlikely as this.
const assumptionChance = 1e-5

// partial returns a partial correlation from a fully swept covariance.
func partial(t *moments.Tableau, i, j int) float64 {
	return t.At(i, j) / math.Sqrt(t.At(i, i)*t.At(j, j))
}

// byTestOfSteps also checks innovation's assumption, that each agent's step has
// noise of its own. If the taps' steps are correlated, the hidden agents' are
// too, and can lend a tap about as much weight as the taps lend one another.
func byTestOfSteps(e *Estimate, q *inquiry) {
	byTest(e, q)
	if !q.Directed {
		rankUnlinked(e, len(q.Names))
	}
	shared := 0.0
	for _, v := range q.views {
		shared = max(shared, sharedNoise(v, q.inflation))
	}
	if shared == 0 || q.Complete {
		return
	}
	link(e, func(p Pair) bool {
		back := e.Pairs[PairIndex(len(q.Names), p.To, p.From)]
		return p.Linked && (math.Abs(p.Weight) > shared || !q.Directed && math.Abs(back.Weight) > shared)
	})
	e.SamplesNeeded, e.Resolution = 0, max(e.Resolution, shared)
	e.doubt(fmt.Sprintf("the taps' steps move together, as with shared data or a transient, so hidden agents can mimic links: "+
		"only weights above %.2g were kept; if the run was still settling, raise `from_round`", shared))
}

// sharedNoise returns the largest partial correlation between two taps' steps that is not chance.
func sharedNoise(v *view, inflation float64) (largest float64) {
	n := len(v.channels)
	if len(v.members) < 2 {
		return 0
	}
	t := v.cov.Of(slices.Concat(v.w(1), v.psi(1), v.psi(0)))
	freedom := v.cov.Freedom - t.SweepFirst(3*n)
	bar := critical(assumptionChance/float64(n*n)) * math.Sqrt(inflation/float64(freedom))
	for m := range v.members {
		for i := v.first[m]; i < v.first[m+1]; i++ {
			for j := range v.first[m] {
				if r := math.Abs(partial(t, 2*n+i, 2*n+j)); r > bar {
					largest = max(largest, r)
				}
			}
		}
	}
	return largest
}

// symmetricModel checks what lag-difference assumes by what follows from it: R₀ − R₂ = σ²I.
func symmetricModel(q *inquiry) bool {
	for _, v := range q.views {
		n, variance := len(v.channels), inputVariance(v)
		stdError := bartlett(v, []float64{1, 0, -1})
		bar := critical(assumptionChance/float64(n*n)) * math.Sqrt(q.inflation)
		var sum, pairs float64
		for i := range n {
			for j := range i + 1 {
				excess := v.lagged(0, i, j) - (v.lagged(2, i, j)+v.lagged(2, j, i))/2
				if i == j {
					excess -= variance
				}
				z := excess / stdError(i, j)
				if math.Abs(z) > bar {
					return false
				}
				sum, pairs = sum+z*z/q.inflation, pairs+1
			}
		}
		if sum/pairs > 1.2+critical(assumptionChance)*math.Sqrt(2/pairs)+10/pairs {
			return false
		}
	}
	return true
}

// scatter checks the standard errors, which take every trial and coordinate for
// a sample of its own. It compares them with how far estimates move from one
// block to the next. The mean of a logarithm is hardly moved by real changes.
type scatter struct{ Logs, Count float64 }

func (s *scatter) add(before, after evidence) {
	// An exact fit has a floor for its error, and does not scatter.
	const exact = 1e8
	if before.Precision > 0 && after.Precision > 0 && before.Precision < exact && after.Precision < exact {
		s.Logs += math.Log(max(1e-8, before.distance(after)))
		s.Count++
	}
}

// inflation returns how many times larger the variances are than stated, or 1 if they may be right.
func (s *scatter) inflation() float64 {
	const meanLog, spreadLog = -1.2704, 2.4 // of χ² with one degree of freedom, allowing for overlap
	if excess := s.Logs/s.Count - meanLog; excess > 3*spreadLog/math.Sqrt(s.Count) {
		return math.Exp(excess)
	}
	return 1
}

// loudness follows how large each tap's surprises are from block to block. If all
// are loud at once, as in a transient, those rounds outweigh the rest, and the
// samples are worth fewer than their number.
type loudness []struct{ Samples, Variances, Squares float64 }

func (l *loudness) add(v *view, taps int) {
	if *l == nil {
		*l = make(loudness, taps)
	}
	for m, tap := range v.members {
		_, variance := ownFilter(v, v.first[m], v.Lags)
		sums, n := &(*l)[tap], float64(v.cov.Samples)
		sums.Samples, sums.Variances, sums.Squares = sums.Samples+n, sums.Variances+n*variance, sums.Squares+n*variance*variance
	}
}

// inflation returns the median tap's E[σ⁴]/E[σ²]², or 1 if that is near enough.
func (l loudness) inflation() float64 {
	var ratios []float64
	for _, sums := range l {
		if ratio := sums.Squares / sums.Variances * sums.Samples / sums.Variances; ratio < math.MaxFloat64 {
			ratios = append(ratios, ratio)
		}
	}
	if slices.Sort(ratios); len(ratios) == 0 || quantile(ratios, 0.5) < 1.05 {
		return 1
	}
	return quantile(ratios, 0.5)
}
