package observer

import (
	"cmp"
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
	newest   int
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
		if !a.addTap(t) {
			stray = fmt.Errorf("received the state of agent %d, which is not tapped", t.Agent)
		}
	})
	return cmp.Or(err, stray)
}

// addTap reports whether the agent is tapped.
func (a *assembler) addTap(t proto.Tap) bool {
	i, tapped := slices.BinarySearch(a.observer.Agents, t.Agent)
	if !tapped || t.Round < a.next {
		return tapped
	}
	r := a.pending[t.Round]
	if r == nil {
		taps := len(a.observer.Agents)
		r = &tappedRound{psi: make([][]float64, taps), heard: make([]bool, taps), missing: taps}
		if a.observer.Taps == plan.TapsState {
			r.w = make([][]float64, taps)
		}
		a.pending[t.Round], a.newest = r, max(a.newest, t.Round)
	}
	if r.psi[i] = t.Psi; r.w != nil && t.Psi != nil {
		r.w[i] = t.W
	}
	if !r.heard[i] {
		r.heard[i] = true
		r.missing--
	}
	return true
}

// popThrough hands over what there is of the rounds up to last. A tap that has
// not come counts as silent.
func (a *assembler) popThrough(last int, use func(round int, psi, w [][]float64)) {
	if last < a.next {
		return
	}
	for _, round := range slices.Sorted(maps.Keys(a.pending)) {
		if round <= last {
			use(round, a.pending[round].psi, a.pending[round].w)
		}
	}
	a.skipTo(last + 1)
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
