package estimate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/linalg"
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

// coupling is the evidence at one lag, where lag 0 is within the sample.
type coupling struct {
	test
	lag int
	// raw holds each ordered pair's own deviate. Those in tested pay for the search among the lags.
	raw []float64
	// passes marks the pairs that pass the test, before any allowance.
	passes []bool
}

func newCoupling(q *fitInput, lag int) *coupling {
	e := q.evidence
	c := &coupling{lag: lag, test: test{tested: make([]Pair, e.Series*(e.Series-1)), join: apart}}
	// The first lag is the likeliest by far, so it keeps half the level for itself.
	price := 2.0
	switch {
	case lag == 0:
		price, c.join = 4, larger
	case lag > 1:
		price = 4 * float64(max(1, e.Horizon-1))
	}
	c.raw = make([]float64, len(c.tested))
	eachPair(e.Series, func(i, from, to int) {
		p := &c.tested[i]
		*p = Pair{From: from, To: to, PValue: 1, Lag: lag, SameSample: lag == 0}
		if lag >= len(e.Lags) || e.Lags[lag] == nil || e.Lags[lag][to*e.Series+from].Precision == 0 {
			return
		}
		sum, pair := e.Lags[lag][to*e.Series+from], e.Pairs[to*e.Series+from]
		p.Samples = pair.Rows
		p.Weight = sum.Weight / sum.Precision
		p.StdError = 1 / math.Sqrt(sum.Precision)
		c.raw[i] = deviate(p.Weight*sum.Weight, 1, pair.Freedom)
		p.Z = oneOf(c.raw[i], price)
		p.PValue = tail(p.Z)
		c.allow(i, sum.Slack/sum.Precision+overshoot(p.Weight, sum.Shared/sum.Precision))
	})
	// The price is paid once for both orders.
	single := c.test
	single.tested = slices.Clone(c.tested)
	for i, z := range c.raw {
		single.tested[i].Z = z
	}
	c.passes = convert(single.deviates(q, nil), func(z float64) bool { return oneOf(z, price) > q.bar() })
	return c
}

func (c *coupling) count() (passes int) {
	for _, passed := range c.passes {
		if passed {
			passes++
		}
	}
	return passes
}

// leans reports whether the pairs that do not pass score higher than noise would.
func (c *coupling) leans() bool {
	var quiet []float64
	for i, p := range c.tested {
		if p.Samples > 0 && !c.passes[i] && (c.lag > 0 || p.From < p.To) {
			quiet = append(quiet, c.raw[i])
		}
	}
	n := float64(len(quiet))
	return n > 0 && (squares(quiet)/n > 1.1+3.5*math.Sqrt(2/n) || excessSuspects(quiet, 1) > 0)
}

// allowForTraces doubts each weight by what its pair shows, beyond one standard error, in the strongest
// of the other couplings. An unrecorded series leaves a trace there too, which may just fail its own test.
func (c *coupling) allowForTraces(others []*coupling) {
	for i, p := range c.tested {
		trace := 1.0
		for _, other := range others {
			trace = max(trace, other.raw[i])
		}
		c.allow(i, (trace-1)*p.StdError)
	}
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

	// Coupling within the sample that runs on from noise past the bar is the trace of other things, and makes no link.
	diffuse := within.leans() && (e.Shared || first.count() >= max(1, within.count()))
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
		dropEchoes(q, kinds)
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
	f.require(!within.leans() && !slices.ContainsFunc(later, (*coupling).leans),
		"many pairs are weakly coupled, as unrecorded series, measurement noise or slow sampling would make them: "+ranking)
}

// dropEchoes keeps out of the best guess the couplings that strong ones at the first
// lag would leave as traces: those at the second lag that a chain of two spans, and
// those that a path of much stronger ones does. The first of the kinds is the first lag.
func dropEchoes(q *fitInput, kinds []*coupling) {
	taps := len(q.Names)
	children := make([][]int, taps)
	// widest holds, for two series, the weakest deviate on the best path between them.
	widest := linalg.Zeros(taps, taps)
	var strong []float64
	for _, p := range kinds[0].tested {
		if p.Z > q.bar() {
			strong = append(strong, p.Z)
			children[p.From] = append(children[p.From], p.To)
			widest[p.From][p.To] = max(widest[p.From][p.To], p.Z)
			widest[p.To][p.From] = widest[p.From][p.To]
		}
	}
	for via := range taps {
		for _, row := range widest {
			for to, onward := range widest[via] {
				row[to] = max(row[to], min(row[via], onward))
			}
		}
	}
	for _, c := range kinds {
		floor := critical(suspectChance)
		if c.lag == 0 && q.evidence.Shared {
			// Where there is one shared factor, there are likely to be fainter ones.
			floor = max(floor, median(strong)/2)
		}
		counts := func(p Pair) bool {
			spanned := c.lag == 2 && slices.ContainsFunc(children[p.From], func(m int) bool { return slices.Contains(children[m], p.To) })
			return p.Z > max(widest[p.From][p.To]/2, floor) && !spanned
		}
		for i, p := range c.tested {
			c.passes[i] = c.passes[i] && (counts(p) || !q.Directed && counts(c.tested[PairIndex(taps, p.To, p.From)]))
		}
	}
}

// rankAndReport gives each pair the kind of coupling that stands out most, and a score from the odds of them all.
func (f *testedEstimate) rankAndReport(q *fitInput, kinds []*coupling) {
	// Where only coupling within the sample passes the test, other pairs with these odds of it join the guess.
	const likely = 20
	e := q.evidence
	f.guess = make([]bool, len(f.Pairs))
	logOdds := slices.Repeat([]float64{math.Inf(-1)}, len(f.Pairs))
	for _, c := range kinds {
		deviates, prior := slices.Clone(c.raw), 0.0
		for i, p := range c.tested {
			switch pair := e.Pairs[p.To*e.Series+p.From]; {
			case p.Samples == 0:
			case c.lag == 0:
				deviates[i] = pair.Within / math.Sqrt(float64(pair.Rows))
			case c.lag == 1:
				deviates[i] = pair.Lagged / math.Sqrt(float64(pair.Rows))
			default:
				prior = -math.Log(float64(e.Horizon))
			}
		}
		leaning := c.lag == 0 && c.count() > 0 && kinds[0].count() == 0
		for i, odds := range linkOdds(deviates) {
			passes := c.passes[i] || leaning && odds > math.Log(likely)
			logOdds[i] = logSum(logOdds[i], odds+prior)
			if passes && (!f.guess[i] || c.tested[i].Z > f.Pairs[i].Z) {
				f.Pairs[i] = c.tested[i]
			}
			f.guess[i] = f.guess[i] || passes
		}
	}
	for i, p := range f.Pairs {
		odds := logOdds[i]
		if !q.Directed {
			odds = logSum(odds, logOdds[PairIndex(e.Series, p.To, p.From)])
		}
		// This rises with the odds, and is near the deviate once they are high.
		f.Pairs[i].Score = math.Sqrt(2 * logSum(0, odds))
	}
}

// linkOdds returns the log odds of a link for each deviate. A tenth of the pairs
// are taken for links, whose spread is fitted, so that a kind of coupling which
// shows nothing counts for little in the ranking.
func linkOdds(deviates []float64) (logOdds []float64) {
	const share, medianOfNormal = 0.1, 0.6745
	scale := max(1, median(convert(deviates, math.Abs))/medianOfNormal)
	best := math.Inf(-1)
	for variance := 1.5; variance < 1e4; variance *= 1.5 {
		likelihood := 0.0
		odds := convert(deviates, func(z float64) float64 {
			odds := math.Log(share/(1-share)) - math.Log(variance)/2 + z*z/(2*scale*scale)*(1-1/variance)
			likelihood += logSum(0, odds)
			return odds
		})
		if likelihood > best {
			best, logOdds = likelihood, odds
		}
	}
	return logOdds
}

// guessSymmetric sorts the pairs into two classes, if their weights at the first lag
// are the same in both directions. Then most may be linked, which no test can show.
func (f *testedEstimate) guessSymmetric(q *fitInput, first *coupling) {
	taps := len(q.Names)
	pairs := slices.Clone(first.tested)
	var differences []float64
	for i, p := range first.tested {
		back := first.tested[PairIndex(taps, p.To, p.From)]
		if p.Samples == 0 || back.Samples == 0 {
			return
		}
		pairs[i].Weight = (p.Weight/p.StdError + back.Weight/back.StdError) / math.Sqrt2
		differences = append(differences, (p.Weight/p.StdError-back.Weight/back.StdError)/math.Sqrt2)
	}
	// What was taken off all the weights from one series is no asymmetry of the links.
	means := make([]float64, taps)
	for i, p := range pairs {
		means[p.From] += differences[i] / float64(taps)
	}
	for i, p := range pairs {
		differences[i] -= means[p.From] - means[p.To]
	}
	sums := newClass(convert(pairs, func(p Pair) float64 { return p.Weight }))
	if sums.spread < math.Sqrt2*newClass(differences).spread {
		return
	}
	classes := fitMixture(pairs, taps, q.evidence.Loadings)
	if classes == nil || !q.evidence.Shared && math.Abs(classes.Lower) > math.Abs(classes.Upper) {
		return
	}
	f.guess = classes.linked
	for i, p := range first.tested {
		f.Pairs[i] = p
		f.Pairs[i].Score = classes.adjusted[i] - classes.Lower
	}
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
