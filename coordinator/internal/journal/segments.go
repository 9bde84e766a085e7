// Package journal keeps what chance decided in a run on the wall clock, and
// computes the run again from it. It is not a supported API.
//
// Each host's journal is whole by itself: it holds the other hosts' frames that
// it used. So any hosts may be killed, in any order, and what has reached the
// coordinator still replays. On the way to the disk, those frames that follow
// from their senders' own entries are left out.
package journal

import (
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Segments gathers batches into segments, for one coordinator process.
type Segments struct {
	placement proto.Placement
	batches   []*proto.Batch
	previous  map[exchangeKey]bool
}

type exchangeKey struct {
	host        proto.Member
	incarnation uint16
	plan.Exchange
}

// NewSegments returns one that holds no batch.
func NewSegments(placement proto.Placement) *Segments { return &Segments{placement: placement} }

// Add keeps a batch for the next segment.
func (s *Segments) Add(b *proto.Batch) { s.batches = append(s.batches, b) }

// Take returns a segment. The curve has got as far as the round measured.
func (s *Segments) Take(measured int) proto.Segment {
	current := map[exchangeKey]bool{}
	for _, b := range s.batches {
		for _, entry := range b.Entries {
			current[exchangeKey{b.Host, b.Incarnation, entry.Exchange}] = true
		}
	}
	for _, b := range s.batches {
		b.Unheard = nil
		for i := range b.Entries {
			entry := &b.Entries[i]
			entry.Remote = slices.DeleteFunc(entry.Remote, func(frame proto.RemoteFrame) bool {
				sender := exchangeKey{s.placement.Host(frame.Agent), frame.Incarnation, entry.Exchange}
				return current[sender] || s.previous[sender]
			})
		}
	}
	segment := proto.Segment{Batches: s.batches, Measured: measured}
	s.batches = nil
	s.previous = current
	return segment
}
