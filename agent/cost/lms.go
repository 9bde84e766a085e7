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

// LMS gives agent k a stream d = uᵀw°_k + v, with u and v white and Gaussian,
// and the risk J_k(w) = E(d − uᵀw)²/2.
type LMS struct {
	Dim               Sizes         `json:"dim" doc:"the size of an estimate, or a list with one for each agent"`
	RegressorVariance section.Range `json:"regressor_variance" doc:"one number, or a range that each agent draws from"`
	NoiseVariance     section.Range `json:"noise_variance" doc:"one number, or a range that each agent draws from"`
	Target            Target        `json:"target" doc:"the vectors w° that the agents' data come from"`
}

func newLMS() learn.Task {
	return &LMS{
		Dim:               Sizes{5},
		RegressorVariance: section.Range{Low: 0.5, High: 2},
		NoiseVariance:     section.Range{Low: 0.1, High: 0.4},
		Target:            Target{Kind: commonTarget, Tau: 4, LinkWeight: 0.1},
	}
}

// Validate implements section.Validator.
func (l *LMS) Validate() error {
	if l.RegressorVariance.Low <= 0 {
		return section.Errorf("regressor_variance", "it must be above 0, or the agents have nothing to learn from")
	}
	return checkVariance("noise_variance", l.NoiseVariance)
}

// Split implements learn.Task.
func (l *LMS) Split(setting learn.Setting) (*learn.Problem, error) {
	dims, err := l.Dim.each(len(setting.Names))
	if err := cmp.Or(l.Validate(), section.Within("dim", err)); err != nil {
		return nil, err
	}
	widest := slices.Max(dims)
	targets, err := l.Target.draw(setting, widest)
	if err != nil {
		return nil, section.Within("target", err)
	}
	shards := make([]learn.Shard, len(dims))
	for k, dim := range dims {
		shards[k] = learn.Shard{Dim: dim, Target: targets[k][:dim:dim], Values: []float64{
			drawFrom(l.RegressorVariance, setting, "regressor", k),
			drawFrom(l.NoiseVariance, setting, "noise", k),
		}}
	}
	columns := []string{"regressor_variance", "noise_variance"}
	for d := range widest {
		columns = append(columns, "target"+strconv.Itoa(d))
	}
	describe := func(k int) []float64 {
		return slices.Concat(shards[k].Values, shards[k].Target, slices.Repeat([]float64{math.NaN()}, widest-dims[k]))
	}
	return &learn.Problem{Shards: shards, Columns: columns, Describe: describe}, nil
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
	}, nil
}

type lmsCost struct {
	target                     []float64
	regressor, noise           float64 // variances
	regressorScale, noiseScale float64
}

func (c *lmsCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	z := s.Scratch(w.Dim + 1)
	s.Normals(z.V)
	kernel.Regress(out.V, w.V, z.V[:len(w.V)], z.Row(w.Dim), c.target, c.regressorScale, c.noiseScale)
	return nil
}

func (c *lmsCost) ExpectedGradient(w, out []float64) {
	for d, target := range c.target {
		out[d] = c.regressor * (w[d] - target)
	}
}

// StableStep is where E‖(I − μuuᵀ)x‖² = (1 − 2μh + μ²h²(M + 2))‖x‖² stops shrinking.
func (c *lmsCost) StableStep() float64 { return 2 / (c.regressor * float64(len(c.target)+2)) }

func (c *lmsCost) Variances() (regressor, noise float64) { return c.regressor, c.noise }
