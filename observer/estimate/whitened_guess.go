package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/linalg"
)

// dropIndirect keeps out of the best guess the couplings that strong ones at the first
// lag would leave as traces: those at the second lag that a chain of two spans, and
// those that a path of much stronger ones does. The first of the kinds is the first lag.
func dropIndirect(q *fitInput, kinds []*coupling) {
	taps := len(q.Names)
	children := make([][]int, taps)
	// widest holds, for two series, the weakest deviate on the best path between them.
	widest := linalg.Zeros(taps, taps)
	var strong []float64
	for _, p := range kinds[0].tested {
		if p.Z > q.criticalZ() {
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
		onlyWithin := c.lag == 0 && c.count() > 0 && kinds[0].count() == 0
		for i, odds := range linkOdds(deviates) {
			passes := c.passes[i] || onlyWithin && odds > math.Log(likely)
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
