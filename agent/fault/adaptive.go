package fault

import (
	"math"

	"github.com/psimesh/psimesh/agent/learn"
)

// The attacks that are fitted to each victim.
const (
	AttackDissensus      = "dissensus"
	AttackLittleIsEnough = "little-is-enough"
	AttackInnerProduct   = "inner-product"
)

// Forger is a Passer whose agents tell each victim a lie of its own. As an
// experiment's fault it sees what no real agent could.
type Forger interface {
	Forges() bool
	// Forge writes what the victim takes each of them to have sent.
	Forge(v Victim, out learn.Mat)
}

// Victim is what one agent has in an exchange. It is read-only.
type Victim struct {
	Own learn.Mat
	// Honest are the vectors of its other neighbours, and Weights what it gives them.
	Honest      []learn.Mat
	Weights     []float64
	LiarsWeight float64
}

// Forges implements Forger.
func (b *Byzantine) Forges() bool {
	return b.Attack == AttackDissensus || b.Attack == AttackLittleIsEnough || b.Attack == AttackInnerProduct
}

// Forge implements Forger.
func (b *Byzantine) Forge(v Victim, out learn.Mat) {
	switch b.Attack {
	case AttackDissensus:
		v.dissensus(b.Scale, out)
	case AttackLittleIsEnough:
		v.mean(out)
		v.subtractDeviations(b.Scale, out)
	case AttackInnerProduct:
		v.mean(out)
		scale(out.V, -b.Scale)
	}
}

// dissensus writes ψ_k − (ε/δ) Σ a_kl (ψ_l − ψ_k), which at ε = 1 undoes the honest neighbours' pull.
func (v Victim) dissensus(epsilon float64, out learn.Mat) {
	out.Copy(v.Own)
	if v.LiarsWeight == 0 {
		return
	}
	for l, honest := range v.Honest {
		factor := epsilon * v.Weights[l] / v.LiarsWeight
		for i, own := range v.Own.V {
			out.V[i] -= float64(factor * (honest.V[i] - own))
		}
	}
}

// mean is over the victim and its honest neighbours.
func (v Victim) mean(out learn.Mat) {
	out.Copy(v.Own)
	for _, honest := range v.Honest {
		out.AddScaled(out, 1, honest)
	}
	scale(out.V, 1/float64(1+len(v.Honest)))
}

func (v Victim) subtractDeviations(z float64, mean learn.Mat) {
	for i, centre := range mean.V {
		squares := float64((v.Own.V[i] - centre) * (v.Own.V[i] - centre))
		for _, honest := range v.Honest {
			squares += float64((honest.V[i] - centre) * (honest.V[i] - centre))
		}
		mean.V[i] -= float64(z * math.Sqrt(squares/float64(1+len(v.Honest))))
	}
}
