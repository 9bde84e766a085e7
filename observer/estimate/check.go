package estimate

import (
	"slices"

	"github.com/psimesh/psimesh/observer/internal/latent"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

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
