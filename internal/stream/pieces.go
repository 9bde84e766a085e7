package stream

// Packets are cut to the bus's limit as they are queued. After a move to a node with
// a lower limit those are too large, and each travels in pieces. If one is lost, all are.

// pieces cuts an encoded packet, which gets the number id.
func pieces(encoded []byte, id uint64, size int) (all []packet) {
	for offset := 0; offset < len(encoded); offset += size {
		all = append(all, packet{kind: kindPiece, first: id, second: uint64(offset), data: encoded[offset:min(offset+size, len(encoded))]})
	}
	all[len(all)-1].kind = kindLastPiece
	return all
}

// joiner puts one packet together at a time.
type joiner struct {
	id      uint64
	encoded []byte
}

// add returns the encoded packet once it is whole.
func (j *joiner) add(piece packet) []byte {
	if piece.second == 0 {
		*j = joiner{id: piece.first}
	}
	if piece.first != j.id || piece.second != uint64(len(j.encoded)) || len(j.encoded) > headerSize+maxPacketBytes {
		return nil
	}
	j.encoded = append(j.encoded, piece.data...)
	if piece.kind != kindLastPiece {
		return nil
	}
	whole := j.encoded
	*j = joiner{}
	return whole
}
