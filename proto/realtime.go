package proto

import (
	"time"

	"github.com/psimesh/psimesh/proto/plan"
)

// Clock puts an epoch on the wall clock. It holds durations and no time of day,
// so machines' clocks need not agree.
type Clock struct {
	Period, Deadline time.Duration
	SavePeriod       time.Duration // how often a member sends its state
	Last             int           // the round to stop after, or 0
	// Incarnation tells this process from others that have held its slot.
	Incarnation uint16
}

// Rounds returns how many rounds it takes to cover d.
func (c Clock) Rounds(d time.Duration) int { return int((d + c.Period - 1) / c.Period) }

// Journal is what chance decided on one host since its previous report. With the
// plan it is all that those rounds follow from, whatever becomes of other hosts.
type Journal struct {
	Incarnation uint16
	Entries     []Entry
	// Unheard says for how many rounds now nothing has come from each host that this one awaits.
	Unheard map[Member]int
	Stopped bool
}

// Entry is one round of one host.
type Entry struct {
	Round   int
	Skipped int           // rounds just before it for which the host was too late
	Changes []plan.Change // applied before sending
	Absent  []int         // agents whose frames had not come when the round closed
	Missed  int           // how many times an agent had counted on one of those
	// Borrowed are the frames of other hosts that were used. Their senders may
	// be killed before their own journals are safe.
	Borrowed []Borrowed
}

// Borrowed is another host's frame.
type Borrowed struct {
	Agent       int
	Incarnation uint16
	Payload     []byte
}
