package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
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
