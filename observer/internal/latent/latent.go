// Package latent fits a whole network, hidden agents included, to the spectrum
// of its taps, by Whittle's likelihood.
//
// The model is x(t) = Mx(t−1) + s(t), with M symmetric and s white and
// independent across agents. Each tap has a gain of its own, so the model also
// covers weights that are symmetric but for a factor on each row or column.
package latent

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// MaxTaps bounds the time of a fit, which grows with the sixth power of the agents.
	MaxTaps   = 30
	maxAgents = 65
	// A network of up to so many agents is fitted from a second start.
	maxRefitted = 35
	// Hidden agents are added so many at a time.
	growth = 5
	// A stage of the fit ends after so many steps, or once a step gains less than leastGain.
	stageSteps = 12
	leastGain  = 0.5
)

// Autoregression describes the taps' spectrum.
type Autoregression struct {
	// Lags[l][i][j] is the coefficient of tap j, l+1 rounds ago, in the regression of tap i.
	Lags [][][]float64
	// Noise is the covariance of the residuals.
	Noise [][]float64
	// Samples is the number of independent samples that it was fitted to.
	Samples float64
}

// Result is a fitted network.
type Result struct {
	// Weights[i][j] is what tap i gives tap j.
	Weights, StdErrors [][]float64
	Hidden             int
	// Misfit is χ² with Freedom degrees of freedom if the model holds.
	Misfit, Freedom float64
	// Exhausted says that more hidden agents would have helped, and were not allowed.
	Exhausted bool
}

// akaike returns Akaike's criterion, but for a constant. Each parameter that the samples settle costs one degree of freedom.
func (r *Result) akaike() float64 { return r.Misfit - 2*r.Freedom }

// Fit returns the best network that it finds, or nil if the spectrum is singular.
//
// A quiet tap beside a loud hidden agent looks much like a loud tap, and a fit
// that starts from the one does not cross to the other: it makes up for that
// with false links. So it starts from both, unless the network is too large to fit twice.
func Fit(a Autoregression) *Result {
	const loud, quiet = 0.75, 0.1
	f := &fitter{bands: newBands(a)}
	if f.bands == nil {
		return nil
	}
	first := f.fitFrom(tapsAlone(a, loud), len(a.Lags))
	if first == nil || len(a.Noise)+first.Hidden > maxRefitted {
		return first
	}
	if second := f.fitFrom(tapsAlone(a, quiet), len(a.Lags)); second != nil && second.akaike() < first.akaike() {
		return second
	}
	return first
}

// fitFrom adds hidden agents until Akaike's rule says stop. It keeps the stage that
// did not pay, since too few hidden agents make false links. It returns nil if it fails.
func (f *fitter) fitFrom(x *network, order int) *Result {
	rng := rand.New(rand.NewPCG(1, 2))
	exhausted := false
	for before := math.Inf(1); ; before = x.misfit {
		size := len(x.parameters)
		x = x.grown(rng)
		x.evaluate(f.bands)
		if !(x.cost < math.MaxFloat64) {
			return nil
		}
		x = f.descend(x, initialDamping, stageSteps)
		if before-x.misfit < float64(len(x.parameters)-size) {
			break
		}
		// A misfit far beyond chance that hardly falls is the model's fault.
		if chance := float64(order*x.taps*x.taps) / 2; x.misfit > 10*chance && x.misfit > 0.8*before {
			break
		}
		exhausted = x.agents+growth > maxAgents
		if exhausted {
			break
		}
	}
	r := f.result(f.descend(x, f.damping, stageSteps/2), order)
	if r != nil {
		r.Exhausted = exhausted
	}
	return r
}

// tapsAlone returns the network without hidden agents that the first lag suggests.
// Each tap's own noise is a share of its residual variance.
func tapsAlone(a Autoregression, ownShare float64) *network {
	n := len(a.Noise)
	x := &network{agents: n, taps: n, parameters: make([]float64, triangle(n)+2*n)}
	for i := range n {
		for j := range i + 1 {
			x.parameters[place(i, j)] = (a.Lags[0][i][j] + a.Lags[0][j][i]) / 2
		}
		x.logVariances()[i] = math.Log(ownShare * a.Noise[i][i] / meanVariance(a.Noise))
	}
	return x
}

// grown returns x with more hidden agents, weakly tied to all the others.
func (x *network) grown(rng *rand.Rand) *network {
	parameters := slices.Clone(x.parameters[:triangle(x.agents)])
	for len(parameters) < triangle(x.agents+growth) {
		parameters = append(parameters, 0.02*rng.NormFloat64())
	}
	parameters = append(parameters, x.logVariances()...)
	for range growth {
		parameters = append(parameters, math.Log(0.7)+0.3*rng.NormFloat64())
	}
	return &network{agents: x.agents + growth, taps: x.taps, parameters: append(parameters, x.logGains()...)}
}

const initialDamping = 1e4

type fitter struct {
	bands []band
	slopes
	factor  linalg.Triangle
	damping float64
}

// descend takes steps of Levenberg and Marquardt's method.
func (f *fitter) descend(x *network, damping float64, steps int) *network {
	f.damping = damping
	for range steps {
		f.update(x, f.bands)
		next := f.step(x)
		if next == nil {
			break
		}
		gain := x.cost - next.cost
		x = next
		if gain < leastGain && f.damping < initialDamping/100 {
			break
		}
	}
	return x
}

// step returns a better network, or nil if no damping gives one.
func (f *fitter) step(x *network) *network {
	const tries = 10
	for range tries {
		if f.factorise(x, f.damping) {
			next := &network{agents: x.agents, taps: x.taps, parameters: slices.Clone(x.parameters)}
			step := slices.Clone(f.gradient)
			f.factor.Solve(step)
			linalg.AddScaled(next.parameters, -1, step)
			next.evaluate(f.bands)
			if next.cost < x.cost {
				f.damping /= 3
				return next
			}
		}
		f.damping *= 4
	}
	return nil
}

// factorise sets the Cholesky factor of the damped information.
func (f *fitter) factorise(x *network, damping float64) bool {
	if len(f.factor) != len(f.information) {
		f.factor = linalg.NewTriangle(len(f.information))
	}
	for p, row := range f.information {
		copy(f.factor[p], row)
		f.factor[p][p] += damping * x.priorPrecision(p) / x.priorPrecision(0)
	}
	return f.factor.Factorise(0)
}

// result takes the standard errors from the inverse of the information.
func (f *fitter) result(x *network, order int) *Result {
	f.update(x, f.bands)
	if !f.factorise(x, 0) {
		return nil
	}
	size, n := len(x.parameters), x.taps
	covariance := mat.NewDense(size, size, nil)
	f.factor.Invert(covariance, mat.NewDense(size, size, nil))
	r := &Result{Hidden: x.agents - n, Misfit: 2 * x.misfit, Freedom: float64(order*n*n + triangle(n))}
	for p := range size {
		// A parameter costs freedom only as far as the samples, and not its prior, settle it.
		r.Freedom -= 1 - x.priorPrecision(p)*covariance.At(p, p)
	}
	for i := range n {
		weights, stdErrors := make([]float64, n), make([]float64, n)
		for j := range n {
			p, gain := place(i, j), math.Exp(x.logGains()[i]-x.logGains()[j])
			weights[j] = gain * x.parameters[p]
			stdErrors[j] = gain * math.Sqrt(covariance.At(p, p))
		}
		r.Weights = append(r.Weights, weights)
		r.StdErrors = append(r.StdErrors, stdErrors)
	}
	return r
}
