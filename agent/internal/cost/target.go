package cost

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	commonTarget = "common"
	fileTarget   = "file"
	// roughMean is the mean of the signal that a smooth target is made from, as
	// in Nassif, Vlaski and Sayed's experiment.
	roughMean = 0.1
)

// Target says how the agents' vectors w° are related.
type Target struct {
	Kind       string       `json:"kind" enum:"common,smooth,file" doc:"one vector for all or for each group, a random signal that is smoothed over the graph by exp(−τL), or the rows of a file"`
	Tau        float64      `json:"tau" min:"0" max:"10000" doc:"for smooth, how long the signal diffuses"`
	LinkWeight float64      `json:"link_weight" min:"0" max:"100" doc:"for smooth, the weight of each link in the Laplacian L"`
	Values     []float64    `json:"values,omitempty" or:"ByAgent" doc:"for common, the vector itself, or a mapping such as {eu: [1, 2], default: 0}; by default it is drawn from N(0, I)"`
	File       section.File `json:"file,omitempty" doc:"for file, a matrix with a row for each agent, in order or labelled by name"`

	ByAgent section.ByAgent[vector] `json:"-"`
}

// draw returns a vector for each agent. One that is smaller than dim takes its start.
func (t Target) draw(setting learn.Setting, dim int) ([][]float64, error) {
	agents := len(setting.Names)
	normals := func(agent int, mean float64, out []float64) []float64 {
		r := setting.Rand("target", agent)
		for d := range out {
			out[d] = mean + r.NormFloat64()
		}
		return out
	}
	switch {
	case len(t.Values) > 0 && (t.Kind != commonTarget || len(t.Values) != dim):
		return nil, section.Errorf("values", "want kind: common, and as many values as dim, which is %d", dim)
	case len(t.Values) > 0:
		return slices.Repeat([][]float64{t.Values}, agents), nil
	case t.Kind == commonTarget:
		return slices.Repeat([][]float64{normals(0, 0, make([]float64, dim))}, agents), nil
	}
	signal := make([]float64, agents*dim)
	for k := range agents {
		normals(k, roughMean, signal[k*dim:(k+1)*dim])
	}
	smooth := diffuse(bothWays(setting.Neighbours), t.Tau*t.LinkWeight, signal)
	return slices.Collect(slices.Chunk(smooth, dim)), nil
}

func bothWays(neighbours [][]int) [][]int {
	both := make([][]int, len(neighbours))
	for k, heard := range neighbours {
		for _, l := range heard {
			both[k] = append(both[k], l)
			both[l] = append(both[l], k)
		}
	}
	for k := range both {
		slices.Sort(both[k])
		both[k] = slices.Compact(both[k])
	}
	return both
}

// diffuse returns exp(−time·L)·signal, where the signal has one row for each
// agent. It sums a Chebyshev series in X = I − L/degree, whose eigenvalues lie
// in [−1, 1] for the largest degree. That takes about 9·√(time·degree) sparse products.
func diffuse(neighbours [][]int, time float64, signal []float64) []float64 {
	degree, dim := 1.0, len(signal)/len(neighbours)
	for _, heard := range neighbours {
		degree = max(degree, float64(len(heard)))
	}
	sum, previous, current := make([]float64, len(signal)), make([]float64, len(signal)), slices.Clone(signal)
	for j, coefficient := range exponentialSeries(time * degree) {
		kernel.AddScaled(sum, sum, coefficient, current)
		factor := float64(min(j+1, 2)) // T₁ = X, and then T_{j+1} = 2X·T_j − T_{j−1}
		for k, heard := range neighbours {
			for d := range dim {
				own, pull := current[k*dim+d], 0.0
				for _, l := range heard {
					pull += current[l*dim+d] - own
				}
				previous[k*dim+d] = float64(factor*(own+pull/degree)) - previous[k*dim+d]
			}
		}
		previous, current = current, previous
	}
	return sum
}

// exponentialSeries returns the c_j of exp(z(x − 1)) = Σ c_j T_j(x). They are
// proportional to Bessel's I_j(z), whose ratios recur stably downwards, and sum to 1.
func exponentialSeries(z float64) []float64 {
	c := make([]float64, 20+int(9*math.Sqrt(z)))
	for j, ratio := len(c)-1, 0.0; j > 0; j-- {
		ratio = z / (float64(2*j) + float64(z*ratio))
		c[j] = ratio
	}
	c[0], c[1] = 1, 2*c[1]
	total := 1.0
	for j := 1; j < len(c); j++ {
		c[j] = float64(c[j] * c[j-1])
		total += c[j]
	}
	for j := range c {
		c[j] /= total
	}
	return c
}
