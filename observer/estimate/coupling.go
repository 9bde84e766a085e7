package estimate

import (
	"fmt"
	"math"
	"slices"
)

// coupling is the evidence of a test that hidden series can bias, and what was made of it.
type coupling struct {
	Estimate
	name    string
	bar     float64
	samples int
	scores  []float64 // of each pair once
	quiet   []float64 // those below the bar
	// murky says that unlinked pairs may pass the bar, so that a link must also
	// be in an upper class, and diffuse that there is no such class.
	murky, diffuse bool
}

func newCoupling(name string, e Estimate, q *inquiry, share float64, join func(a, b Pair) float64) *coupling {
	part := *q
	part.Level *= share
	c := &coupling{Estimate: e, name: name}
	c.bar = test(&c.Estimate, &part, join)
	for _, p := range known(&c.Estimate, q.Directed) {
		c.scores, c.samples = append(c.scores, p.Score), p.Samples
		if !p.Linked {
			c.quiet = append(c.quiet, p.Score)
		}
	}
	if len(c.scores) > 0 {
		judgePower(&c.Estimate, q, c.bar)
	}
	return c
}

// byTestOrClasses trusts the test only if no agent is hidden.
func byTestOrClasses(e *Estimate, q *inquiry) {
	c := newCoupling("lagged", *e, q, 1, alike)
	switch {
	case q.Complete || c.passes() == 0:
	case len(c.scores) < minClassified:
		c.doubt("a hidden agent can make two taps look linked, and there are too few pairs to tell by size: tap more agents")
	default:
		c.judgeClasses()
		// The bias differs from pair to pair with long tails, so only empty space shows a gap.
		if s := twoMeans(c.scores); c.Verdict == Conclusive && s.emptySpace() < s.gap()/3 {
			c.doubt("the classes of strong and weak pairs nearly touch: " + ranking)
		}
	}
	*e = c.Estimate
}

// byCoupling trusts the tests of both kinds of coupling until the pairs show
// traces of hidden series: scores that run on from noise past the bar, without a
// break. A hidden cause that leaves lagged traces leaves some within the sample too.
func byCoupling(e *Estimate, q *inquiry) {
	lagged := newCoupling("lagged", q.fit(strongestLag), q, 0.5, apart)
	within := newCoupling("same-sample", q.fit(sameSample), q, 0.5, larger)
	hidden := !q.Recorded && !q.Complete
	lagged.judge(hidden || within.stirs() && (lagged.leans() || lagged.crowdsBar()))
	within.judge(hidden || within.leans() || lagged.stirs() && within.crowdsBar())
	within.yieldTo(lagged)
	lagged.yieldTo(within)
	for i := range e.Pairs {
		if e.Pairs[i] = lagged.Pairs[i]; within.outweighs(lagged, i) {
			e.Pairs[i] = within.Pairs[i]
		}
	}

	// The verdict is that of the kind with more links, unless the other has some in doubt.
	main, other := lagged, within
	if len(within.links()) > len(lagged.links()) || len(lagged.links()) == 0 && within.stirs() && !lagged.stirs() {
		main, other = within, lagged
	}
	if other.Verdict == Inconclusive && other.addsTo(main) {
		main, other = other, main
	}
	e.Verdict, e.Reason, e.SamplesNeeded, e.Resolution = main.Verdict, main.Reason, main.SamplesNeeded, main.Resolution
	if len(main.links()) > 0 && other.diffuse {
		e.Reason += fmt.Sprintf("; %s coupling ties most pairs alike, as a hidden common cause would, and makes no link", other.name)
	}
}

func (c *coupling) passes() int { return len(c.scores) - len(c.quiet) }

// stirs reports whether there is more than noise.
func (c *coupling) stirs() bool { return c.passes() > 0 || c.leans() }

// leans reports whether the pairs below the bar, if any are left, score higher than noise would.
func (c *coupling) leans() bool {
	n := float64(len(c.quiet))
	return n == 0 || squares(c.quiet)/n > 1.1+3.5*math.Sqrt(2/n) || excessSuspects(c.quiet) > 0
}

// crowdsBar reports whether several pairs barely pass while the upper class is far above.
func (c *coupling) crowdsBar() bool {
	barely := slices.DeleteFunc(slices.Clone(c.scores), func(z float64) bool { return z <= c.bar || z > 2*c.bar })
	return len(barely) >= 2 && twoMeans(c.scores).threshold() > 2*c.bar
}

func (c *coupling) judge(traces bool) {
	switch {
	case c.passes() == 0:
	case traces && len(c.scores) >= minClassified:
		c.judgeClasses()
	case traces && len(c.quiet) == 0:
		c.doubt("every pair is coupled, which a hidden common cause would explain as well as links")
	case c.Verdict == Conclusive:
		c.Reason = "unless an unrecorded series drives two of these, " + c.Reason
	}
}

func (c *coupling) judgeClasses() {
	const noise = 1 // of a deviate
	s := twoMeans(c.scores)
	c.murky = true
	if s.threshold() < c.bar && s.lower.mean < critical(0.05) {
		// The test is the stricter rule, and the lower class is near enough to noise.
		if c.Verdict == Conclusive {
			c.doubt("too few samples: more pairs seem coupled than the test can confirm")
		}
		return
	}
	c.SamplesNeeded, c.Resolution = 0, 0
	if c.diffuse = !s.twofold(noise) || !s.dips(); c.diffuse {
		unlink(&c.Estimate)
		c.doubt(c.name + " coupling ties many pairs, and the classes of strong and weak overlap: all are linked, " +
			"or hidden ones tie them, or there are too few samples to part them; the scores are only a ranking")
		return
	}
	link(&c.Estimate, func(p Pair) bool { return p.Linked && p.Score > s.threshold() })
	if judgeOverlap(&c.Estimate, s, noise, c.samples) {
		c.conclude(c.name + " coupling falls into a strong class, taken for links, and a weak one, with a clear gap")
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

// outweighs reports whether c says more of a pair than the other kind does.
func (c *coupling) outweighs(other *coupling, pair int) bool {
	switch mine, theirs := c.Pairs[pair], other.Pairs[pair]; {
	case mine.Linked != theirs.Linked:
		return mine.Linked
	case c.diffuse != other.diffuse:
		return other.diffuse
	default:
		return mine.Score > theirs.Score
	}
}

// addsTo reports whether c links a pair that the other kind does not.
func (c *coupling) addsTo(other *coupling) bool {
	for i, p := range c.Pairs {
		if p.Linked && !other.Pairs[i].Linked {
			return true
		}
	}
	return false
}
