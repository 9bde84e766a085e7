package infer

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/kernel"
)

// overlapFinder notices a stretch of rounds that has come before, with the same times and values, as where two exports overlap.
//
// It keeps a rolling hash of the last 22 rounds, and remembers one in eight of those. The hash itself
// picks which, so that a stretch and its copy pick the same, in whatever order the exports come.
type overlapFinder struct {
	last, rolling uint64 // the hashes of the last round's values, and of the stretch
	seen          map[uint64]struct{}
}

const (
	forgetBits    = 3 // a round's hash is shifted out by so many in each round
	sampleBits    = 3
	mostStretches = 1 << 20
)

// repeats takes the next round, and reports whether it ends such a stretch.
func (o *overlapFinder) repeats(time float64, values []float64) bool {
	hash := xxh3.Hash(kernel.Bytes(values))
	if hash == o.last { // runs that have come to rest agree anyway
		return false
	}
	o.last = hash
	const odd = 0x9E3779B97F4A7C15
	timeBits := math.Float64bits(time)
	o.rolling = o.rolling<<forgetBits + (hash^timeBits^timeBits>>32)*odd
	if o.rolling>>(64-sampleBits) != 0 {
		return false
	}
	if o.seen == nil {
		o.seen = map[uint64]struct{}{}
	}
	_, seen := o.seen[o.rolling]
	if len(o.seen) < mostStretches {
		o.seen[o.rolling] = struct{}{}
	}
	return seen
}
