// Package estimate recovers the links among some agents from their series
// alone, and says how sure it is. Feed a [Tomograph] round by round, and ask
// for its [Result] at any time.
package estimate

import "math"

// The verdicts. Conclusive says that the estimator's assumptions were checked on
// these samples and held, and that any false link has a chance below the level.
const (
	Conclusive   = "conclusive"
	Inconclusive = "inconclusive"
)

// Result is all that the observer has learnt. It holds no NaN or infinity.
type Result struct {
	Names    []string // of the taps; From, To and Tap index it
	Dims     []int
	Directed bool
	Samples  int
	// Rounds counts those that were used. Skipped counts those that were lost to
	// gaps, or to taps that came and went too often.
	Rounds, Skipped int

	Estimate
	// Granger is the paper's estimate from the same samples: equation (4), with
	// 2-means on the ordered pairs, whether or not two classes are there.
	Granger Estimate

	// History holds earlier results, each from twice the samples of the last.
	History []Snapshot
	// Changes are in the order of their rounds. Window is the step by which
	// they are dated, or 0 if there are too many taps to watch for them.
	Changes []Change
	Window  int
}

// Estimate is one estimator's answer.
type Estimate struct {
	Estimator string
	Verdict   string
	Reason    string
	// SamplesNeeded estimates how many would settle the matter, or is 0.
	SamplesNeeded int
	// Pairs lists the ordered pairs of different taps, by From and then To.
	Pairs []Pair
	// Classes is set where links were told apart by the size of their weights.
	Classes *Classes
	// Resolution is the largest weight that any unlinked pair may have, or 0 if there is no such pair.
	Resolution float64
}

// Pair is what is known of the weight that To gives From.
type Pair struct {
	From, To int
	// Samples is 0 where nothing is known, as of a tap that was always silent.
	Samples int
	// For a block, Weight is its BlockWeight and StdError that of a typical entry.
	Weight, StdError float64
	// Block holds a full block by rows, and BlockErrors its entries' standard
	// errors. Both are nil for a multiple of I.
	Block, BlockErrors []float64
	// PValue is the chance of so large a weight if the true one were zero, and Z
	// the normal deviate of that chance.
	PValue, Z float64
	// Score ranks the pairs: the higher, the likelier a link. Unless links are
	// directed, both orders of a pair agree on Score and Linked; granger alone
	// takes each order by itself, as the paper does.
	Score  float64
	Linked bool
	// SameSample says that the weight is a partial correlation within one
	// sample, which has no direction.
	SameSample bool
	// Lag is the delay, in rounds, of an estimator that tries several. Otherwise it is 0.
	Lag int
}

// Classes are the two that 2-means finds among the weights.
type Classes struct{ Lower, Threshold, Upper float64 }

// Snapshot is an earlier result, in the order of Pairs.
type Snapshot struct {
	Samples, Round int
	// Estimator may differ from the result's, as latent is fitted only at the end.
	Estimator       string
	Verdict         string
	Chosen, Granger Outline
}

// Outline is the little that is kept of an earlier estimate.
type Outline struct {
	Weights, Scores []float32
	Linked          []bool
}

// The kinds of change.
const (
	Appeared = "appeared"
	Vanished = "vanished"
	Silent   = "silent" // a tap stopped sending, or sent values that are no numbers
	Returned = "returned"
)

// Change is something that happened to a link or, if From equals To, to a tap.
type Change struct {
	Kind     string
	From, To int
	// Round is the best guess of the first round under the new state.
	Round int
	// Before and After are the link's weights.
	Before, After float64
}

// Outline returns the weights, scores and decisions.
func (e *Estimate) Outline() Outline {
	var o Outline
	for _, p := range e.Pairs {
		o.Weights = append(o.Weights, float32(p.Weight))
		o.Scores = append(o.Scores, float32(p.Score))
		o.Linked = append(o.Linked, p.Linked)
	}
	return o
}

// Distinct returns the pairs as links are counted: every ordered pair if links are
// directed, and otherwise those with From below To, standing for both orders.
// Where the two orders disagree, their mean weight decides.
func (r *Result) Distinct(e *Estimate) []Pair {
	if r.Directed {
		return e.Pairs
	}
	var pairs []Pair
	for _, p := range e.Pairs {
		if p.From > p.To {
			continue
		}
		back := e.Pairs[PairIndex(len(r.Names), p.To, p.From)]
		p.Weight = (p.Weight + back.Weight) / 2
		p.Score = (p.Score + back.Score) / 2
		if p.Linked != back.Linked {
			p.Linked = e.Classes != nil && p.Weight > e.Classes.Threshold
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// BlockWeight sums up a block in one number: its only entry, or else its Frobenius
// norm over the root of its shorter side, so that a·I has the weight |a|.
func BlockWeight(block []float64, rows int) float64 {
	if len(block) == 1 {
		return block[0]
	}
	return math.Sqrt(squares(block) / float64(min(rows, len(block)/rows)))
}

func squares(values []float64) (sum float64) {
	for _, x := range values {
		sum += x * x
	}
	return sum
}

// PairIndex returns the place in Pairs of the pair from → to, among so many taps.
func PairIndex(taps, from, to int) int {
	if to > from {
		to--
	}
	return from*(taps-1) + to
}

func (e *Estimate) markInconclusive(reason string) {
	e.Verdict = Inconclusive
	e.Reason = reason
}
