package codec

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
)

// QSGD of Alistarh et al. sends the norm of a vector's change, and each coordinate's
// share of that, rounded at random to one of s = 2^(bits−1) − 1 levels on either side of 0.
// The result is divided by 1 + min(M/s², √M/s), as in CHOCO, so that what is left shrinks.
//
// The payload is the upper 32 bits of each lane's norm, and then the levels, row by row.
type QSGD struct {
	Bits int `json:"bits" min:"2" max:"16" doc:"bits for each coordinate, with its sign"`
	Damping
}

// Encoder implements Codec.
func (q *QSGD) Encoder(widths []int, arena learn.Arena) Encoder {
	f := q.levels()
	kept := f.shrinkage(slices.Max(widths))
	return q.encoder(f, kept/(2-kept), widths, arena)
}

// Decoder implements Codec.
func (q *QSGD) Decoder(widths []int, arena learn.Arena) Decoder {
	r := newReplica(q.levels(), widths, arena)
	return &r
}

func (q *QSGD) levels() levels {
	return levels{bits: uint(q.Bits), top: float64(int(1)<<(q.Bits-1) - 1)}
}

type levels struct {
	bits uint
	top  float64 // s
}

func (l levels) shrinkage(dim int) float64 {
	return 1 / (1 + min(float64(dim)/(l.top*l.top), math.Sqrt(float64(dim))/l.top))
}

func (l levels) size(dim, lanes int) int { return wordBytes*lanes + bytesFor(dim*lanes*int(l.bits)) }

func normAt(data []byte, lane int) float64 {
	return math.Float64frombits(uint64(binary.LittleEndian.Uint32(data[wordBytes*lane:])) << valueBits)
}

func (l levels) write(s *learn.Step, change learn.Mat, data []byte) {
	scales, uniforms := s.Scratch(1).V, s.Scratch(change.Dim)
	s.Uniforms(uniforms.V)
	clear(scales)
	for d := range change.Dim {
		for lane, v := range change.Row(d) {
			scales[lane] += float64(v * v)
		}
	}
	for lane, square := range scales {
		scales[lane] = 0
		binary.LittleEndian.PutUint32(data[wordBytes*lane:], 0)
		if square != 0 {
			// The norm is rounded up, so that no share is above 1.
			binary.LittleEndian.PutUint32(data[wordBytes*lane:], uint32(math.Float64bits(math.Sqrt(square))>>valueBits)+1)
			scales[lane] = l.top / normAt(data, lane)
		}
	}
	w, last := bitWriter{at: wordBytes * change.Lanes}, 2*l.top
	for d := range change.Dim {
		row, uniforms := change.Row(d)[:len(scales)], uniforms.Row(d)[:len(scales)]
		for lane, scale := range scales {
			level := float64(row[lane]*scale) + l.top + uniforms[lane]
			if !(level >= 0) {
				level = 0
			} else if level > last {
				level = last
			}
			w = w.put(data, uint64(int64(level)), l.bits)
		}
	}
	w.flush(data)
}

func (l levels) add(data []byte, v learn.Mat) error {
	packed, unit := data[wordBytes*v.Lanes:], l.shrinkage(v.Dim)/l.top
	var block [laneBlock]float64
	for from := 0; from < v.Lanes; from += laneBlock {
		steps := block[:min(laneBlock, v.Lanes-from)]
		for i := range steps {
			steps[i] = normAt(data, from+i) * unit
		}
		addLevels(v, from, steps, packed, l.bits, l.top)
	}
	return nil
}
