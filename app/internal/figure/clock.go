package figure

import (
	"slices"
	"sort"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
)

// Clock tells when each round ends. The zero Clock tells nothing.
type Clock struct {
	simulated       bool
	rounds, seconds []float64 // from round 0; it is linear between them, and beyond the last
}

// PacedClock has rounds of equal length.
func PacedClock(seconds float64) Clock {
	return Clock{false, []float64{0, 1}, []float64{0, seconds}}
}

// SimulatedClock reads the times of a curve.
func SimulatedClock(c curve.Curve) Clock {
	if len(c) == 0 {
		return Clock{}
	}
	clock := Clock{true, []float64{0}, []float64{0}}
	for _, p := range c {
		clock.rounds = append(clock.rounds, float64(p.Round))
		clock.seconds = append(clock.seconds, p.Seconds)
	}
	return clock
}

// MeanClock averages the clocks of runs that differ in their seed, as far as all of them go.
func MeanClock(clocks []Clock) Clock {
	mean := slices.MinFunc(clocks, func(a, b Clock) int { return len(a.rounds) - len(b.rounds) })
	mean.seconds = make([]float64, len(mean.rounds))
	for i, round := range mean.rounds {
		for _, c := range clocks {
			mean.seconds[i] += c.at(round) / float64(len(clocks))
		}
	}
	return mean
}

func (c Clock) known() bool { return c.rounds != nil }

func (c Clock) at(round float64) float64 {
	after := min(max(sort.SearchFloat64s(c.rounds, round), 1), len(c.rounds)-1)
	rate := (c.seconds[after] - c.seconds[after-1]) / (c.rounds[after] - c.rounds[after-1])
	return c.seconds[after] + rate*(round-c.rounds[after])
}

func (c Clock) equal(d Clock) bool {
	return slices.Equal(c.rounds, d.rounds) && slices.Equal(c.seconds, d.seconds)
}

// timed reports whether every series can be drawn against time, and whether all of it is simulated.
func (ch Chart) timed() (timed, simulated bool) {
	timed = ch.X.rounds && len(ch.Series) > 0 && !slices.ContainsFunc(ch.Series, func(s Series) bool { return !s.Clock.known() })
	return timed, timed && !slices.ContainsFunc(ch.Series, func(s Series) bool { return !s.Clock.simulated })
}

// inSeconds reports whether the chart is drawn against time, as it is by default where that is simulated.
func (ch Chart) inSeconds() bool {
	timed, simulated := ch.timed()
	return timed && ch.options.X == scenario.PlotSeconds || simulated && ch.options.X == ""
}

// againstTime turns a timed chart's rounds into seconds.
func (ch Chart) againstTime() Chart {
	label := "time at the pace (s)"
	if _, simulated := ch.timed(); simulated {
		label = "simulated time (s)"
	}
	ch.X = Axis{Label: label, Include: []float64{0}}.With(ch.options.Seconds)
	ch.faultClock = ch.Series[0].Clock
	ch.Series = slices.Clone(ch.Series)
	for i := range ch.Series {
		s := &ch.Series[i]
		s.X = slices.Clone(s.X)
		for j, round := range s.X {
			s.X[j] = s.Clock.at(round)
		}
		if !s.Clock.equal(ch.faultClock) {
			ch.Faults = nil // the shading would be true of only some
		}
	}
	return ch
}

// faultX returns where a fault's round lies on the X axis.
func (ch Chart) faultX(round int) float64 {
	if ch.faultClock.known() {
		return ch.faultClock.at(float64(round))
	}
	return float64(round)
}
