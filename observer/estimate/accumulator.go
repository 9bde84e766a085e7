package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
)

// accumulator gathers the moments of windows of one length.
type accumulator struct {
	layout
	// origins are the first values seen, by channel and group, or NaN.
	origins []float64
	stream  *moments.Stream
	// block holds the drained windows that have yet to go to a pool.
	block *moments.Sums
	pools []pool
	row   []float64 // room for putRow
}

func newAccumulator(l layout) *accumulator {
	return &accumulator{
		layout:  l,
		origins: slices.Repeat([]float64{math.NaN()}, l.Channels*l.Groups),
		row:     make([]float64, l.Channels),
		stream:  moments.NewStream(l.Shape),
		block:   moments.NewSums(l.Shape),
	}
}

func (in *accumulator) add(time int, psi, w [][]float64, heard []bool) {
	in.put(0, psi, heard)
	if in.withW {
		in.put(in.Channels/2, w, heard)
	}
	in.stream.Advance(time)
}

// put hands the stream the channels from offset on.
func (in *accumulator) put(offset int, values [][]float64, heard []bool) {
	if in.Groups*in.Lanes == 1 && in.putRow(offset, values, heard) {
		return
	}
	for tap, heard := range heard {
		first, end := offset+in.starts[tap], offset+in.starts[tap+1]
		if !heard {
			in.stream.Omit(first, end)
			continue
		}
		origins := in.origins[first*in.Groups : end*in.Groups]
		if math.IsNaN(origins[0]) {
			for i := range origins {
				origins[i] = values[tap][i*in.Lanes]
			}
		}
		in.stream.Put(first, values[tap], origins)
	}
}

// putRow is put for one value of each tap, as a file has, where a call for each would cost
// more than the moments do. It reports false if some tap is more than that, is silent, or is new.
func (in *accumulator) putRow(offset int, values [][]float64, heard []bool) bool {
	row, origins := in.row[:len(heard)], in.origins[offset:][:len(heard)]
	for tap, heard := range heard {
		if !heard || len(values[tap]) != 1 || math.IsNaN(origins[tap]) {
			return false
		}
		row[tap] = values[tap][0]
	}
	in.stream.Put(offset, row, origins)
	return true
}

// interrupt keeps the next round from being paired with earlier ones.
func (in *accumulator) interrupt() { in.stream.Break(in.block) }

// closeBlock moves the windows so far to the pool of the taps that were present in them.
func (in *accumulator) closeBlock(present []bool) {
	in.stream.Drain(in.block)
	if in.block.Rounds() > 0 {
		in.pools = addToPool(in.pools, present, in.block)
		in.block = moments.NewSums(in.Shape)
	}
}

// restart gives the windows to come means of their own. The block must be closed.
func (in *accumulator) restart() {
	for _, p := range in.pools {
		p.Sums.Centre()
	}
	for i := range in.origins {
		in.origins[i] = math.NaN()
	}
}

// openBlock returns a copy of the block that is being gathered.
func (in *accumulator) openBlock() *moments.Sums {
	block := in.block.Clone()
	in.stream.Clone().Drain(block)
	return block
}

// allPools returns the pools as they would be if the block were closed now.
func (in *accumulator) allPools(present []bool) []pool {
	pools := slices.Clone(in.pools)
	for i, p := range pools {
		if slices.Equal(p.Present, present) {
			pools[i].Sums = p.Sums.Clone()
		}
	}
	if block := in.openBlock(); block.Rounds() > 0 {
		pools = addToPool(pools, present, block)
	}
	return pools
}
