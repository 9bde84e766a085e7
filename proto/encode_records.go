package proto

import (
	"maps"
	"slices"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/psimesh/psimesh/proto/internal/format1"
	"github.com/psimesh/psimesh/proto/internal/schema"
	"github.com/psimesh/psimesh/proto/plan"
)

// EncodeSegment returns a segment as a journal stores it.
func EncodeSegment(s Segment) []byte {
	return marshal(&schema.Segment{Measured: int64(s.Measured), Batches: each(s.Batches, func(b *Batch) *schema.Batch {
		m := &schema.Batch{Journal: encodeJournal(&b.Journal), Host: int64(b.Host), First: int64(b.First), End: int64(b.End), Measured: int64(b.Measured)}
		if b.Beginning != nil {
			m.Beginning = &schema.Beginning{Faults: each(b.Beginning.Faults, encodeFault), States: b.Beginning.States}
		}
		return m
	})})
}

// DecodeSegment reads a segment of any released format.
func DecodeSegment(r Record) (Segment, error) {
	m := &schema.Segment{}
	var err error
	if r.Format == 1 {
		m, err = format1.Segment(r.Data)
	} else {
		err = protobuf.Unmarshal(r.Data, m)
	}
	if err != nil {
		return Segment{}, err
	}
	return Segment{Measured: int(m.Measured), Batches: each(m.Batches, func(m *schema.Batch) *Batch {
		b := &Batch{Journal: decodeJournal(m.Journal), Host: Member(m.Host), First: int(m.First), End: int(m.End), Measured: int(m.Measured)}
		if m.Beginning != nil {
			b.Beginning = &Beginning{Faults: each(m.Beginning.Faults, decodeFault), States: m.Beginning.States}
		}
		return b
	})}, nil
}

func encodeJournal(j *Journal) *schema.Journal {
	m := &schema.Journal{Incarnation: uint32(j.Incarnation), Entries: each(j.Entries, encodeEntry), Unheard: map[int64]int64{}, Stopped: j.Stopped}
	for host, rounds := range j.Unheard {
		m.Unheard[int64(host)] = int64(rounds)
	}
	return m
}

func decodeJournal(m *schema.Journal) Journal {
	j := Journal{Incarnation: uint16(m.GetIncarnation()), Entries: each(m.GetEntries(), decodeEntry), Unheard: map[Member]int{}, Stopped: m.GetStopped()}
	for host, rounds := range m.GetUnheard() {
		j.Unheard[Member(host)] = int(rounds)
	}
	return j
}

func encodeEntry(e Entry) *schema.Entry {
	return &schema.Entry{
		Round: int64(e.Round), Step: int64(e.Step), Skipped: int64(e.Skipped), Changes: each(e.Changes, encodeChange), ChangesLate: int64(e.ChangesLate),
		Absent: int64s(e.Absent), Missed: int64(e.Missed),
		Remote: each(e.Remote, func(f RemoteFrame) *schema.RemoteFrame {
			return &schema.RemoteFrame{Agent: int64(f.Agent), Incarnation: uint32(f.Incarnation), Payload: f.Payload}
		}),
	}
}

func decodeEntry(m *schema.Entry) Entry {
	return Entry{
		Exchange: plan.Exchange{Round: int(m.Round), Step: int(m.Step)}, Skipped: int(m.Skipped),
		Changes: each(m.Changes, decodeChange), ChangesLate: int(m.ChangesLate), Absent: ints(m.Absent), Missed: int(m.Missed),
		Remote: each(m.Remote, func(f *schema.RemoteFrame) RemoteFrame {
			return RemoteFrame{Agent: int(f.Agent), Incarnation: uint16(f.Incarnation), Payload: f.Payload}
		}),
	}
}

// EncodeRepair returns a repair as a run folder stores it.
func EncodeRepair(r Repair) []byte {
	return marshal(&schema.Repair{Outage: r.Outage, Rows: each(r.Rows, encodeRow), Message: bytesOf(r.Message)})
}

// DecodeRepair reads what EncodeRepair wrote.
func DecodeRepair(r Record) (Repair, error) {
	var m schema.Repair
	err := protobuf.Unmarshal(r.Data, &m)
	return Repair{Outage: m.Outage, Rows: each(m.Rows, decodeRow), Message: stringOf(m.Message)}, err
}

// EncodeCheckpoint returns the last record of a checkpoint.
func EncodeCheckpoint(c Checkpoint) []byte {
	return marshal(&schema.Checkpoint{
		Round: int64(c.Round), Recoveries: int64(c.Recoveries), Order: int64s(c.Order),
		Curve: each(c.Curve, func(p Point) *schema.Point {
			names := slices.Sorted(maps.Keys(p.Scores))
			return &schema.Point{
				ScoreNames: names, Scores: each(names, func(name string) float64 { return p.Scores[name] }),
				Round: int64(p.Round), Rounds: int64(p.Rounds), Msd: p.MSD, MsdTarget: p.MSDTarget, StdError: p.StdError, StdErrorTarget: p.StdErrorTarget,
				Seconds: p.Seconds,
			}
		}),
	})
}

// DecodeCheckpoint reads what EncodeCheckpoint wrote.
func DecodeCheckpoint(r Record) (Checkpoint, error) {
	var m schema.Checkpoint
	err := protobuf.Unmarshal(r.Data, &m)
	return Checkpoint{
		Round: int(m.Round), Recoveries: int(m.Recoveries), Order: ints(m.Order),
		Curve: each(m.Curve, func(p *schema.Point) Point {
			point := Point{Round: int(p.Round), Rounds: int(p.Rounds), MSD: p.Msd, MSDTarget: p.MsdTarget, StdError: p.StdError, StdErrorTarget: p.StdErrorTarget}
			point.Seconds = p.Seconds
			if len(p.Scores) > 0 && len(p.Scores) == len(p.ScoreNames) {
				point.Scores = map[string]float64{}
				for i, name := range p.ScoreNames {
					point.Scores[name] = p.Scores[i]
				}
			}
			return point
		}),
	}, err
}
