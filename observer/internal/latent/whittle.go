package latent

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	frequencies = 32
	// maxRadius keeps a network's modes stable.
	maxRadius = 0.999
)

// band is the taps' spectrum over a narrow range of frequencies.
type band struct {
	z      complex128 // the lag operator, exp(−iω)
	weight float64    // half the independent samples in the band
	// root is a matrix with rootᴴ·root equal to the spectrum, and logDeterminant that of the spectrum.
	root           matrix
	logDeterminant float64
}

// newBands returns the spectrum of an autoregression, in bands that are narrowest
// at the low frequencies, where a learning network has its peaks. It returns nil
// if the spectrum is singular.
func newBands(a Autoregression) []band {
	n := len(a.Noise)
	unit := meanVariance(a.Noise)
	noise := newMatrix(n, n, func(i, j int) complex128 { return complex(a.Noise[i][j]/unit, 0) }).cholesky()
	if noise == nil {
		return nil
	}
	whiten := noise.lowerInverse()
	edge := func(f int) float64 { return math.Pi * math.Pow(float64(f)/frequencies, 1.5) }
	bands := make([]band, frequencies)
	for f := range bands {
		z := cmplx.Rect(1, -(edge(f)+edge(f+1))/2)
		filter := newMatrix(n, n, func(i, j int) (sum complex128) {
			for _, lag := range slices.Backward(a.Lags) {
				sum = (sum - complex(lag[i][j], 0)) * z
			}
			if i == j {
				sum++
			}
			return sum
		})
		// The spectrum's inverse is filterᴴ·noise⁻¹·filter.
		half := filter.adjoint().timesAdjoint(whiten)
		factor := half.timesAdjoint(half).cholesky()
		if factor == nil {
			return nil
		}
		bands[f] = band{
			z:              z,
			weight:         (edge(f+1) - edge(f)) * a.Samples / (2 * math.Pi),
			root:           factor.lowerInverse(),
			logDeterminant: -factor.logDeterminant(),
		}
	}
	return bands
}

func meanVariance(noise [][]float64) (mean float64) {
	for i, row := range noise {
		mean += row[i] / float64(len(noise))
	}
	return mean
}

// network is x(t) = Mx(t−1) + s(t), of which the first agents are tapped, each
// through a gain of its own. Its parameters are the lower triangle of M by rows,
// the logarithms of the variances of s, and those of the gains.
type network struct {
	agents, taps int
	parameters   []float64

	// These are set by evaluate.
	modes   []float64
	vectors *mat.Dense
	bands   []response
	// misfit is Whittle's negative log-likelihood, above that of a perfect fit. cost adds the priors.
	misfit, cost float64
}

// response is a network's spectrum in one band.
type response struct {
	factor, inverse matrix // its Cholesky factor L, and L⁻¹
	transfer        matrix // L⁻¹ times the taps' response to each agent's noise
	whitened        matrix // L⁻¹·rootᴴ, whose square is I if the network fits
}

func triangle(agents int) int { return agents * (agents + 1) / 2 }

// place returns the index of the weight between two agents.
func place(a, b int) int { return triangle(max(a, b)) + min(a, b) }

func (x *network) logVariances() []float64 { return x.parameters[triangle(x.agents):][:x.agents] }
func (x *network) logGains() []float64     { return x.parameters[triangle(x.agents)+x.agents:] }

// priorPrecision is that of a parameter's normal prior. The priors are wide, and
// only settle what the taps cannot tell about the hidden agents.
func (x *network) priorPrecision(parameter int) float64 {
	const weightDeviation = 0.2
	if parameter < triangle(x.agents) {
		return 1 / (weightDeviation * weightDeviation)
	}
	return 1
}

// stabilise finds the modes of M, and pulls back any that are unstable.
func (x *network) stabilise() {
	m := linalg.Square(x.agents, func(a, b int) float64 { return x.parameters[place(a, b)] })
	x.modes, x.vectors = linalg.Eigen(m)
	for k, mode := range x.modes {
		x.modes[k] = max(-maxRadius, min(mode, maxRadius))
		if x.modes[k] == mode {
			continue
		}
		for a := range x.agents {
			for b := range a + 1 {
				x.parameters[place(a, b)] += (x.modes[k] - mode) * x.vectors.At(a, k) * x.vectors.At(b, k)
			}
		}
	}
}

// propagate returns m·(I − zM)⁻¹.
func (x *network) propagate(m matrix, z complex128) matrix {
	n := x.agents
	// A row's real and imaginary parts are two rows of a real matrix.
	parts := mat.NewDense(2*len(m), n, slices.Concat(m...))
	inModes := linalg.Product(parts, x.vectors)
	values := linalg.Data(inModes)
	for k, mode := range x.modes {
		gain := 1 / (1 - complex(mode, 0)*z)
		for at := k; at < len(values); at += 2 * n {
			e := gain * complex(values[at], values[at+n])
			values[at] = real(e)
			values[at+n] = imag(e)
		}
	}
	linalg.Multiply(parts, inModes, x.vectors.T())
	return slices.Collect(slices.Chunk(linalg.Data(parts), 2*n))
}

// scaled returns m with each column multiplied by exp(power·logs[column]).
func scaled(m matrix, logs []float64, power float64) matrix {
	factors := make([]complex128, len(logs))
	for j, log := range logs {
		factors[j] = complex(math.Exp(power*log), 0)
	}
	return newMatrix(len(m), len(logs), func(i, j int) complex128 { return m.at(i, j) * factors[j] })
}

// evaluate sets the misfit and the cost, which is infinite if the network has no proper spectrum.
func (x *network) evaluate(bands []band) {
	x.cost = math.Inf(1)
	if !(linalg.Norm(x.parameters) < math.MaxFloat64) {
		return
	}
	x.stabilise()
	gains := newMatrix(x.taps, x.agents, func(i, j int) complex128 {
		if i != j {
			return 0
		}
		return complex(math.Exp(x.logGains()[i]), 0)
	})
	for _, b := range bands {
		transfer := x.propagate(gains, b.z)
		root := scaled(transfer, x.logVariances(), 0.5)
		r := response{factor: root.timesAdjoint(root).cholesky()}
		if r.factor == nil {
			return
		}
		r.inverse = r.factor.lowerInverse()
		r.transfer = r.inverse.timesAdjoint(transfer.adjoint())
		r.whitened = r.inverse.timesAdjoint(b.root)
		trace := 0.0
		for _, row := range r.whitened {
			trace += linalg.Dot(row, row)
		}
		x.misfit += b.weight * (r.factor.logDeterminant() - b.logDeterminant + trace - float64(x.taps))
		x.bands = append(x.bands, r)
	}
	x.cost = x.misfit
	for i, p := range x.parameters {
		x.cost += x.priorPrecision(i) * p * p / 2
	}
}
