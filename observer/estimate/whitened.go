package estimate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/observer/internal/recorded"
	"github.com/psimesh/psimesh/proto/plan"
)

const whitenedName = "whitened"

// whitened is for recorded series, of which nothing is known. It takes out what
// depends on time alone, and looks for three kinds of coupling: at the first lag,
// at a later one, and within one sample. Only the first can be vouched for. A
// hidden cause of two series explains the third just as well as a link does, and
// a hidden series between them the second.
func whitened(plan.Observer) *estimator {
	return &estimator{name: whitenedName, lags: 7, recorded: true, ordered: true, biased: true, fit: firstLag, examine: examineRecorded}
}

// firstLag is what the search for changes follows, from as many lags as the samples allow.
func firstLag(v *view) fitted {
	const samplesPerRegressor = 15
	return autoregress(v, min(v.Lags, v.cov.Freedom/(samplesPerRegressor*len(v.channels)))).pair
}

func examineRecorded(q *fitInput) *testedEstimate {
	e := q.evidence
	within, first := newCoupling(q, 0), newCoupling(q, 1)
	var later []*coupling
	for lag := 2; lag < len(e.Lags); lag++ {
		if e.Lags[lag] != nil {
			later = append(later, newCoupling(q, lag))
		}
	}
	first.allowForTraces(append([]*coupling{within}, later...))
	f := &testedEstimate{Estimate: Estimate{Estimator: whitenedName, Pairs: slices.Clone(first.tested)}, test: first.test, ranked: true}
	f.scope = describeScope(e)

	// Coupling within the sample that runs on from noise past the critical value is the trace of other things, and makes no link.
	diffuse := within.exceedsNoise() && (e.Shared || first.count() >= max(1, within.count()))
	f.require(!e.Stimulus, "the runs move alike, and a stimulus that they share would explain that as well as a link: "+ranking+
		"; subtract the mean over the runs at each time to rule it out")
	f.checkForTraces(within, first, later, diffuse)
	f.require(!e.Crowded, "there are too few rows for the lags that these series need: "+ranking)
	kinds := append([]*coupling{first}, later...)
	if !diffuse {
		kinds = append(kinds, within)
	}
	if f.broken != "" {
		f.guessOnly = true
		dropIndirect(q, kinds)
	}
	f.rankAndReport(q, kinds)
	if e.Shared || diffuse || within.count() == 0 {
		f.guessSymmetric(q, first)
	}
	return f
}

// checkForTraces requires that nothing shows but coupling at the first lag.
func (f *testedEstimate) checkForTraces(within, first *coupling, later []*coupling, diffuse bool) {
	f.require(diffuse || within.count() == 0,
		"some series are coupled within a sample, which an unrecorded cause of both would explain as well as a link: "+ranking)
	for _, c := range later {
		for i, passed := range c.passes {
			if passed && !first.passes[i] {
				f.require(false, fmt.Sprintf(
					"some series are coupled %d samples apart, which an unrecorded series between them would explain as well as a link: %s", c.lag, ranking))
			}
		}
	}
	f.require(!within.exceedsNoise() && !slices.ContainsFunc(later, (*coupling).exceedsNoise),
		"many pairs are weakly coupled, as unrecorded series, measurement noise or slow sampling would make them: "+ranking)
}

// describeScope names the lags that were tried, and what was removed.
func describeScope(e *recorded.Evidence) string {
	if e.Rows == 0 {
		return ""
	}
	var removed []string
	if e.Seasons > 0 {
		removed = append(removed, format.Count(e.Seasons, "seasonal cycle"))
	}
	if e.Shifts > 0 {
		removed = append(removed, format.Count(e.Shifts, "level shift"))
	}
	if e.Shared {
		removed = append(removed, "noise that most series share")
	}
	scope := fmt.Sprintf("; lags up to %d were tried, and --lags sets others", e.Horizon)
	if removed != nil {
		scope += "; removed: " + strings.Join(removed, ", ")
	}
	return scope
}
