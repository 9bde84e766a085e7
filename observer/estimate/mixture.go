package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
)

// mixture is a fit of symmetric weights to two normal classes of one variance.
// Each tap also adds an effect to all its pairs, times the other tap's loading,
// as hidden agents and shared noise do.
type mixture struct {
	Classes
	// adjusted holds the weights less the effects, and linked their classes, in the order of Pairs.
	adjusted []float64
	linked   []bool
}

// fitMixture returns nil unless two classes fit much better than one. Loadings may be nil, for equal ones.
func fitMixture(pairs []Pair, taps int, loadings []float64) *mixture {
	const fewestTaps, steps, leastGain = 8, 40, 15
	if taps < fewestTaps || slices.ContainsFunc(pairs, func(p Pair) bool { return p.Samples == 0 }) {
		return nil
	}
	effects := newTapEffects(pairs, taps, loadings)
	values := convert(pairs, func(p Pair) float64 { return p.Weight })
	count := float64(len(values))
	linalg.AddScaled(values, -linalg.Sum(values)/count, slices.Repeat([]float64{1}, len(values)))
	adjusted, _ := effects.remove(values, values, 0)
	one := newClass(adjusted)
	if !(one.spread > 0) {
		return nil
	}

	s := twoMeans(adjusted)
	c := twoNormals{low: s.lower.mean, high: s.upper.mean, share: float64(len(s.upper.values)) / count, variance: s.within()}
	ridge := 0.0
	for range steps {
		posteriors, _ := c.posteriors(adjusted)
		unexplained := slices.Clone(values)
		for i, chance := range posteriors {
			unexplained[i] -= c.low + chance*(c.high-c.low)
		}
		var meanSquare float64
		adjusted, meanSquare = effects.remove(values, unexplained, ridge)
		c.update(adjusted, posteriors)
		// The effects are shrunk by as much as their own spread suggests.
		ridge = c.variance / (meanSquare + c.variance/(float64(taps-1)+ridge))
	}
	posteriors, likelihood := c.posteriors(adjusted)
	// Each pair is there in both orders.
	if gain := (likelihood + count*(math.Log(one.spread)+0.5)) / 2; !(gain > leastGain) {
		return nil
	}
	level := pairs[0].Weight - values[0]
	return &mixture{
		Classes:  Classes{Lower: level + c.low, Threshold: level + c.threshold(), Upper: level + c.high},
		adjusted: convert(adjusted, func(x float64) float64 { return level + x }),
		linked:   convert(posteriors, func(chance float64) bool { return chance > 0.5 }),
	}
}

// twoNormals is a mixture in which the upper class has the given share.
type twoNormals struct{ low, high, share, variance float64 }

func (c *twoNormals) threshold() float64 {
	return (c.low+c.high)/2 - c.variance*math.Log(c.share/(1-c.share))/(c.high-c.low)
}

// posteriors returns each value's chance of being in the upper class, and the log-likelihood but for its 2π.
func (c *twoNormals) posteriors(values []float64) (posteriors []float64, likelihood float64) {
	for _, x := range values {
		lower := math.Log(1-c.share) - (x-c.low)*(x-c.low)/(2*c.variance)
		upper := math.Log(c.share) - (x-c.high)*(x-c.high)/(2*c.variance)
		posteriors = append(posteriors, 1/(1+math.Exp(lower-upper)))
		likelihood += logSum(lower, upper) - math.Log(c.variance)/2
	}
	return posteriors, likelihood
}

// logSum returns log(eᵃ + eᵇ).
func logSum(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }

func (c *twoNormals) update(values, posteriors []float64) {
	count, upper := float64(len(values)), linalg.Sum(posteriors)
	c.share = upper / count
	c.high = linalg.Dot(posteriors, values) / upper
	c.low = (linalg.Sum(values) - c.high*upper) / (count - upper)
	c.variance = 0
	for i, x := range values {
		c.variance += (posteriors[i]*(x-c.high)*(x-c.high) + (1-posteriors[i])*(x-c.low)*(x-c.low)) / count
	}
}

// tapEffects fits u_a·λ_b + u_b·λ_a to the pairs (a, b).
type tapEffects struct {
	pairs    []Pair
	loadings []float64 // with a mean square of 1
}

func newTapEffects(pairs []Pair, taps int, loadings []float64) tapEffects {
	loadings = slices.Clone(loadings)
	if loadings == nil {
		loadings = slices.Repeat([]float64{1}, taps)
	}
	scale := math.Sqrt(float64(taps)) / linalg.Norm(loadings)
	return tapEffects{pairs, convert(loadings, func(l float64) float64 { return scale * l })}
}

// remove fits the effects to unexplained by ridge regression. It returns values
// less the effects, and the mean square of u.
func (e tapEffects) remove(values, unexplained []float64, ridge float64) (adjusted []float64, meanSquare float64) {
	taps := len(e.loadings)
	normal, u := linalg.NewTriangle(taps), make([]float64, taps)
	for i, p := range e.pairs {
		mine, theirs := e.loadings[p.From], e.loadings[p.To]
		u[p.From] += theirs * unexplained[i]
		normal[p.From][p.From] += theirs * theirs
		if p.To < p.From {
			normal[p.From][p.To] = mine * theirs
		}
	}
	for a := range normal {
		normal[a][a] += ridge
	}
	normal.Factorise(1e-12)
	normal.Solve(u)
	for i, p := range e.pairs {
		adjusted = append(adjusted, values[i]-u[p.From]*e.loadings[p.To]-u[p.To]*e.loadings[p.From])
	}
	return adjusted, squares(u) / float64(taps)
}
