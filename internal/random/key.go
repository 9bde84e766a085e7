// Package random gives randomness without state. Numbers follow from a key of
// seed, purpose, place and round, so no draw can disturb another, and a
// checkpoint has nothing to save.
//
// The generator is Philox4x32-7 (Salmon et al., "Parallel random numbers: as
// easy as 1, 2, 3", 2011).
package random

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/kernel/isa"
)

// instructions chooses the loops. Only tests change it.
var instructions = isa.Best()

// Key names an endless sequence of random numbers.
type Key struct {
	// With no array and at most four fields, a Key stays in registers.
	hash, place uint64
	round       uint32
	lanes       *Lanes // or nil for all
}

// NewKey returns the key for one purpose, such as "loss".
func NewKey(seed uint64, purpose string) Key {
	return Key{hash: xxh3.HashStringSeed(purpose, seed)}
}

// At narrows k to one round of one place: an agent and a draw, or the two ends of a link.
func (k Key) At(a, b, round int) Key {
	return Key{k.hash, uint64(uint32(a)) | uint64(b)<<32, uint32(round), k.lanes}
}

// Uniforms fills out with the sequence's first numbers, uniform on (0, 1) in steps of 2⁻³².
func (k Key) Uniforms(out []float64) {
	if k.lanes == nil {
		uniforms(out, k, 0)
		return
	}
	k.lanes.byRows(out, k, false)
}

// Normals fills out with the sequence's first standard normal numbers.
//
// They come from the Box–Muller transform in single precision, with its own
// polynomials so that every machine gets the same bits. Each has 24 significant
// bits, and none is beyond ±6.7.
func (k Key) Normals(out []float64) {
	if k.lanes == nil {
		normals(out, k, 0)
		return
	}
	k.lanes.byRows(out, k, true)
}

// Rand returns a general generator that is seeded by k. Each group of trials gets another.
func (k Key) Rand() *rand.Rand {
	w0, w1, w2, w3 := k.block(uint32(k.firstLane()))
	return rand.New(rand.NewPCG(uint64(w0)<<32|uint64(w1), uint64(w2)<<32|uint64(w3)))
}
