package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Auto names the choice of an estimator from what the observer knows.
const Auto = "auto"

// estimator turns moments into weights, and weights into links.
type estimator struct {
	name  string
	lags  int
	state bool // it needs w as well as ψ
	trend bool // it works on series less their straight lines
	// ordered says that a pair's two orders are estimated apart, and biased that
	// hidden agents lift the weights of unlinked pairs.
	ordered, biased bool
	// fit returns the pair for each ordered pair of the view's taps.
	fit    func(*view) fitted
	decide func(*Estimate, *inquiry)
}

// fitted gives the weight that the view's tap to gives its tap from.
type fitted func(from, to int) Pair

// withinSample marks the weights as having no lag.
func (f fitted) withinSample() fitted {
	return func(from, to int) Pair {
		p := f(from, to)
		p.SameSample = true
		return p
	}
}

var estimators = []*estimator{
	granger,
	grangerSymmetric,
	oneLag,
	residual,
	lagDifference,
	partialCorrelation,
	regression,
	innovation,
	whitened,
}

// Names lists the estimators, "auto" first.
func Names() []string {
	names := []string{Auto}
	for _, e := range estimators {
		names = append(names, e.name)
	}
	return names
}

// checkedGranger is what auto uses on the paper's model.
var checkedGranger = &estimator{
	name: grangerSymmetric.name, lags: lagDifference.lags, biased: true, fit: grangerSymmetric.fit, decide: byClassesAndTest,
}

// choose returns the named estimator, or the one whose assumptions hold.
func choose(o plan.Observer) *estimator {
	if i := slices.IndexFunc(estimators, func(e *estimator) bool { return e.name == o.Estimator }); i >= 0 {
		return estimators[i]
	}
	switch {
	case o.Late && scalar(o) && len(o.Names)*(whitened.lags+1) <= maxVariables:
		return whitened
	case o.Adapts && o.Taps == plan.TapsState:
		return innovation
	case o.Recorded:
		return whitened
	case o.Autoregressive && !o.Complete && !o.Directed && !o.Blocks:
		return checkedGranger
	}
	return regression
}

// maxVariables bounds a window, and with it the moments (32 MiB a copy) and the
// time of a solve.
const maxVariables = 2048

// Check reports why an observer cannot work, blaming a key of its section.
func Check(o plan.Observer) error {
	if !slices.Contains(Names(), o.Estimator) {
		return section.Within("estimator", section.Unknown("estimator", o.Estimator, Names()))
	}
	chosen := choose(o)
	switch {
	case len(o.Names) < 2:
		return section.Errorf("agents", "a link needs two taps, and there are %d", len(o.Names))
	case len(o.Dims) != len(o.Names) || slices.Min(o.Dims) < 1 || o.Trials < 1:
		return section.Errorf("agents", "each tap needs a size, and at least one trial")
	case !(o.Level > 0 && o.Level < 1):
		return section.Errorf("level", "the chance of any false link must lie between 0 and 1, not %g", o.Level)
	case o.Window < 0:
		return section.Errorf("window", "the window cannot be %d rounds", o.Window)
	case chosen.state && o.Taps != plan.TapsState:
		return section.Errorf("estimator", "%s needs each agent's w as well as its ψ; use `taps: state`, or the estimator auto", chosen.name)
	case chosen.state && !o.Adapts && !o.Autoregressive:
		return section.Errorf("estimator", "%s needs agents that adapt and then combine; use the estimator auto", chosen.name)
	}
	if chosen == whitened && !scalar(o) && slices.Max(o.Dims) > 1 {
		return section.Errorf("estimator", "whitened takes no blocks of weights; use the estimator auto")
	}
	if l := newLayout(o); l.Variables() > maxVariables {
		fit := maxVariables * len(o.Names) / l.Variables()
		return section.Errorf("agents", "%d taps are too many for %s, whose memory grows with their square; use at most %d",
			len(o.Names), chosen.name, fit)
	}
	return nil
}
