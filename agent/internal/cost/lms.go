package cost

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/section"
)

// LMS gives agent k a stream d = uᵀw°_k + v, with u and v Gaussian and fresh in
// each round, and the risk J_k(w) = E(d − uᵀw)²/2 + l1·‖w‖₁.
type LMS struct {
	Dim                  Sizes                     `json:"dim" doc:"the size of an estimate, or a list with one for each agent"`
	RegressorVariance    section.PerAgent[float64] `json:"regressor_variance" doc:"of each entry of the regressor u"`
	RegressorCorrelation float64                   `json:"regressor_correlation,omitempty" doc:"ρ, between −1 and 1: entries i and j of a regressor have the correlation ρ^|i − j|"`
	NoiseVariance        section.PerAgent[float64] `json:"noise_variance" doc:"of the noise v"`
	Target               Target                    `json:"target" doc:"the vectors w° that the agents' data come from"`
	L1                   float64                   `json:"l1,omitempty" min:"0" doc:"adds l1·‖w‖₁ to each agent's risk"`
}

func newLMS() learn.Task {
	return &LMS{
		Dim:               Sizes{5},
		RegressorVariance: section.Between(0.5, 2),
		NoiseVariance:     section.Between(0.1, 0.4),
		Target:            Target{Kind: commonTarget, Tau: 4, LinkWeight: 0.1},
	}
}

// Validate implements section.Validator.
func (l *LMS) Validate() error {
	if l.RegressorVariance.Least() <= 0 {
		return section.Errorf("regressor_variance", "it must be above 0, or the agents have nothing to learn from")
	}
	if math.Abs(l.RegressorCorrelation) >= 1 {
		return section.Errorf("regressor_correlation", "it must be above −1 and below 1")
	}
	return checkVariance("noise_variance", section.Range{Low: l.NoiseVariance.Least()})
}

// Split implements learn.Task.
func (l *LMS) Split(setting learn.Setting) (*learn.Problem, error) {
	dims, err := l.Dim.each(len(setting.Names))
	if err := cmp.Or(l.Validate(), section.Within("dim", err)); err != nil {
		return nil, err
	}
	regressors, err := drawEach(l.RegressorVariance, setting, "regressor")
	if err != nil {
		return nil, section.Within("regressor_variance", err)
	}
	noises, err := drawEach(l.NoiseVariance, setting, "noise")
	if err != nil {
		return nil, section.Within("noise_variance", err)
	}
	widest := slices.Max(dims)
	targets, notes, err := l.Target.each(setting, widest)
	if err != nil {
		return nil, section.Within("target", err)
	}
	shards := make([]learn.Shard, len(dims))
	for k, dim := range dims {
		shards[k] = learn.Shard{Dim: dim, Target: targets[k][:dim:dim], Values: []float64{regressors[k], noises[k]}}
	}
	columns := []string{"regressor_variance", "noise_variance"}
	for d := range widest {
		columns = append(columns, "target"+strconv.Itoa(d))
	}
	describe := func(k int) []float64 {
		return slices.Concat(shards[k].Values, shards[k].Target, slices.Repeat([]float64{math.NaN()}, widest-dims[k]))
	}
	return &learn.Problem{Shards: shards, Columns: columns, Describe: describe, Notes: notes}, nil
}

// Cost implements learn.Task.
func (l *LMS) Cost(shard learn.Shard) (learn.Cost, error) {
	if len(shard.Values) != 2 || len(shard.Target) != shard.Dim {
		return nil, errShard
	}
	regressor, noise := shard.Values[0], shard.Values[1]
	return &lmsCost{
		target:    shard.Target,
		regressor: regressor, regressorScale: math.Sqrt(regressor),
		noise: noise, noiseScale: math.Sqrt(noise),
		correlation: l.RegressorCorrelation,
		penalty:     learn.Penalty{L1: l.L1, Entries: shard.Dim},
	}, nil
}

type lmsCost struct {
	target                     []float64
	regressor, noise           float64 // variances
	regressorScale, noiseScale float64
	correlation                float64
	penalty                    learn.Penalty
}

func (c *lmsCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	z := s.Scratch(w.Dim + 1).V
	s.Normals(z)
	if c.correlation != 0 {
		c.colour(learn.Mat{Dim: w.Dim, Lanes: w.Lanes, V: z[:len(w.V)]})
	}
	kernel.Regress(out.V, w.V, z[:len(w.V)], z[len(w.V):], c.target, c.regressorScale, c.noiseScale)
	c.penalty.AddSubgradient(w, out)
	return nil
}

// colour makes white entries an autoregression of the same variance.
func (c *lmsCost) colour(z learn.Mat) {
	fresh := math.Sqrt(1 - float64(c.correlation*c.correlation))
	for d := 1; d < z.Dim; d++ {
		row, before := z.Row(d), z.Row(d-1)
		for lane := range row {
			row[lane] = float64(c.correlation*before[lane]) + float64(fresh*row[lane])
		}
	}
}

// ExpectedGradient is R(w − w°). The entries before and after each one are summed by recursion.
func (c *lmsCost) ExpectedGradient(w, out []float64) {
	for d, target := range c.target {
		out[d] = c.regressor * (w[d] - target)
	}
	if c.correlation == 0 {
		return
	}
	for d := 1; d < len(c.target); d++ {
		out[d] += c.correlation * out[d-1]
	}
	after := 0.0
	for d, target := range slices.Backward(c.target) {
		out[d] += after
		after = c.correlation * (after + c.regressor*(w[d]-target))
	}
}

// StableStep is 2/(Tr R + 2λ), below which E‖(I − μuuᵀ)x‖² shrinks, for a bound λ on the eigenvalues of R.
func (c *lmsCost) StableStep() float64 {
	dim, size := float64(len(c.target)), math.Abs(c.correlation)
	return 2 / (c.regressor * (dim + 2*min(dim, (1+size)/(1-size))))
}

func (c *lmsCost) Variances() (regressor, noise float64) { return c.regressor, c.noise }

// Correlation returns the ρ for which R_ij is the regressor variance times ρ^|i−j|.
func (c *lmsCost) Correlation() float64 { return c.correlation }

func (c *lmsCost) Penalty() learn.Penalty { return c.penalty }
