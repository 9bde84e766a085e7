package codec

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
)

// TopK sends the k = ⌈share·dim⌉ coordinates of each vector that are furthest
// from their public copy. The others wait until they are.
//
// The payload is, lane by lane, k pairs of an index in as few bits as hold it
// and the upper 32 bits of the change.
type TopK struct {
	Share float64 `json:"share" above:"0" max:"1" doc:"the share of each vector's coordinates that is sent, rounded up"`
	Damping
}

// Encoder implements Codec.
func (t *TopK) Encoder(widths []int, arena learn.Arena) Encoder {
	return t.encoder(&largest{share: t.Share}, t.Share, widths, arena)
}

// Decoder implements Codec.
func (t *TopK) Decoder(widths []int, arena learn.Arena) Decoder {
	r := newReplica(&largest{share: t.Share}, widths, arena)
	return &r
}

type largest struct {
	share float64
	// entries are one lane's changes: magnitude, sign and index, from the top bit down.
	entries []uint64
}

const valueBits = 32

// shareOf returns ⌈share·dim⌉.
func shareOf(share float64, dim int) int {
	const slack = 1e-9 // 0.07 · 100 is a little over 7
	return max(1, int(math.Ceil(float64(share*float64(dim))-slack)))
}

func (l *largest) layout(dim int) (k int, indexBits uint) {
	return shareOf(l.share, dim), uint(bits.Len(uint(dim - 1)))
}

func (l *largest) size(dim, lanes int) int {
	k, indexBits := l.layout(dim)
	return bytesFor(lanes * k * int(indexBits+valueBits))
}

func (l *largest) write(_ *learn.Step, change learn.Mat, data []byte) {
	k, indexBits := l.layout(change.Dim)
	l.entries = slices.Grow(l.entries[:0], change.Dim)[:change.Dim]
	var w bitWriter
	for lane := range change.Lanes {
		for _, entry := range l.choose(change.V[lane:], change.Lanes, k) {
			w = w.put(data, uint64(uint32(entry)), indexBits)
			w = w.put(data, uint64(bits.RotateLeft32(uint32(entry>>32), -1)), valueBits)
		}
	}
	w.flush(data)
}

// choose returns the entries of a lane's k largest changes, which lie stride apart.
func (l *largest) choose(changes []float64, stride, k int) []uint64 {
	entries, most := l.entries, uint64(0)
	for d := range entries {
		upper := uint32(math.Float64bits(changes[d*stride]) >> valueBits)
		entries[d] = uint64(bits.RotateLeft32(upper, 1))<<32 | uint64(d)
		most = max(most, entries[d])
	}
	if k == 1 {
		entries[0] = most
	} else {
		moveLargestFirst(entries, k)
	}
	return entries[:k]
}

func (l *largest) add(data []byte, v learn.Mat) error {
	k, indexBits := l.layout(v.Dim)
	bit := uint(0)
	for lane := range v.Lanes {
		for range k {
			d := int(kernel.BitsAt(data, bit) & (1<<indexBits - 1))
			change := math.Float64frombits(kernel.BitsAt(data, bit+indexBits) << valueBits)
			bit += indexBits + valueBits
			switch {
			case d >= v.Dim:
				return fmt.Errorf("its compressed payload names coordinate %d of %d", d, v.Dim)
			case num.Finite(change):
				v.V[d*v.Lanes+lane] += change
			case !math.IsNaN(v.V[lane]):
				fillLane(v, lane, math.NaN())
			}
		}
	}
	return nil
}

// moveLargestFirst brings the k largest of some distinct numbers to the front,
// by quickselect.
func moveLargestFirst(x []uint64, k int) {
	for seed := uint64(1); 0 < k && k < len(x); seed += 0x9E3779B97F4A7C15 {
		pick, _ := bits.Mul64(seed, uint64(len(x)))
		last := len(x) - 1
		x[pick], x[last] = x[last], x[pick]
		pivot, above := x[last], 0
		for i, v := range x[:last] {
			x[i], x[above] = x[above], v
			_, greater := bits.Sub64(pivot, v, 0) // a branch here would be mispredicted half the time
			above += int(greater)
		}
		x[above], x[last] = pivot, x[above]
		if k <= above {
			x = x[:above]
		} else {
			x, k = x[above+1:], k-above-1
		}
	}
}
