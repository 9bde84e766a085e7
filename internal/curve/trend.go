package curve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/internal/num"
)

// Trend is what a curve does at its end.
type Trend string

// The trends.
const (
	Level   Trend = "level"
	Falling Trend = "falling"
	Rising  Trend = "rising"
	// Unclear is a curve that is too short, noisy or broken to tell.
	Unclear Trend = "unclear"
)

const (
	batches = 18
	// A change of so many standard errors is no chance.
	likely, certain = 2.0, 4.0
	// The largest standard errors of a change that can still show that there is
	// none: in general, and where a slow change is to be expected.
	noisiestDB, noisiestSlowDB = 2.5, 0.5
	// slowShare is the least share of the rounds that can rule out a slow change.
	slowShare = 0.4
	// stillDB is a change that would stay below 1 dB if it went on for 8 times the run's length.
	stillDB = 0.04
	// remainderDB is how far a curve that slows down may be from its limit.
	remainderDB = 0.3
)

// shares are those of a curve's rounds, counted back from its end, that a trend is sought in.
var shares = []float64{0.2, 0.3, 0.45, 0.65, 0.85}

// Trend judges the error from the optimum, on rounds from since onward. It is
// Level if some segment at the end has no trend, and rules out those of the longer
// ones. Slow says that the error may move too slowly to show in a short or noisy segment.
func (c Curve) Trend(since int, slow bool) Trend {
	var segments []segment
	for _, share := range shares {
		s, ok := c.fit(since, share)
		if !ok || len(segments) > 0 && s.rounds == segments[len(segments)-1].rounds {
			break
		}
		segments = append(segments, s)
	}
	rangeDB := c.rangeDB()
	for i, s := range segments {
		longer := segments[i+1:]
		switch {
		case s.remainder() <= stillDB/4:
			return Level
		case slow && (s.rounds < slowShare*float64(c.Rounds()) || s.stdError > noisiestSlowDB):
		case s.still(rangeDB), !slow && s.remainder() <= remainderDB:
			return Level
		case s.moves(longer) && math.Abs(s.change) > 1:
			return direction(s.change)
		case !s.exceeds(likely) && s.stdError <= min(noisiestDB, rangeDB/8) && !s.mayContinue(longer):
			return Level
		}
	}
	for i, s := range segments {
		// A longer segment may reach back into a transient that is over.
		if s.moves(segments[i+1:]) && segments[0].change/s.continuedIn(segments[0]) > 0.3 {
			return direction(s.change)
		}
	}
	return Unclear
}

func direction(change float64) Trend {
	if change > 0 {
		return Rising
	}
	return Falling
}

// segment is a straight line through the means, in dB, of equal batches of rounds.
type segment struct {
	means  []float64
	rounds float64
	// change is the line's, from end to end. Noise is the deviation of one batch,
	// raised so that batches may be taken as independent.
	change, stdError, noise float64
}

// fit reports false if some batch has no value.
func (c Curve) fit(since int, share float64) (segment, bool) {
	last := c.Rounds()
	width := min(int(share*float64(last)), last-since+1) / batches
	if width == 0 {
		return segment{}, false
	}
	s := segment{rounds: float64(width * batches)}
	var times, squares []float64
	for i := range batches {
		end := last - (batches-1-i)*width
		msd, _ := c.Mean(end-width+1, end)
		if !num.Finite(Decibels(msd)) {
			return s, false
		}
		t := (float64(i)+0.5)/batches - 0.5
		s.means = append(s.means, Decibels(msd))
		times = append(times, t)
		squares = append(squares, t*t)
	}
	// A bend is no noise. The times are symmetric, so it can be fitted apart from the line.
	_, s.change = stat.LinearRegression(times, s.means, nil, false)
	level, bend := stat.LinearRegression(squares, s.means, nil, false)
	var energy, lagged, previous float64
	for i, mean := range s.means {
		residual := mean - level - s.change*times[i] - bend*squares[i]
		energy += residual * residual
		lagged += residual * previous
		previous = residual
	}
	if energy > 0 {
		// Fitting three terms lowers the residuals' correlation by about 3/batches.
		correlation := min(max(lagged/energy+3.0/batches, 0), 0.7)
		s.noise = math.Sqrt(energy / (batches - 3) * (1 + correlation) / (1 - correlation))
	}
	s.stdError = s.noise * math.Sqrt(12.0/batches)
	return s, true
}

func (s segment) exceeds(stdErrors float64) bool { return math.Abs(s.change) > stdErrors*s.stdError }

// moves reports a trend that is no chance. Slow noise can mimic one in a single
// segment, so the next longer must agree, unless there is hardly any noise.
func (s segment) moves(longer []segment) bool {
	const overwhelming = 15
	return s.exceeds(overwhelming) || s.exceeds(certain) && (len(longer) == 0 || longer[0].exceeds(certain) && longer[0].change*s.change > 0)
}

// continuedIn returns the change that the segment's trend would make in its end.
func (s segment) continuedIn(end segment) float64 { return s.change * end.rounds / s.rounds }

// mayContinue reports whether s fails to rule out the trend of some longer segment.
func (s segment) mayContinue(longer []segment) bool {
	if len(longer) > 0 && longer[0].exceeds(likely) && s.change/longer[0].continuedIn(s) > 0.5 {
		return true
	}
	return slices.ContainsFunc(longer, func(l segment) bool {
		return l.exceeds(certain) && math.Abs(s.change-l.continuedIn(s)) < likely*s.stdError
	})
}

// still reports a curve that has all but stopped, after it moved by rangeDB.
// One that only ever crept has not.
func (s segment) still(rangeDB float64) bool {
	const slowdown = 50
	return math.Abs(s.change)+likely*s.stdError <= min(stillDB, rangeDB/slowdown)
}

// remainder continues the changes between the segment's thirds as a geometric
// series, and returns its sum. It is infinite unless they clearly shrink.
func (s segment) remainder() float64 {
	const third, slowest = batches / 3, 0.6
	middle := stat.Mean(s.means[third:2*third], nil)
	margin := s.noise * math.Sqrt(2.0/third)
	earlier := math.Abs(middle-stat.Mean(s.means[:third], nil)) - margin
	later := math.Abs(stat.Mean(s.means[2*third:], nil)-middle) + margin
	if later >= slowest*earlier {
		return math.Inf(1)
	}
	return later / (1 - later/earlier)
}

// rangeDB returns the range of the errors, in dB.
func (c Curve) rangeDB() float64 {
	low, high := math.Inf(1), 0.0
	for _, p := range c {
		if !math.IsNaN(p.MSD) {
			low = min(low, p.MSD)
			high = max(high, p.MSD)
		}
	}
	return Decibels(high / low)
}
