package observer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// assembler gathers the taps of each round, which come from several hosts. The
// rounds that wait are bounded by the horizon, or by an outside observer's credit.
type assembler struct {
	observer plan.Observer
	next     int
	pending  map[int]*tappedRound
}

type tappedRound struct {
	psi, w  [][]float64
	heard   []bool
	missing int
}

func newAssembler(observer plan.Observer, next int) *assembler {
	return &assembler{observer: observer, next: next, pending: map[int]*tappedRound{}}
}

// add keeps references into batch.
func (a *assembler) add(batch []byte) error {
	var stray error
	err := proto.ReadTaps(batch, func(t proto.Tap) {
		i, tapped := slices.BinarySearch(a.observer.Agents, t.Agent)
		if !tapped {
			stray = fmt.Errorf("received the state of agent %d, which is not tapped", t.Agent)
			return
		}
		if t.Round < a.next {
			return
		}
		r := a.pending[t.Round]
		if r == nil {
			taps := len(a.observer.Agents)
			r = &tappedRound{psi: make([][]float64, taps), heard: make([]bool, taps), missing: taps}
			if a.observer.Taps == plan.TapsState {
				r.w = make([][]float64, taps)
			}
			a.pending[t.Round] = r
		}
		r.psi[i] = t.Psi
		if r.w != nil {
			r.w[i] = t.W
		}
		if !r.heard[i] {
			r.heard[i] = true
			r.missing--
		}
	})
	if err != nil {
		return err
	}
	return stray
}

// skipTo forgets the rounds before next.
func (a *assembler) skipTo(next int) {
	maps.DeleteFunc(a.pending, func(round int, _ *tappedRound) bool { return round < next })
	a.next = next
}

// pop hands over the next round if it is whole.
func (a *assembler) pop(use func(round int, psi, w [][]float64)) bool {
	r := a.pending[a.next]
	if r == nil || r.missing > 0 {
		return false
	}
	use(a.next, r.psi, r.w)
	delete(a.pending, a.next)
	a.next++
	return true
}
