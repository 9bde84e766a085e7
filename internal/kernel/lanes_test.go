package kernel

import (
	"math"
	"slices"
	"testing"
)

// integers returns n numbers from first on, of which some are special.
func (s source) integers(n int, first, spread, special int32) []int32 {
	v := make([]int32, n)
	for i := range v {
		v[i] = first + s.Int32N(spread)
		if s.IntN(5) == 0 {
			v[i] = special
		}
	}
	return v
}

// laneSet returns a set of any density.
func (s source) laneSet(n int) LaneSet {
	set, share := NewLaneSet(n), []float64{0, 0.03, 0.5, 0.8, 1}[s.IntN(5)]
	for lane := range n {
		set.AddIf(lane, s.Float64() < share)
	}
	return set
}

func sameLanes(t *testing.T, got LaneSet, n int, has func(lane int) bool) {
	t.Helper()
	for lane := range 64 * len(got) {
		if want := lane < n && has(lane); got.Has(lane) != want {
			t.Fatalf("lane %d of %d is in the set: %v, want %v", lane, n, !want, want)
		}
	}
}

func sameNumbers[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestLaneSetsCompareFillAndCopy(t *testing.T) {
	eachCase(t, func(t *testing.T, s source, n int) {
		set, v, limit := s.laneSet(n), s.vector(n), s.number()
		set.Below(v, limit)
		sameLanes(t, set, n, func(lane int) bool { return v[lane] < limit })

		whole := s.integers(n, -2, 6, Never)
		set.AtMost(whole, 1)
		sameLanes(t, set, n, func(lane int) bool { return whole[lane] <= 1 })

		set = s.laneSet(n)
		want := slices.Clone(whole)
		for lane := range want {
			if set.Has(lane) {
				want[lane] = -7
			}
		}
		set.Fill(whole, -7)
		sameNumbers(t, whole, want)

		from := s.vector(s.IntN(4) * n)
		s.sameEffect(t, len(from), func(o []float64) { set.Copy(o, from, n) }, func(o []float64) {
			for i := range o {
				if set.Has(i % n) {
					o[i] = from[i]
				}
			}
		})
	})
}

func TestDelaysAreAddedAndFallDue(t *testing.T) {
	const limit, now = 1 << 30, 2_000_000_000
	eachCase(t, func(t *testing.T, s source, n int) {
		delays, u := s.integers(n, 0, 3, limit), make([]float64, n)
		low, span := float64(s.IntN(9)-6)/2, []float64{0, 5, 2.3, 1e7}[s.IntN(4)]
		want, wantDue, wantRaised, wantSum := slices.Clone(delays), slices.Repeat([]int32{Never}, n), 0, 0
		for lane := range u {
			u[lane] = s.Float64()
			if rounds := math.Ceil(low + float64(u[lane]*span)); rounds > 0 && want[lane] < limit {
				want[lane] += int32(rounds)
				wantRaised++
				wantSum += int(rounds)
			}
			if want[lane] < limit {
				wantDue[lane] = now + want[lane]
			}
		}
		raised, sum := AddDelays(delays, u, low, span, limit)
		sameNumbers(t, delays, want)
		sameNumbers(t, []int{raised, sum}, []int{wantRaised, wantSum})
		due := make([]int32, n)
		SetDue(due, delays, now, limit)
		sameNumbers(t, due, wantDue)
	})
}

func TestOnlyANewerFrameIsTakenIn(t *testing.T) {
	const sent, now = 10, 12
	eachCase(t, func(t *testing.T, s source, n int) {
		due, before, newer := s.integers(n, 11, 5, Never), s.integers(n, 8, 5, 0), s.laneSet(n)
		wantDue, wantHeld, wantArrived, wantNext := slices.Clone(due), slices.Clone(before), 0, int32(Never)
		for lane := range due {
			if due[lane] > now {
				wantNext = min(wantNext, due[lane])
				continue
			}
			wantArrived++
			wantDue[lane] = Never
			wantHeld[lane] = max(before[lane], sent)
		}
		held := slices.Clone(before)
		arrived, next := Arrive(newer, due, held, sent, now)
		sameNumbers(t, due, wantDue)
		sameNumbers(t, held, wantHeld)
		sameNumbers(t, []int{arrived, int(next)}, []int{wantArrived, int(wantNext)})
		sameLanes(t, newer, n, func(lane int) bool { return held[lane] != before[lane] })
	})
}

func TestAgesAreSummedWithoutOverflow(t *testing.T) {
	const now = 2_000_000_000
	eachCase(t, func(t *testing.T, s source, n int) {
		held, before, unchanged := s.integers(n, now-3, 4, 1), s.integers(n, now-3, 4, 0), s.laneSet(n)
		want := make([]int, 3)
		for lane := range held {
			if age := int(now - held[lane]); held[lane] != before[lane] && age > 0 {
				want = []int{want[0] + 1, want[1] + age, max(want[2], age)}
			}
		}
		positive, sum, largest := Ages(unchanged, held, before, now)
		sameNumbers(t, []int{positive, sum, int(largest)}, want)
		sameLanes(t, unchanged, n, func(lane int) bool { return held[lane] == before[lane] })
	})
}
