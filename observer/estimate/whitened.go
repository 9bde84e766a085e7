package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/moments"
)

// whitened is for recorded series, of which nothing is known. It takes out each
// one's trend, and as much of the past as the samples allow, and then looks for
// two kinds of coupling: from one series' surprise to a later one of another,
// and between surprises within one sample.
var whitened = &estimator{name: "whitened", lags: 7, trend: true, ordered: true, biased: true, decide: byCoupling,
	fit: func(v *view) fitted { return v.autoregression().atLag(1).pair },
}

// autoregression is a joint fit of several lags to series that are each first
// filtered by their own past. Its table holds the lags from the oldest to 0.
type autoregression struct {
	solved
	order int
	sweep []bool
}

// jointLags shares the window's lags between the joint fit, which is exact, and
// each series' own filter, which takes far fewer samples.
func (v *view) jointLags() int {
	const samplesPerRegressor = 15
	for _, order := range []int{v.Lags, 3} {
		if v.cov.Freedom >= samplesPerRegressor*order*len(v.channels) {
			return order
		}
	}
	return 1
}

func (v *view) autoregression() *autoregression {
	if v.joint != nil {
		return v.joint
	}
	n, order := len(v.channels), v.jointLags()
	filters := make([][]float64, n)
	for i := range filters {
		filters[i], _ = ownFilter(v, i, v.Lags-order)
	}
	table := moments.NewTableau((order+1)*n, func(a, b int) (sum float64) {
		for u, f := range filters[a%n] {
			for w, g := range filters[b%n] {
				sum += f * g * v.cov.At((order-a/n+u)*v.Channels+v.channels[a%n], (order-b/n+w)*v.Channels+v.channels[b%n])
			}
		}
		return sum
	})
	v.joint = &autoregression{order: order}
	for x := range order * n {
		v.joint.sweep = append(v.joint.sweep, table.Sweep(x))
	}
	v.joint.solved = solved{view: v, table: table, responses: order * n, freedom: v.cov.Freedom - order*n - (v.Lags - order)}
	return v.joint
}

func (a *autoregression) atLag(lag int) *solved {
	r, n := a.solved, len(a.channels)
	r.regressors = (a.order - lag) * n
	r.swept = a.sweep[r.regressors:][:n]
	return &r
}

// testedLags leaves out the oldest of several, whose test fails on series that wander.
func (a *autoregression) testedLags() int { return max(1, a.order-1) }

// strongestLag gives each pair the coefficient of the lag that stands out most.
var strongestLag = &estimator{fit: func(v *view) fitted {
	a := v.autoregression()
	return func(from, to int) (best Pair) {
		for lag := 1; lag <= a.testedLags(); lag++ {
			p := a.atLag(lag).pair(from, to)
			// The first lag is the likeliest by far, so it keeps half the level for itself.
			if tested := a.testedLags(); lag > 1 {
				p.Z = oneOf(p.Z, 2*float64(tested-1))
			} else if tested > 1 {
				p.Z = oneOf(p.Z, 2)
			}
			if p.Lag = lag; lag == 1 || p.Z > best.Z {
				best = p
			}
		}
		return best
	}
}}

// sameSample gives each pair the partial correlation of what the past left unexplained.
var sameSample = &estimator{fit: func(v *view) fitted {
	a, n := v.autoregression(), len(v.channels)
	t := moments.NewTableau(n, a.noise)
	t.SweepFirst(n)
	freedom := a.freedom - n + 1
	return fitted(func(from, to int) Pair {
		r := partial(t, v.first[to], v.first[from])
		stdError := math.Sqrt((1 - r*r) / float64(freedom))
		return v.pair(from, to, []float64{r}, []float64{stdError}, r*r/(stdError*stdError), freedom)
	}).withinSample()
}}

// coupling is the evidence for one kind of coupling, and what was made of it.
type coupling struct {
	Estimate
	name string
	// murky says that the unlinked pairs are more than noise, and diffuse that no class stands out from them.
	murky, diffuse bool
}

func byCoupling(e *Estimate, q *inquiry) {
	lagged, within := coupling{Estimate: q.fit(strongestLag), name: "lagged"}, coupling{Estimate: q.fit(sameSample), name: "same-sample"}
	lagged.judge(q, either)
	within.judge(q, math.Max)
	within.yieldTo(&lagged)
	lagged.yieldTo(&within)
	for i := range e.Pairs {
		a, b := lagged.Pairs[i], within.Pairs[i]
		switch {
		case a.Linked != b.Linked:
			if b.Linked {
				a = b
			}
		case lagged.diffuse != within.diffuse:
			if lagged.diffuse {
				a = b
			}
		case b.Score > a.Score:
			a = b
		}
		e.Pairs[i] = a
	}

	// The verdict is that of the kind with more links, unless the other has some in doubt.
	main, other := lagged, within
	if len(within.links()) > len(lagged.links()) || len(lagged.links()) == 0 && within.diffuse && !lagged.diffuse {
		main, other = within, lagged
	}
	if other.Verdict == Inconclusive && other.newLinks(&main.Estimate) {
		main, other = other, main
	}
	e.Verdict, e.Reason, e.SamplesNeeded, e.Resolution = main.Verdict, main.Reason, main.SamplesNeeded, main.Resolution
	if len(main.links()) > 0 && other.diffuse {
		e.Reason += fmt.Sprintf("; %s coupling ties most pairs alike, as a hidden common cause would, and makes no link", other.name)
	}
}

func (c *coupling) links() []Pair {
	return slices.DeleteFunc(slices.Clone(c.Pairs), func(p Pair) bool { return !p.Linked })
}

// yieldTo drops murky links that are faint beside those of the other kind. Links
// of one kind, passing through hidden series, leave such traces in the other.
func (c *coupling) yieldTo(other *coupling) {
	if c.murky {
		faint := median(other.links(), func(p Pair) float64 { return p.Score }) / 2
		link(&c.Estimate, func(p Pair) bool { return p.Linked && p.Score > faint })
	}
}

func (c *coupling) newLinks(beside *Estimate) bool {
	for i, p := range c.Pairs {
		if p.Linked && !beside.Pairs[i].Linked {
			return true
		}
	}
	return false
}

// judge links by test as long as the other pairs look like noise. If they do not,
// hidden series are at work, and a link must also belong to an upper class.
func (c *coupling) judge(q *inquiry, join func(a, b float64) float64) {
	half := *q
	half.Level /= 2
	e := &c.Estimate
	bar := test(e, &half, join)
	pairs := known(e, q.Directed)
	if len(pairs) == 0 {
		return
	}
	judgePower(e, q, bar)
	scores := make([]float64, len(pairs))
	for i, p := range pairs {
		scores[i] = p.Score
	}
	quiet := slices.DeleteFunc(slices.Clone(scores), func(z float64) bool { return z > bar })
	switch {
	case len(quiet) == len(scores):
	case len(quiet) == 0 && len(scores) < minClassified:
		e.doubt("every pair is coupled, which a hidden common cause would explain as well as links")
	case len(scores) < minClassified, len(quiet) > 0 && !leansUp(quiet):
		if e.Verdict == Conclusive {
			e.Reason = "unless an unrecorded series drives two of these, " + e.Reason
		}
	default:
		c.judgeClasses(twoMeans(scores), bar, pairs[0].Samples)
	}
}

// leansUp reports whether deviates are larger, on the whole, than noise would make them.
func leansUp(deviates []float64) bool {
	n := float64(len(deviates))
	return squares(deviates)/n > 1.1+3.5*math.Sqrt(2/n) || excessSuspects(deviates) > 0
}

func (c *coupling) judgeClasses(s split, bar float64, samples int) {
	e := &c.Estimate
	c.murky, e.Resolution = true, 0
	const noise = 1 // of a deviate
	switch {
	case s.threshold() < bar && s.lower.mean < critical(0.05):
		// The test is the stricter rule, and the lower class is near enough to noise.
		if e.Verdict == Conclusive {
			e.doubt("too few samples: more pairs seem coupled than the test can confirm")
		}
	case !s.twofold(noise) || !s.dips():
		c.diffuse, e.SamplesNeeded = true, 0
		unlink(e)
		e.doubt(c.name + " coupling ties most pairs, with no gap between strong and weak: all are linked, " +
			"or they share a hidden cause, or there are too few samples to part them")
	default:
		e.SamplesNeeded = 0
		link(e, func(p Pair) bool { return p.Linked && p.Score > s.threshold() })
		if judgeOverlap(e, s, noise, samples) {
			e.conclude(c.name + " coupling falls into a strong class, taken for links, and a weak one, with a clear gap")
		}
	}
}
