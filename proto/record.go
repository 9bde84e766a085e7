package proto

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// Journals, repairs and checkpoints are files of records. A record begins with
// its length in 7 bytes, its format in 1, and its CRC-32. Format 1 is written as 0.
const (
	RecordHeaderSize = 12
	lengthBits       = 56
)

// ErrDamaged is a record that is cut short, or not as it was written.
var ErrDamaged = errors.New("the file is torn or damaged")

// Record is one that was read.
type Record struct {
	Format int
	Data   []byte
}

// WriteRecord writes data as one record.
func WriteRecord(w io.Writer, data []byte) error {
	header := binary.LittleEndian.AppendUint64(nil, Format<<lengthBits|uint64(len(data)))
	header = binary.LittleEndian.AppendUint32(header, crc32.ChecksumIEEE(data))
	if _, err := w.Write(header); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

// ReadRecord returns the next record, or io.EOF if none begins.
func ReadRecord(r io.Reader) (Record, error) {
	var header [RecordHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return Record{}, ErrDamaged
	} else if err != nil {
		return Record{}, err
	}
	word := binary.LittleEndian.Uint64(header[:])
	size := int64(word & (1<<lengthBits - 1))

	// A damaged length must not claim memory that the file does not fill.
	const mostAhead = 64 << 20
	data := bytes.NewBuffer(make([]byte, 0, min(size, mostAhead)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(r, size)); err != nil {
		return Record{}, err
	}
	// A crash can leave zeros, which would otherwise pass for an empty record.
	if word == 0 || int64(data.Len()) != size || crc32.ChecksumIEEE(data.Bytes()) != binary.LittleEndian.Uint32(header[8:]) {
		return Record{}, ErrDamaged
	}
	format := max(int(word>>lengthBits), 1)
	if format > Format {
		return Record{}, fmt.Errorf("%w, or has format %d from a later release of psimesh", ErrDamaged, format)
	}
	return Record{format, data.Bytes()}, nil
}
