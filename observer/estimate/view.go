package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/proto/plan"
)

// layout places the taps among the channels: every ψ, and then every w. Where
// weights are multiples of I, a tap is one channel and its coordinates are groups.
type layout struct {
	moments.Shape
	// starts[tap] is a tap's first channel, and the last entry that of the first w.
	starts []int
	withW  bool
}

// scalar reports whether each coordinate is a sample of one and the same weight.
func scalar(o plan.Observer) bool {
	return slices.Min(o.Dims) == slices.Max(o.Dims) && (!o.Blocks || o.Dims[0] == 1)
}

// channels counts the series of ψ.
func channels(o plan.Observer) int { return newLayout(o, 0, false, false).Channels }

func newLayout(o plan.Observer, lags int, withW, trend bool) layout {
	l := layout{Shape: moments.Shape{Lags: lags, Groups: 1, Lanes: o.Trials, Trend: trend}, withW: withW}
	if scalar(o) {
		l.Groups = o.Dims[0]
	}
	l.starts = []int{0}
	for _, dim := range o.Dims {
		l.Channels += dim / l.Groups
		l.starts = append(l.starts, l.Channels)
	}
	if l.withW {
		l.Channels *= 2
	}
	return l
}

// view is the covariance of some taps. Their channels, in order, are its series.
type view struct {
	layout
	cov      *moments.Covariance
	directed bool
	members  []int // the taps
	channels []int // the channel of each series' ψ
	first    []int // each member's first series, and then their number
}

func newView(l layout, cov *moments.Covariance, taps []int, directed bool) *view {
	v := &view{layout: l, cov: cov, directed: directed, members: taps, first: []int{0}}
	for _, tap := range taps {
		for channel := l.starts[tap]; channel < l.starts[tap+1]; channel++ {
			v.channels = append(v.channels, channel)
		}
		v.first = append(v.first, len(v.channels))
	}
	return v
}

// psi returns the variables of every series' ψ, lag rounds ago.
func (v *view) psi(lag int) []int { return v.shifted(lag * v.Channels) }

// w returns the variables of every series' w, lag rounds ago.
func (v *view) w(lag int) []int { return v.shifted(lag*v.Channels + v.Channels/2) }

func (v *view) shifted(by int) []int {
	variables := make([]int, len(v.channels))
	for i, channel := range v.channels {
		variables[i] = channel + by
	}
	return variables
}

// lagged returns R_lag[i][j], the covariance of series i with series j, lag rounds earlier.
func (v *view) lagged(lag, i, j int) float64 {
	return v.cov.At(v.channels[i], lag*v.Channels+v.channels[j])
}

// flaw is the reason why a tap's series can tell nothing.
type flaw struct {
	tap  int
	what string
}

// screen returns the view without the taps that carry no noise of their own.
func (v *view) screen() (*view, []flaw) {
	n := len(v.channels)
	t := v.cov.Of(slices.Concat(v.psi(1), v.psi(0)))
	t.SweepFirst(n)
	var sound []int
	var flaws []flaw
	for m, tap := range v.members {
		what := ""
		for i := v.first[m]; i < v.first[m+1] && what == ""; i++ {
			_, residualVariance := ownFilter(v, i, v.Lags)
			switch {
			case t.Variance(n+i) <= 0:
				what = "is constant"
				if v.Trend {
					what += ", or a straight line"
				}
			case residualVariance <= moments.Dependent*t.Variance(n+i) || !t.Sweep(n+i):
				what = "has no noise of its own, as it duplicates other series or follows from their past"
			}
		}
		if what == "" {
			sound = append(sound, tap)
		} else {
			flaws = append(flaws, flaw{tap, what})
		}
	}
	return newView(v.layout, v.cov, sound, v.directed), flaws
}

// entrywise makes pairs from the weight, and its standard error, that series i gives series j.
func (v *view) entrywise(entry func(i, j int) (weight, stdError float64)) fitted {
	return func(from, to int) Pair {
		var block, stdErrors []float64
		statistic := 0.0
		for i := v.first[to]; i < v.first[to+1]; i++ {
			for j := v.first[from]; j < v.first[from+1]; j++ {
				weight, stdError := entry(i, j)
				block = append(block, weight)
				stdErrors = append(stdErrors, stdError)
				statistic += (weight / stdError) * (weight / stdError)
			}
		}
		return v.pair(to, block, stdErrors, statistic, v.cov.Freedom-len(v.channels))
	}
}

// pair makes a pair from a block and its Wald statistic, whose error variance had so much freedom.
func (v *view) pair(to int, block, stdErrors []float64, statistic float64, freedom int) Pair {
	p := Pair{Samples: v.cov.Samples, StdError: stdErrors[0], Z: deviate(statistic, len(block), freedom)}
	p.Weight = BlockWeight(block, v.first[to+1]-v.first[to])
	if len(block) > 1 {
		p.Block, p.BlockErrors = block, stdErrors
		p.StdError = math.Sqrt(squares(stdErrors) / float64(len(block)))
	}
	return p
}

// views returns the views to estimate from.
func (l layout) views(pools []pool, directed bool) (views []*view, flaws []flaw) {
	taps := len(l.starts) - 1
	rounds := make([]int, taps*taps)
	for _, c := range tapSets(pools) {
		// Hiding a tap can bias the rest, so fewer taps must bring many more rounds.
		better := func(a, b int) bool { return a != b && 2*c.rounds > 3*rounds[a*taps+b] }
		if !slices.ContainsFunc(c.taps, func(a int) bool {
			return slices.ContainsFunc(c.taps, func(b int) bool { return better(a, b) })
		}) {
			continue
		}
		v, found := l.view(c, directed)
		flaws = append(flaws, found...)
		if v == nil {
			continue
		}
		views = append(views, v)
		for _, a := range c.taps {
			for _, b := range c.taps {
				rounds[a*taps+b] = max(rounds[a*taps+b], c.rounds)
			}
		}
	}
	return views, flaws
}

// view returns the covariance of a set's sound taps, or nil if it has too few samples, or no pair.
func (l layout) view(c tapSet, directed bool) (*view, []flaw) {
	v := newView(l, moments.Pool(c.sets...), c.taps, directed)
	if v.cov.Freedom < l.leastSamples(len(v.channels)) {
		return nil, nil
	}
	v, flaws := v.screen()
	if len(v.members) < 2 {
		return nil, flaws
	}
	return v, flaws
}

// leastSamples leaves a regression on so many series room to judge its own error.
func (l layout) leastSamples(series int) int {
	const leastFreedom = 20
	switch {
	case l.Trend:
		return 2*series + l.Lags + leastFreedom
	case l.withW:
		return (2*l.Lags+1)*series + leastFreedom
	case l.Lags > regressionLags:
		return 2*l.Lags*series + leastFreedom
	}
	return 3*series + leastFreedom
}
