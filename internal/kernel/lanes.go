package kernel

import (
	"iter"
	"math"
	"math/bits"

	"github.com/psimesh/psimesh/internal/num"
)

// These kernels treat lanes apart, as faults do. They have no branch that depends
// on a lane, since a random one would often be mispredicted. The assembly takes the
// lanes in eights, and says how many it has left to the portable loop.

// LaneSet has a bit for each lane.
type LaneSet []uint64

// NewLaneSet returns an empty set with room for so many lanes.
func NewLaneSet(lanes int) LaneSet { return make(LaneSet, (lanes+63)/64) }

// Has reports whether a lane is in the set.
func (s LaneSet) Has(lane int) bool { return s[uint(lane)/64]>>(uint(lane)%64)&1 != 0 }

// AddIf adds a lane to the set if the condition holds.
func (s LaneSet) AddIf(lane int, condition bool) {
	s[uint(lane)/64] |= num.Bit[uint64](condition) << (uint(lane) % 64)
}

// Len returns the number of lanes in the set.
func (s LaneSet) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the lanes of the set, in order.
func (s LaneSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Choose takes from other the lanes that are in where, and keeps its own elsewhere.
func (s LaneSet) Choose(other, where LaneSet) {
	for i := range s {
		s[i] = s[i]&^where[i] | other[i]&where[i]
	}
}

func (s LaneSet) need(lanes int) {
	if 64*len(s) < lanes {
		panic(tooShort)
	}
}

// Below makes s the lanes in which v is less than limit.
func (s LaneSet) Below(v []float64, limit float64) {
	s.need(len(v))
	clear(s)
	for lane := below(s, v, limit); lane < len(v); lane++ {
		s.AddIf(lane, v[lane] < limit)
	}
}

// AtMost makes s the lanes in which v is no more than limit.
func (s LaneSet) AtMost(v []int32, limit int32) {
	s.need(len(v))
	clear(s)
	for lane := atMost(s, v, limit); lane < len(v); lane++ {
		s.AddIf(lane, v[lane] <= limit)
	}
}

// Fill sets v to value in the lanes of s.
func (s LaneSet) Fill(v []int32, value int32) {
	s.need(len(v))
	for lane := fill(s, v, value); lane < len(v); lane++ {
		v[lane] ^= (v[lane] ^ value) & -num.Bit[int32](s.Has(lane))
	}
}

// Copy copies the lanes of s in each row of from. The set has none past the given number.
func (s LaneSet) Copy(to, from []float64, lanes int) {
	const sparse = 16 // with fewer than one lane in so many, most cache lines need not be read
	s.need(lanes)
	need(from, len(to))
	chosen, done := s.Len(), 0
	if chosen == lanes {
		copy(to, from)
		return
	}
	if chosen*sparse > lanes {
		done = copyLanes(s, to, from, len(to)/lanes, lanes)
	}
	for i := done / 64; i < len(s); i++ {
		for word := s[i] & (math.MaxUint64 << max(done-64*i, 0)); word != 0; word &= word - 1 {
			for at := 64*i + bits.TrailingZeros64(word); at < len(to); at += lanes {
				to[at] = from[at]
			}
		}
	}
}

// Never is a round that does not come.
const Never = math.MaxInt32

// AddDelays adds ⌈low + u·span⌉, where that is positive, to each delay that is less than limit.
// It returns how many it has raised, and by how much in all. No sum may pass 32 bits.
func AddDelays(delays []int32, u []float64, low, span float64, limit int32) (raised, sum int) {
	need(u, len(delays))
	lane, raised, sum := addDelays(delays, u, low, span, limit)
	for ; lane < len(delays); lane++ {
		rounds := max(int32(math.Ceil(low+float64(u[lane]*span))), 0) & -num.Bit[int32](delays[lane] < limit)
		delays[lane] += rounds
		raised += num.Bit[int](rounds > 0)
		sum += int(rounds)
	}
	return raised, sum
}

// SetDue sets due to now + delay in each lane, or to Never where the delay is not less than limit.
func SetDue(due, delays []int32, now, limit int32) {
	need(delays, len(due))
	for lane := setDue(due, delays, now, limit); lane < len(due); lane++ {
		due[lane] = Never & (now + delays[lane] | -num.Bit[int32](delays[lane] >= limit))
	}
}

// Arrive takes in a frame that was sent in some round, in each lane in which it is due by
// now. There due becomes Never and, if the frame is newer than what is held, held becomes
// sent. Those lanes are put in newer. It returns how many were due, and the earliest due that is left.
func Arrive(newer LaneSet, due, held []int32, sent, now int32) (arrived int, next int32) {
	newer.need(len(due))
	need(held, len(due))
	clear(newer)
	lane, arrived, next := arrive(newer, due, held, sent, now)
	for ; lane < len(due); lane++ {
		arrives := num.Bit[int32](due[lane] <= now)
		arrived += int(arrives)
		newest := max(held[lane], sent&-arrives)
		newer.AddIf(lane, newest != held[lane])
		held[lane] = newest
		due[lane] |= Never & -arrives
		next = min(next, due[lane])
	}
	return arrived, next
}

// Ages puts in unchanged the lanes in which held equals before. Of the ages now − held in
// the other lanes, it returns how many are positive, their sum and the largest.
func Ages(unchanged LaneSet, held, before []int32, now int32) (positive, sum int, largest int32) {
	unchanged.need(len(held))
	need(before, len(held))
	clear(unchanged)
	lane, positive, sum, largest := ages(unchanged, held, before, now)
	for ; lane < len(held); lane++ {
		same := held[lane] == before[lane]
		unchanged.AddIf(lane, same)
		age := (now - held[lane]) & (num.Bit[int32](same) - 1)
		positive += num.Bit[int](age > 0)
		sum += int(age)
		largest = max(largest, age)
	}
	return positive, sum, largest
}
