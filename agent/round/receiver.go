package round

import (
	"math"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// bench is the working memory of a disturbed Combine. Machines share it in turn.
type bench struct {
	frame  fault.Frame
	before []int32 // a line's stamps at the start of the round
	lanes  []int32 // room for a list of trials
	// ages is each trial's mean age of what the agent holds, and then the factor that damps it.
	ages []float64
}

func newBench(lanes int) *bench {
	return &bench{before: make([]int32, lanes), lanes: make([]int32, lanes), ages: make([]float64, lanes)}
}

func (m *Machine) combineDisturbed(s *learn.Step, payloads Payloads) error {
	b := m.program.benches.Get().(*bench)
	defer m.program.benches.Put(b)

	m.inbox.own, m.inbox.payloads = m.slots, Payloads{}
	clear(b.ages)
	for i := range payloads.Places {
		if err := m.receive(b, i, payloads.of(i)); err != nil {
			return err
		}
	}
	if !m.faults.idle {
		m.faults.damping = m.damping(b.ages)
		if err := m.learner.Combine(s, m.corrected()); err != nil {
			return err
		}
	}
	if !m.standing.Down && !m.standing.Unmeasured {
		m.meter.add(s.Round, m.cost.unshifted(s, m.w))
	}
	return nil
}

// receive leaves in a link's values what the agent takes its neighbour to have sent.
func (m *Machine) receive(b *bench, i int, payload []byte) error {
	l, line, round := &m.inbox.links[i], &m.faults.lines[i], int32(m.faults.round)
	came, closed := len(payload) > 0, line.unheard || m.standing.Down
	// Even a frame that is discarded is decoded, to keep the codec in step.
	if came || !closed && !line.guarded {
		if err := l.read(payload); err != nil {
			return err
		}
	}
	switch {
	case came && closed:
		m.tally.Dropped++
	case came && !line.guarded:
		m.tally.Delivered++
	case payload == nil && m.program.Deadlines && !closed:
		m.tally.Missed++
	}
	if !line.guarded || m.standing.Down || line.unheard && m.standing.Repaired {
		return nil
	}

	if m.program.OwnForMissing {
		copy(b.before, line.stamps)
	}
	if came && !closed {
		m.pass(&b.frame, i)
		line.accept(b, round)
	}
	if len(line.queue) > 0 {
		m.tally.Overtaken += float64(line.deliver(b, round)) / float64(len(line.stamps))
	}
	l.values = line.held
	if !m.faults.idle {
		m.cope(b, i)
	}
	return nil
}

// pass takes the frame of a link through its faults.
func (m *Machine) pass(frame *fault.Frame, i int) {
	l, lanes := &m.inbox.links[i], m.w.Lanes
	frame.Reset(learn.Mat{Dim: total(l.widths), Lanes: lanes, V: l.values})
	for _, e := range m.faults.lines[i].effects {
		frame.Key, frame.Tally = e.key.At(l.from, m.index, m.faults.round), &m.tally.Faults[e.index]
		if memory := m.faults.memories[e.index]; len(memory) > 0 {
			frame.Memory = memory[i*lanes : (i+1)*lanes]
		}
		frame.Tally.Seen += frame.Alive()
		e.passer.Pass(frame)
	}
	m.tally.Delivered += frame.Alive()
	m.tally.Dropped += 1 - frame.Alive()
}

// cope puts the agent's own ψ where a line has nothing fit to use, and counts
// how old the rest is.
func (m *Machine) cope(b *bench, i int) {
	line, round := &m.faults.lines[i], int32(m.faults.round)
	if line.whole == round {
		return
	}
	// Unless own ψ stands in for all that is missing, b.before is all zeros, and
	// so picks the trials that have never heard anything.
	missing, stale, ageSum, oldest := 0, 0, 0, int32(0)
	before, lanes := b.before[:len(line.stamps)], b.lanes[:len(line.stamps)]
	for lane, stamp := range line.stamps {
		unfit := num.Bit[int](stamp == before[lane])
		lanes[missing] = int32(lane)
		missing += unfit
		age := (round - stamp) & int32(unfit-1)
		stale, ageSum, oldest = stale+num.Bit[int](age > 0), ageSum+int(age), max(oldest, age)
	}
	if line.share > 0 {
		for lane, stamp := range line.stamps {
			b.ages[lane] += float64(line.share * float64(round-stamp))
		}
	}
	trials := float64(len(lanes))
	m.tally.Replaced += float64(missing) / trials
	m.tally.Stale += float64(stale) / trials
	m.tally.AgeSum += float64(ageSum) / trials
	m.tally.MaxAge = max(m.tally.MaxAge, float64(oldest))
	if line.replaced = missing > 0 && lanes[0] == 0; missing > 0 {
		m.standIn(i, lanes[:missing])
	}
}

// standIn writes the agent's own vectors over some trials of a link's.
func (m *Machine) standIn(i int, lanes []int32) {
	l := &m.inbox.links[i]
	for slot, own := range m.slots {
		theirs := learn.Mat{Dim: l.widths[slot], Lanes: own.Lanes, V: l.slot(slot, own.Lanes)}
		for d := range theirs.Dim {
			mine := d % own.Dim
			if m.row.Blocks && theirs.Dim == l.dim && own.Dim == m.w.Dim {
				mine = m.counterpart(i, d)
			}
			copyLanes(theirs.Row(d), own.Row(mine), lanes, own.Lanes)
		}
	}
}

// counterpart returns the agent's own coordinate that a neighbour's feeds most.
// With block weights the two need not be in the same place.
func (m *Machine) counterpart(i, coordinate int) int {
	dim, width := m.w.Dim, m.inbox.links[i].dim
	block := m.row.Values[dim*dim:]
	for _, earlier := range m.inbox.links[:i] {
		block = block[dim*earlier.dim:]
	}
	best := coordinate % dim
	for d := range dim {
		if math.Abs(block[d*width+coordinate]) > math.Abs(block[best*width+coordinate]) {
			best = d
		}
	}
	return best
}

// Heard sorts the neighbours by what the first trial had of them in the latest
// round: that round's ψ, an earlier one, or none.
func (m *Machine) Heard() (fresh, stale, missing []int) {
	for i, from := range m.inbox.neighbours {
		if !m.disturbed {
			fresh = append(fresh, from)
			continue
		}
		switch line := &m.faults.lines[i]; {
		case m.faults.idle || line.unheard && m.standing.Repaired:
			missing = append(missing, from)
		case !line.guarded || int(line.stamps[0]) == m.faults.round:
			fresh = append(fresh, from)
		case line.replaced:
			missing = append(missing, from)
		default:
			stale = append(stale, from)
		}
	}
	return fresh, stale, missing
}
