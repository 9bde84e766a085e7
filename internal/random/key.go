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
)

// Key names an endless sequence of random numbers.
type Key struct {
	key   [2]uint32
	place [3]uint32
}

// NewKey returns the key for one purpose, such as "loss".
func NewKey(seed uint64, purpose string) Key {
	h := xxh3.HashStringSeed(purpose, seed)
	return Key{key: [2]uint32{uint32(h), uint32(h >> 32)}}
}

// At narrows k to one round of one place: an agent and a draw, or the two ends of a link.
func (k Key) At(a, b, round int) Key {
	k.place = [3]uint32{uint32(a), uint32(b), uint32(round)}
	return k
}

// Uniforms fills out with the sequence's first numbers, uniform on (0, 1) in steps of 2⁻³².
func (k Key) Uniforms(out []float64) {
	for i := 0; i < len(out); i += 4 {
		words := k.block(uint32(i / 4))
		for j := range min(4, len(out)-i) {
			out[i+j] = (float64(words[j]) + 0.5) * 0x1p-32
		}
	}
}

// Rand returns a general generator that is seeded by k.
func (k Key) Rand() *rand.Rand {
	w := k.block(0)
	return rand.New(rand.NewPCG(uint64(w[0])<<32|uint64(w[1]), uint64(w[2])<<32|uint64(w[3])))
}

const (
	philoxRounds = 7
	philoxMul0   = 0xD2511F53
	philoxMul1   = 0xCD9E8D57
	philoxStep0  = 0x9E3779B9
	philoxStep1  = 0xBB67AE85
)

func (k Key) block(index uint32) [4]uint32 {
	x0, x1, x2, x3 := index, k.place[0], k.place[1], k.place[2]
	k0, k1 := k.key[0], k.key[1]
	for range philoxRounds {
		p0, p1 := uint64(x0)*philoxMul0, uint64(x2)*philoxMul1
		x0, x1, x2, x3 = uint32(p1>>32)^x1^k0, uint32(p1), uint32(p0>>32)^x3^k1, uint32(p0)
		k0, k1 = k0+philoxStep0, k1+philoxStep1
	}
	return [4]uint32{x0, x1, x2, x3}
}
