package codec

import "encoding/binary"

func bytesFor(bits int) int { return (bits + 7) / 8 }

// bitWriter packs numbers of up to 32 bits, lowest bit first.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint
}

// put returns the writer by value, which lets the compiler keep it in registers.
func (w bitWriter) put(value uint64, bits uint) bitWriter {
	w.pending |= value << (w.count & 63)
	if w.count += bits; w.count >= 32 {
		binary.LittleEndian.PutUint32(w.data, uint32(w.pending))
		w = bitWriter{w.data[4:], w.pending >> 32, w.count - 32}
	}
	return w
}

func (w bitWriter) flush() {
	for i := range w.data {
		w.data[i] = byte(w.pending >> (8 * i))
	}
}

// bitsAt returns the data from a bit on: at least 57 bits, or up to its end.
func bitsAt(data []byte, bit uint) uint64 {
	if data = data[bit/8:]; len(data) >= 8 {
		return binary.LittleEndian.Uint64(data) >> (bit % 8)
	}
	var tail [8]byte
	copy(tail[:], data)
	return binary.LittleEndian.Uint64(tail[:]) >> (bit % 8)
}
