package request

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	// A reply travels in parts, each after its index and their count, to fit any broker's limit.
	partHeader     = 4
	maxParts       = 4096
	maxAnswerBytes = 16 << 20
)

func split(data []byte, limit int) (parts [][]byte) {
	chunks := slices.Collect(slices.Chunk(data, limit-partHeader))
	for i, chunk := range chunks {
		part := binary.LittleEndian.AppendUint16(nil, uint16(i))
		part = binary.LittleEndian.AppendUint16(part, uint16(len(chunks)))
		parts = append(parts, append(part, chunk...))
	}
	return parts
}

// gathered holds the parts of one reply. They may come from several of its repeats.
type gathered [][]byte

// add returns the reply once it is whole.
func (g *gathered) add(part []byte) []byte {
	if len(part) <= partHeader {
		return nil
	}
	index, count := int(binary.LittleEndian.Uint16(part)), int(binary.LittleEndian.Uint16(part[2:]))
	if index >= count || count > maxParts {
		return nil
	}
	if count != len(*g) {
		*g = make(gathered, count)
	}
	(*g)[index] = part[partHeader:]
	if slices.ContainsFunc(*g, func(chunk []byte) bool { return chunk == nil }) {
		return nil
	}
	return bytes.Join(*g, nil)
}
