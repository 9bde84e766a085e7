package strategy

import "github.com/psimesh/psimesh/agent/learn"

// The choices of Laziness.Lazy. An empty one means LazyAuto.
const (
	LazyAuto   = "auto"
	LazyAlways = "always"
	LazyOff    = "off"
)

// LowestStableEigenvalue is the least eigenvalue of A that a strategy with
// Laziness is left with. Nearer −1, its stable step sizes shrink to nothing.
const LowestStableEigenvalue = -0.5

// Laziness is the key of the strategies that are unstable where A has an
// eigenvalue near −1. Those of (I + A)/2 are not negative.
type Laziness struct {
	Lazy string `json:"lazy,omitempty" enum:"auto,always,off" doc:"combine with (I + A)/2; auto, the default, does where A has an eigenvalue below −1/2, but for dgd only if the weights are left out"`
}

// LazinessOf returns the strategy's Laziness, or nil if it is stable with any valid weights.
func LazinessOf(s learn.Strategy) *Laziness {
	if holder, ok := s.(interface{ laziness() *Laziness }); ok {
		return holder.laziness()
	}
	return nil
}

func (l *Laziness) laziness() *Laziness { return l }

// Undecided reports whether the choice is left to psimesh.
func (l *Laziness) Undecided() bool { return l != nil && (l.Lazy == "" || l.Lazy == LazyAuto) }

// mix is Inbox.Mix, with (I + A)/2 in place of A if the strategy is lazy.
func (l *Laziness) mix(in learn.Inbox, slot int, out learn.Mat) {
	in.Mix(slot, out)
	if l.Lazy == LazyAlways {
		own := in.Own(slot)
		out.AddScaled(out, -1, own)
		out.AddScaled(own, 0.5, out)
	}
}
