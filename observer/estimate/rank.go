package estimate

import "math"

// rankUnlinked reorders the pairs that failed a test by their odds of being a weak
// link all the same. A weight within the noise says little, but in many networks
// linked agents share neighbours. How far that holds here is learnt from the links
// that were found, so where it does not, the order stays that of the deviates.
// No decision or p-value changes.
func rankUnlinked(e *Estimate, taps int) {
	const (
		bins = 8
		// A weak link's deviate is taken to have the variance 10, which gives it the
		// log Bayes factor 0.45·z², but for a constant.
		evidence = 0.45
	)
	neighbours := make([][]int, taps)
	lowest, links := math.Inf(1), 0.0
	for _, p := range e.Pairs {
		if p.Linked {
			neighbours[p.To] = append(neighbours[p.To], p.From)
			lowest = min(lowest, p.Score)
			links++
		}
	}
	if links == 0 {
		return
	}
	var linked, all [bins]float64
	binOf := make([]int, len(e.Pairs))
	for i, p := range e.Pairs {
		binOf[i] = min(bins-1, int(math.Ceil(bins*overlap(e, neighbours, p))))
		all[binOf[i]]++
		if p.Linked {
			linked[binOf[i]]++
		}
	}
	// Each bin is shrunk towards the density of links, by the weight of a few pairs.
	const few = 4
	density := links / float64(len(e.Pairs))
	for i, p := range e.Pairs {
		if !p.Linked && p.Samples > 0 {
			chance := (linked[binOf[i]] + few*density) / (all[binOf[i]] + few)
			odds := chance / (1 - chance) * math.Exp(evidence*p.Score*p.Score)
			// Any rising map will do that stays below the links.
			spread := math.Log1p(odds)
			e.Pairs[i].Score = min(lowest, maxUnlinkedScore) * spread / (1 + spread)
		}
	}
}

const maxUnlinkedScore = 4

// overlap returns the share of a pair's other neighbours that both have.
func overlap(e *Estimate, neighbours [][]int, p Pair) float64 {
	both, sizes := 0, len(neighbours[p.From])+len(neighbours[p.To])
	for _, other := range neighbours[p.From] {
		if other != p.To && e.Pairs[PairIndex(len(neighbours), other, p.To)].Linked {
			both++
		}
	}
	if p.Linked {
		sizes -= 2
	}
	return float64(both) / float64(max(1, sizes-both))
}
