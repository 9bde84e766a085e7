package observer

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// assembler gathers the taps of each round, which come from several hosts. The
// rounds that wait are bounded by the horizon.
type assembler struct {
	observer plan.Observer
	next     int
	pending  map[int]*tappedRound
}

type tappedRound struct {
	psi, w  [][]float64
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
		r := a.pending[t.Round]
		if r == nil {
			taps := len(a.observer.Agents)
			r = &tappedRound{psi: make([][]float64, taps), missing: taps}
			if a.observer.Taps == plan.TapsState {
				r.w = make([][]float64, taps)
			}
			a.pending[t.Round] = r
		}
		r.psi[i] = t.Psi
		if r.w != nil {
			r.w[i] = t.W
		}
		r.missing--
	})
	if err != nil {
		return err
	}
	return stray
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
