package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/observer/internal/latent"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Auto names the choice of an estimator from what the observer knows.
const Auto = "auto"

// estimator turns moments into weights, and checks what those rest on.
type estimator struct {
	name string
	// lags is the past that fit needs, and longLags any more of ψ that examine needs.
	lags, longLags int
	state          bool // it needs w as well as ψ
	recorded       bool // it needs the rows themselves
	// centred says that examine needs each trial less the mean of all trials.
	centred bool
	// ordered says that a pair's two orders are estimated apart, and biased that
	// hidden agents lift the weights of unlinked pairs.
	ordered, biased bool
	// fit must be quick, as the search for changes calls it for every block.
	fit     func(*view) fitted
	examine func(*fitInput) *testedEstimate
}

func (e *estimator) layout(o plan.Observer) layout { return newLayout(o, e.lags, e.state, e.recorded) }

// fitted gives the weight that the view's tap to gives its tap from.
type fitted func(from, to int) Pair

// estimators make an estimator to suit what the observer knows.
var estimators = []func(plan.Observer) *estimator{
	byClasses(grangerName, true, granger),
	byClasses(grangerSymmetricName, false, grangerSymmetric),
	byClasses("one-lag", false, oneLag),
	byClasses("residual", false, residual),
	lagDifference,
	byClasses("partial-correlation", false, partialCorrelation),
	regression,
	innovation,
	latentNetwork,
	whitened,
}

// Names lists the estimators, "auto" first.
func Names() []string {
	names := []string{Auto}
	for _, build := range estimators {
		names = append(names, build(plan.Observer{Dims: []int{1}}).name)
	}
	return names
}

// choose returns the named estimator, or the one whose assumptions hold.
func choose(o plan.Observer) *estimator {
	if i := slices.Index(Names(), o.Estimator); i > 0 {
		return estimators[i-1](o)
	}
	e := automatic(o)
	// A transient is a common path too, but only latent is misled by it.
	if (o.CommonPath || o.Unsettled && e.name == latentName) && o.Trials >= fewestCentred && !e.recorded {
		return acrossTrials(e)
	}
	return e
}

func automatic(o plan.Observer) *estimator {
	if o.Adapts && o.Taps == plan.TapsState && o.MostDelay <= 2*o.LeastDelay {
		if e := innovation(o); !o.Late || e.layout(o).Variables() <= maxLateVariables {
			return e
		}
	}
	switch {
	case o.Recorded:
		return whitened(o)
	case papersModel(o):
		return checkedGranger(o)
	}
	return forPsi(o)
}

// forPsi returns the estimator for a learning network of which only ψ tells anything.
func forPsi(o plan.Observer) *estimator {
	if !o.Complete && latentApplies(o) {
		return latentNetwork(o)
	}
	return regression(o)
}

const (
	// maxVariables bounds a window, and with it the moments (32 MiB a copy) and the time of a solve.
	maxVariables     = 2048
	maxLateVariables = maxVariables / 2
	maxLags          = 1000
)

// Check reports why an observer cannot work, blaming a key of its section.
func Check(o plan.Observer) error {
	switch {
	case !slices.Contains(Names(), o.Estimator):
		return section.Within("estimator", section.Unknown("estimator", o.Estimator, Names()))
	case len(o.Names) < 2:
		return section.Errorf("agents", "a link needs two taps, and there are %d", len(o.Names))
	case len(o.Dims) != len(o.Names) || slices.Min(o.Dims) < 1 || o.Trials < 1:
		return section.Errorf("agents", "each tap needs a size, and at least one trial")
	case !(o.Level > 0 && o.Level < 1):
		return section.Errorf("level", "the chance of any false link must lie between 0 and 1, not %g", o.Level)
	case o.Window < 0:
		return section.Errorf("window", "the window cannot be %d rounds", o.Window)
	case o.Lags < 0 || o.Lags > maxLags:
		return section.Errorf("lags", "links can be sought from 1 to %d samples late, not %d", maxLags, o.Lags)
	case o.LeastDelay < 0 || o.MostDelay < o.LeastDelay:
		return section.Errorf("estimator", "links cannot be from %d to %d rounds late", o.LeastDelay, o.MostDelay)
	}
	chosen := choose(o)
	switch {
	case o.Lags > 0 && !chosen.recorded:
		return section.Errorf("lags", "only whitened takes lags, and the estimator is %s", chosen.name)
	case chosen.state && o.Taps != plan.TapsState:
		return section.Errorf("estimator", "%s needs each agent's w as well as its ψ; use `taps: state`, or the estimator auto", chosen.name)
	case chosen.state && !o.Adapts && !o.Autoregressive:
		return section.Errorf("estimator", "%s needs agents that adapt and then combine; use the estimator auto", chosen.name)
	case (chosen.recorded || chosen.name == latentName) && !scalar(o):
		return section.Errorf("estimator", "%s takes no blocks of weights; use the estimator auto", chosen.name)
	case chosen.name == latentName && len(o.Names) > latent.MaxTaps:
		return section.Errorf("agents", "%d taps are too many for latent, whose time grows with their sixth power; use at most %d", len(o.Names), latent.MaxTaps)
	}
	if l := chosen.layout(o); l.Variables() > maxVariables {
		fit := maxVariables * len(o.Names) / l.Variables()
		return section.Errorf("agents", "%d taps are too many for %s, whose memory grows with their square; use at most %d",
			len(o.Names), chosen.name, fit)
	}
	return nil
}
