package observer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// assembler gathers the taps of each round, which come from several hosts, and
// hands the rounds on in rising order. Every observer gets its taps through one.
// The rounds that wait are bounded by the horizon, by the patience on the wall
// clock, or by an outside observer's credit.
type assembler struct {
	taps    plan.Observer
	use     func(round int, psi, w [][]float64)
	next    int // the first round that is neither used nor given up
	newest  int
	pending map[int]*tappedRound
}

type tappedRound struct {
	psi, w  [][]float64
	heard   []bool
	missing int
}

func newAssembler(taps plan.Observer, next int, use func(round int, psi, w [][]float64)) *assembler {
	return &assembler{taps: taps, use: use, next: next, pending: map[int]*tappedRound{}}
}

// add keeps references into batch.
func (in *assembler) add(batch []float64) error {
	var stray error
	err := proto.ReadTaps(batch, func(t proto.Tap) {
		i, tapped := slices.BinarySearch(in.taps.Agents, t.Agent)
		if !tapped {
			stray = fmt.Errorf("received the state of agent %d, which is not tapped", t.Agent)
		} else if t.Round >= in.next {
			in.round(t.Round).set(i, t)
		}
	})
	return cmp.Or(err, stray)
}

func (in *assembler) round(round int) *tappedRound {
	r := in.pending[round]
	if r != nil {
		return r
	}
	taps := len(in.taps.Agents)
	r = &tappedRound{psi: make([][]float64, taps), heard: make([]bool, taps), missing: taps}
	if in.taps.Taps == plan.TapsState {
		r.w = make([][]float64, taps)
	}
	in.pending[round] = r
	in.newest = max(in.newest, round)
	return r
}

func (r *tappedRound) set(i int, t proto.Tap) {
	r.psi[i] = t.Psi
	if r.w != nil && t.Psi != nil {
		r.w[i] = t.W
	}
	if !r.heard[i] {
		r.heard[i] = true
		r.missing--
	}
}

// useNext hands on the next round, if it is whole.
func (in *assembler) useNext() bool {
	r := in.pending[in.next]
	if r == nil || r.missing > 0 {
		return false
	}
	in.use(in.next, r.psi, r.w)
	in.skipNext()
	return true
}

func (in *assembler) skipNext() {
	delete(in.pending, in.next)
	in.next++
}

// useThrough hands on what there is of the rounds up to last. A tap that has
// not come counts as silent.
func (in *assembler) useThrough(last int) {
	if last < in.next {
		return
	}
	for _, round := range slices.Sorted(maps.Keys(in.pending)) {
		if round <= last {
			in.use(round, in.pending[round].psi, in.pending[round].w)
		}
	}
	in.skipTo(last + 1)
}

// skipTo forgets the rounds before next.
func (in *assembler) skipTo(next int) {
	maps.DeleteFunc(in.pending, func(round int, _ *tappedRound) bool { return round < next })
	in.next = next
}
