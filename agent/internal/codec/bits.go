package codec

import "encoding/binary"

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
	if w.count += bits; w.count >= 32 {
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

// bitsAt returns the data from a bit on: at least 57 bits, or up to its end.
func bitsAt(data []byte, bit uint) uint64 {
	if data = data[bit/8:]; len(data) >= 8 {
		return binary.LittleEndian.Uint64(data) >> (bit % 8)
	}
	var tail [8]byte
	copy(tail[:], data)
	return binary.LittleEndian.Uint64(tail[:]) >> (bit % 8)
}
