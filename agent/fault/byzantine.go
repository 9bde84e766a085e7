package fault

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// The attacks of a Byzantine agent.
const (
	AttackSignFlip = "sign-flip"
	AttackNoise    = "noise"
	AttackConstant = "constant"
	AttackNaN      = "nan"
)

// Byzantine agents learn like the others but send false values: the same to all
// their neighbours or, as a [Forger], a lie for each. Their own errors are left out of the learning curve.
type Byzantine struct {
	Window
	AgentScope
	Attack string  `json:"attack" enum:"sign-flip,noise,constant,nan,dissensus,little-is-enough,inner-product" doc:"what they send: −scale·ψ, Gaussian noise of deviation scale, scale in every coordinate, or NaN; the last three are fitted to each victim"`
	Scale  float64 `json:"scale" doc:"the size of the attack"`
}

// Describe implements Describer.
func (b *Byzantine) Describe() string {
	switch b.Attack {
	case AttackSignFlip:
		return fmt.Sprintf("a liar sends its estimate times %g", -b.Scale)
	case AttackNoise:
		return fmt.Sprintf("a liar sends Gaussian noise of standard deviation %g", b.Scale)
	case AttackConstant:
		return fmt.Sprintf("a liar sends %g in every coordinate", b.Scale)
	case AttackNaN:
		return "a liar sends NaN"
	}
	return fmt.Sprintf("a liar fits false values to each neighbour, by the attack %s at scale %g", b.Attack, b.Scale)
}

// Disturbs implements Fault.
func (*Byzantine) Disturbs() learn.Disturbance { return learn.Lies }

// Validate implements section.Validator.
func (b *Byzantine) Validate() error { return b.required(b.Window) }

// Distort implements Distorter.
func (b *Byzantine) Distort(_ *learn.Step, key Key, v learn.Mat) bool {
	switch b.Attack {
	case AttackSignFlip:
		scale(v.V, -b.Scale)
	case AttackNoise:
		key.Normals(v.V)
		scale(v.V, b.Scale)
	case AttackConstant:
		fill(v.V, b.Scale)
	case AttackNaN:
		fill(v.V, math.NaN())
	}
	return !b.Forges()
}

// Pass implements Passer. It is the honest receiver's defence: a frame that is
// not finite counts as lost.
func (*Byzantine) Pass(f *Frame) {
	for d := range f.Values.Dim {
		for lane, v := range f.Values.Row(d) {
			f.Delay[lane] |= num.Bit[int32](!num.Finite(v)) << lostBit
		}
	}
	losses := 0
	for _, delay := range f.Delay {
		losses += int(delay >> lostBit)
	}
	f.lostIn(losses)
}

func scale(values []float64, by float64) {
	for i := range values {
		values[i] *= by
	}
}

func fill(values []float64, with float64) {
	for i := range values {
		values[i] = with
	}
}
