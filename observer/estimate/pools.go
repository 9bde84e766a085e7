package estimate

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// pool holds the windows in which exactly the same taps were heard. To the
// others, a silent tap is one more hidden agent, so no value is ever made up for it.
type pool struct {
	Present []bool
	Sums    *moments.Sums
}

const (
	maxPools      = 32
	maxPoolValues = 1 << 24 // of all the pools together
)

// addToPool adds a block to its pool, and may keep it. With too many pools, the smallest is dropped.
func addToPool(pools []pool, present []bool, block *moments.Sums) []pool {
	if i := slices.IndexFunc(pools, func(p pool) bool { return slices.Equal(p.Present, present) }); i >= 0 {
		pools[i].Sums.Add(block)
		return pools
	}
	pools = append(pools, pool{slices.Clone(present), block})
	if len(pools) <= min(maxPools, maxPoolValues/len(block.Square)) {
		return pools
	}
	smallest := slices.MinFunc(pools, func(a, b pool) int { return cmp.Compare(a.Sums.Rounds(), b.Sums.Rounds()) })
	return slices.DeleteFunc(pools, func(p pool) bool { return p.Sums == smallest.Sums })
}

// tapSet is a set of taps, with all the windows in which they were heard together.
type tapSet struct {
	taps   []int
	sets   []*moments.Sums
	rounds int
}

func gather(pools []pool, present []bool) tapSet {
	var c tapSet
	for tap, heard := range present {
		if heard {
			c.taps = append(c.taps, tap)
		}
	}
	for _, p := range pools {
		if !slices.ContainsFunc(c.taps, func(tap int) bool { return !p.Present[tap] }) {
			c.sets = append(c.sets, p.Sums)
			c.rounds += p.Sums.Rounds()
		}
	}
	return c
}

// tapSets returns the sets of taps that are worth estimating from, largest first.
func tapSets(pools []pool) []tapSet {
	if len(pools) == 0 {
		return nil
	}
	steady := slices.Clone(pools[0].Present)
	var all []tapSet
	for _, p := range pools {
		all = append(all, gather(pools, p.Present))
		for tap, heard := range p.Present {
			steady[tap] = steady[tap] && heard
		}
	}
	all = append(all, gather(pools, steady))
	slices.SortStableFunc(all, func(a, b tapSet) int {
		return cmp.Or(cmp.Compare(len(b.taps), len(a.taps)), cmp.Compare(b.rounds, a.rounds))
	})
	return all
}
