package codec

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// RandomK sends the change in k = ⌈share·dim⌉ coordinates of each vector, drawn at random.
//
// The payload is, lane by lane, the 32-bit seed of the draw, and the upper 32 bits of each change.
type RandomK struct {
	Share float64 `json:"share" above:"0" max:"1" doc:"the share of each vector's coordinates that is sent, rounded up"`
	Damping
}

// Encoder implements Codec.
func (r *RandomK) Encoder(widths []int, arena learn.Arena) Encoder {
	return r.encoder(newDrawn(r.Share), r.Share/(2-r.Share), widths, arena)
}

// Decoder implements Codec.
func (r *RandomK) Decoder(widths []int, arena learn.Arena) Decoder {
	decoder := newReplica(newDrawn(r.Share), widths, arena)
	return &decoder
}

type drawn struct {
	share  float64
	order  []int32
	source rand.PCG
	random *rand.Rand // draws from source
}

func newDrawn(share float64) *drawn {
	f := &drawn{share: share}
	f.random = rand.New(&f.source)
	return f
}

const wordBytes = 4

func (f *drawn) size(dim, lanes int) int { return lanes * wordBytes * (1 + shareOf(f.share, dim)) }

// draw returns the k coordinates that a seed stands for.
func (f *drawn) draw(seed uint32, k, dim int) []int32 {
	f.order = slices.Grow(f.order[:0], dim)[:dim]
	for d := range f.order {
		f.order[d] = int32(d)
	}
	f.source.Seed(uint64(seed), 0)
	for i := range k {
		j := i + f.random.IntN(dim-i)
		f.order[i], f.order[j] = f.order[j], f.order[i]
	}
	return f.order[:k]
}

func (f *drawn) write(s *learn.Step, change learn.Mat, data []byte) {
	seeds, k := s.Rand(), shareOf(f.share, change.Dim)
	data = data[:0]
	for lane := range change.Lanes {
		seed := seeds.Uint32()
		data = binary.LittleEndian.AppendUint32(data, seed)
		broken := 0.0 // or NaN, which must show whichever coordinates are drawn
		for at := lane; at < len(change.V); at += change.Lanes {
			broken += float64(0 * change.V[at])
		}
		for _, d := range f.draw(seed, k, change.Dim) {
			data = binary.LittleEndian.AppendUint32(data, uint32(math.Float64bits(change.V[int(d)*change.Lanes+lane]+broken)>>valueBits))
		}
	}
}

func (f *drawn) add(data []byte, v learn.Mat) error {
	k := shareOf(f.share, v.Dim)
	for lane := range v.Lanes {
		finite := true
		for _, d := range f.draw(binary.LittleEndian.Uint32(data), k, v.Dim) {
			data = data[wordBytes:]
			change := math.Float64frombits(uint64(binary.LittleEndian.Uint32(data)) << valueBits)
			v.V[int(d)*v.Lanes+lane] += change
			finite = finite && num.Finite(change)
		}
		data = data[wordBytes:]
		if !finite {
			fillLane(v, lane, math.NaN())
		}
	}
	return nil
}
