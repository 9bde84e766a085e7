package round

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/num"
)

// line is the receiving end of a link under faults. In each trial it holds the
// newest frame that has arrived, and it queues those still on their way.
type line struct {
	guarded bool // frames may be missing, so the line keeps what it hears
	unheard bool
	effects []*effect
	share   float64 // of the size of the agent's weights, where it damps for staleness

	held   []float64
	stamps []int32 // the round in which each trial's held values were sent, or 0
	whole  int32   // the last round whose frame came on time in every trial

	replaced bool // the agent's own ψ stood in for the first trial's when it last coped

	// The queue is oldest first, and no longer than the longest delay. Beyond its
	// length lie spent parcels, whose memory is used again.
	queue  []parcel
	ageing []int32
}

// parcel is a frame on its way.
type parcel struct {
	sent   int32
	next   int32   // the earliest of due
	due    []int32 // the round in which it arrives in each trial
	values []float64
}

const never = math.MaxInt32

func (l *line) forget() { l.held, l.stamps, l.queue, l.whole = nil, nil, nil, 0 }

// accept takes in the frame on the bench, which was sent in round.
func (l *line) accept(b *bench, round int32) {
	frame := &b.frame
	switch {
	case frame.Late:
		l.enqueue(frame, round)
	case frame.Losses == 0:
		copy(l.held, frame.Values.V)
		for lane := range l.stamps {
			l.stamps[lane] = round
		}
		l.whole = round
	default:
		n := 0
		for lane, delay := range frame.Delay {
			b.lanes[n] = int32(lane)
			n += num.Bit[int](delay == 0)
		}
		l.take(frame.Values.V, b.lanes[:n], round)
	}
}

func (l *line) enqueue(frame *fault.Frame, round int32) {
	l.queue = slices.Grow(l.queue, 1)[:len(l.queue)+1]
	p := &l.queue[len(l.queue)-1]
	p.values, p.due = append(p.values[:0], frame.Values.V...), append(p.due[:0], frame.Delay...)
	next := int32(never)
	for lane, delay := range p.due {
		due := round + delay
		if delay >= fault.Lost {
			due = never
		}
		p.due[lane], next = due, min(next, due)
	}
	p.sent, p.next = round, next
}

// deliver takes in what is due by round, and returns in how many trials a frame
// came no sooner than a newer one.
func (l *line) deliver(b *bench, round int32) (overtaken int) {
	for i := len(l.queue) - 1; i >= 0; i-- {
		p := &l.queue[i]
		if p.next > round {
			continue
		}
		newest, arrived, next := 0, 0, int32(never)
		stamps, lanes := l.stamps[:len(p.due)], b.lanes[:len(p.due)]
		for lane, due := range p.due {
			arrives := num.Bit[int](due <= round)
			lanes[newest] = int32(lane)
			newest, arrived = newest+arrives&num.Bit[int](stamps[lane] < p.sent), arrived+arrives
			due |= never & -int32(arrives)
			p.due[lane], next = due, min(next, due)
		}
		l.take(p.values, lanes[:newest], p.sent)
		p.next, overtaken = next, overtaken+arrived-newest
	}
	kept := 0
	for i := range l.queue {
		if l.queue[i].next != never {
			l.queue[kept], l.queue[i] = l.queue[i], l.queue[kept]
			kept++
		}
	}
	l.queue = l.queue[:kept]
	return overtaken
}

// take holds some trials of a frame.
func (l *line) take(values []float64, lanes []int32, sent int32) {
	copyLanes(l.held, values, lanes, len(l.stamps))
	for _, lane := range lanes {
		l.stamps[lane] = sent
	}
}

// ages returns how old each trial's values are, or nil if all are fresh.
func (l *line) ages(round int) []int32 {
	if !l.guarded || int(l.whole) == round {
		return nil
	}
	l.ageing = l.ageing[:0]
	for _, stamp := range l.stamps {
		l.ageing = append(l.ageing, int32(round)-stamp)
	}
	return l.ageing
}

// copyLanes copies the listed lanes of each row.
func copyLanes(to, from []float64, lanes []int32, width int) {
	if len(lanes) == width {
		copy(to, from)
		return
	}
	for ; len(to) > 0; to, from = to[width:], from[width:] {
		to, from := to[:width], from[:width]
		for _, lane := range lanes {
			to[lane] = from[lane]
		}
	}
}
