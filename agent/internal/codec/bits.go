package codec

import (
	"encoding/binary"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

func bytesFor(bits int) int { return (bits + 7) / 8 }

// bitWriter packs numbers of up to 32 bits, lowest bit first. It travels by
// value and without its data, which lets the compiler keep it in registers.
type bitWriter struct {
	at      int
	pending uint64
	count   uint
}

func (w bitWriter) put(data []byte, value uint64, bits uint) bitWriter {
	w.pending |= value << (w.count & 63)
	w.count += bits
	if w.count >= 32 {
		binary.LittleEndian.PutUint32(data[w.at:], uint32(w.pending))
		w = bitWriter{w.at + 4, w.pending >> 32, w.count - 32}
	}
	return w
}

func (w bitWriter) flush(data []byte) {
	for i := range data[w.at:] {
		data[w.at+i] = byte(w.pending >> (8 * i))
	}
}

// laneBlock is how many lanes' steps are held on the stack at once.
const laneBlock = 256

// addLevels adds (level − centre)·step to some lanes of v, from the given one on. The levels of all lanes are packed row by row.
func addLevels(v learn.Mat, from int, steps []float64, packed []byte, bits uint, centre float64) {
	for at := from; at < len(v.V); at += v.Lanes {
		kernel.AddLevels(v.V[at:at+len(steps)], steps, packed, uint(at)*bits, bits, centre)
	}
}
