package codec

import (
	"encoding/binary"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
)

// Quantise is differential quantisation. It cuts the range of a vector's change
// into 2^bits equal cells and sends each coordinate's cell. The change shrinks
// as the network settles, and the cells shrink with it.
//
// The payload is a 16-bit range for each lane, and then the cells, row by row.
type Quantise struct {
	Bits int `json:"bits" min:"1" max:"16" doc:"bits for each coordinate"`
	Damping
}

// Encoder implements Codec.
func (q *Quantise) Encoder(widths []int, arena learn.Arena) Encoder {
	return q.encoder(q.cells(), min(1, float64(int(1)<<q.Bits-1)/7), widths, arena)
}

// Decoder implements Codec.
func (q *Quantise) Decoder(widths []int, arena learn.Arena) Decoder {
	r := newReplica(q.cells(), widths, arena)
	return &r
}

func (q *Quantise) cells() cells {
	return cells{bits: uint(q.Bits), half: float64(int(1) << (q.Bits - 1))}
}

type cells struct {
	bits uint
	half float64 // the number of cells on each side of zero
}

const (
	// A range is sent as a float64's exponent and first five bits of fraction.
	rangeShift = 47
	rangeBytes = 2
	// tinyRange counts as zero, so that cells stay clear of subnormal numbers.
	tinyRange = 0x1p-900
)

func (c cells) size(dim, lanes int) int { return rangeBytes*lanes + bytesFor(dim*lanes*int(c.bits)) }

// width returns the width of a lane's cells.
func (c cells) width(data []byte, lane int) float64 {
	return math.Float64frombits(uint64(binary.LittleEndian.Uint16(data[rangeBytes*lane:]))<<rangeShift) / c.half
}

func (c cells) write(s *learn.Step, change learn.Mat, data []byte) {
	scale := s.Scratch(1).V
	clear(scale)
	for d := range change.Dim {
		for lane, v := range change.Row(d) {
			// Compared as bits, NaN is the largest.
			scale[lane] = math.Float64frombits(max(math.Float64bits(scale[lane]), math.Float64bits(v)&^(1<<63)))
		}
	}
	for lane, largest := range scale {
		if largest < tinyRange {
			binary.LittleEndian.PutUint16(data[rangeBytes*lane:], 0)
			scale[lane] = 0
			continue
		}
		above := min(math.Float64bits(largest)>>rangeShift+1, math.MaxUint16)
		binary.LittleEndian.PutUint16(data[rangeBytes*lane:], uint16(above))
		scale[lane] = 1 / c.width(data, lane)
	}

	w, last := bitWriter{at: rangeBytes * len(scale)}, uint64(1)<<c.bits-1
	for d := range change.Dim {
		for lane, v := range change.Row(d) {
			w = w.put(data, min(uint64(int64(float64(v*scale[lane])+c.half)), last), c.bits)
		}
	}
	w.flush(data)
}

func (c cells) add(data []byte, v learn.Mat) error {
	packed := data[rangeBytes*v.Lanes:]
	var block [laneBlock]float64
	for from := 0; from < v.Lanes; from += laneBlock {
		widths := block[:min(laneBlock, v.Lanes-from)]
		for i := range widths {
			widths[i] = c.width(data, from+i)
		}
		addLevels(v, from, widths, packed, c.bits, c.half-0.5)
	}
	return nil
}
