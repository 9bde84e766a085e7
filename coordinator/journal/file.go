// Package journal keeps what chance decided in a run on the wall clock, and
// computes the run again from it.
//
// Each host's journal is whole by itself: it holds the other hosts' frames that
// it used. So any hosts may be killed, in any order, and what has reached the
// coordinator still replays. On the way to the disk, those frames that follow
// from their senders' own entries are left out.
package journal

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Batch is one report's worth of a host's journal.
type Batch struct {
	proto.Journal
	Host       proto.Member
	First, End int        // its agents
	Beginning  *Beginning // set in an incarnation's first batch
	// Measured is how far the curve had got when the batch came. It had gone on
	// without this host, so earlier samples do not count.
	Measured int
}

// Beginning is what an incarnation was started from, besides the plan.
type Beginning struct {
	Faults []plan.Fault
	States [][]byte // nil for agents that have learnt nothing yet
}

// segment is what is written at once. It needs no segment but the one before it.
type segment struct {
	Batches  []*Batch
	Measured int
}

// A segment is stored as its length, its CRC-32 and its encoding.
const segmentHeader = 12

// Writer appends to a journal.
type Writer struct {
	out       io.Writer
	placement proto.Placement
	batches   []*Batch
	previous  map[played]bool
}

type played struct {
	host        proto.Member
	incarnation uint16
	round       int
}

// NewWriter returns a writer for one sitting of a run.
func NewWriter(out io.Writer, placement proto.Placement) *Writer {
	return &Writer{out: out, placement: placement}
}

// Add keeps a batch for the next Flush.
func (w *Writer) Add(b *Batch) { w.batches = append(w.batches, b) }

// Flush writes a segment. The curve has got as far as the round measured.
func (w *Writer) Flush(measured int) error {
	current := map[played]bool{}
	for _, b := range w.batches {
		for _, entry := range b.Entries {
			current[played{b.Host, b.Incarnation, entry.Round}] = true
		}
	}
	for _, b := range w.batches {
		b.Unheard = nil
		for i := range b.Entries {
			entry := &b.Entries[i]
			entry.Borrowed = slices.DeleteFunc(entry.Borrowed, func(frame proto.Borrowed) bool {
				sender := played{w.placement.Host(frame.Agent), frame.Incarnation, entry.Round}
				return current[sender] || w.previous[sender]
			})
		}
	}
	data := proto.Encode(segment{w.batches, measured})
	header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(len(data))), crc32.ChecksumIEEE(data))
	w.batches, w.previous = nil, current
	_, err := w.out.Write(append(header, data...))
	return err
}

var errTorn = errors.New("the segment is torn")

// readSegment also returns the bytes that the segment takes.
func readSegment(r *bufio.Reader) (*segment, int64, error) {
	if _, err := r.Peek(1); err != nil {
		return nil, 0, err
	}
	var header [segmentHeader]byte
	if _, err := io.ReadFull(r, header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, 0, errTorn
	} else if err != nil {
		return nil, 0, err
	}
	size := int64(binary.LittleEndian.Uint64(header[:]))
	data, err := io.ReadAll(io.LimitReader(r, size))
	if err != nil {
		return nil, 0, err
	}
	if size == 0 || int64(len(data)) != size || crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(header[8:]) {
		return nil, 0, errTorn
	}
	s, err := proto.Decode[segment](data)
	return s, segmentHeader + size, err
}
