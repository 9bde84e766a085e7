package observer

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// Follower puts together the taps that an outside observer was granted. Nobody
// waits for it, so any tap may be lost or come twice. A round that lacks one is a gap.
type Follower struct {
	rounds *assembler
	grants []grant
}

type grant struct{ from, to int }

// NewFollower returns a follower that hands whole rounds to use, in rising order.
func NewFollower(taps plan.Observer, use func(round int, psi, w [][]float64)) *Follower {
	return &Follower{rounds: newAssembler(taps, 0, use)}
}

// Expect announces the taps of some rounds, which follow all that were announced before.
func (f *Follower) Expect(from, to int) {
	f.grants = append(f.grants, grant{from, to})
	f.consume(0)
}

// Awaited returns the number of rounds that are announced, and neither used nor given up.
func (f *Follower) Awaited() (rounds int) {
	for _, g := range f.grants {
		rounds += g.to - max(g.from, f.rounds.next) + 1
	}
	return rounds
}

// Add takes in a message of taps, and keeps references into it.
func (f *Follower) Add(batch []byte) error {
	if err := f.rounds.add(kernel.Floats(batch)); err != nil {
		return fmt.Errorf("reading taps: %w", err)
	}
	f.consume(0)
	return nil
}

// GiveUp stops waiting for the rounds up to last, and uses those of them that are whole.
func (f *Follower) GiveUp(last int) { f.consume(last) }

// Cancel forgets what was announced, and returns the first round that has yet to be used.
func (f *Follower) Cancel() (next int) {
	f.grants = nil
	clear(f.rounds.pending)
	return f.rounds.next
}

func (f *Follower) consume(givenUp int) {
	for len(f.grants) > 0 {
		switch g := f.grants[0]; {
		case f.rounds.next < g.from:
			f.rounds.skipTo(g.from)
		case f.rounds.next > g.to:
			f.grants = slices.Delete(f.grants, 0, 1)
		case f.rounds.useNext():
		case f.rounds.next <= givenUp:
			f.rounds.skipNext()
		default:
			return
		}
	}
}
