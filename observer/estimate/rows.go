package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/recorded"
)

// rows keeps the latest batch of rounds for an estimator of recorded series, and the evidence of earlier batches.
type rows struct {
	taps, lanes int
	horizon     int
	capacity    int // in rounds

	// values holds the batch by round, tap and lane, with NaN for what is missing.
	values []float64
	// starts lists the rounds of the batch at which a run begins, but for the first.
	starts   []int
	evidence *recorded.Evidence
}

func newRows(taps, lanes, horizon int) *rows {
	// A batch should fit the processor's cache, but needs many rows for each series, and long runs.
	const batchValues, mostValues, rowsPerSeries, longRun, leastRounds = 1 << 19, 1 << 22, 64, 1024, 128
	perRound := taps * lanes
	wanted := max(batchValues/perRound, rowsPerSeries*taps/lanes, longRun)
	capacity := max(min(wanted, mostValues/perRound), leastRounds, 8*horizon)
	return &rows{taps: taps, lanes: lanes, horizon: horizon, capacity: capacity, evidence: recorded.NewEvidence(taps)}
}

func (r *rows) rounds() int { return len(r.values) / (r.taps * r.lanes) }

func (r *rows) add(psi [][]float64, heard []bool) {
	if r.rounds() >= r.capacity {
		r.evidence.Add(r.runs(), r.horizon)
		r.values, r.starts = r.values[:0], nil
	}
	for tap, heard := range heard {
		if heard {
			r.values = append(r.values, psi[tap]...)
		} else {
			r.values = append(r.values, slices.Repeat([]float64{math.NaN()}, r.lanes)...)
		}
	}
}

// skip passes over some rounds. A short gap keeps the phase of a season, and a long one starts a run.
func (r *rows) skip(rounds int) {
	const longGap = 256
	if rounds > longGap {
		r.restart()
		return
	}
	for range rounds {
		r.add(nil, make([]bool, r.taps))
	}
}

func (r *rows) restart() {
	if rounds := r.rounds(); rounds > 0 && (r.starts == nil || r.starts[len(r.starts)-1] < rounds) {
		r.starts = append(r.starts, rounds)
	}
}

// runs returns a copy of the batch, in which each lane of each run is a run.
func (r *rows) runs() (runs []recorded.Run) {
	from := 0
	for _, end := range append(slices.Clone(r.starts), r.rounds()) {
		for lane := 0; lane < r.lanes && end > from; lane++ {
			run := recorded.Run(slices.Collect(slices.Chunk(make([]float64, r.taps*(end-from)), end-from)))
			stride := r.taps * r.lanes
			for tap, series := range run {
				values := r.values[from*stride+tap*r.lanes+lane:]
				for row := range series {
					series[row] = values[row*stride]
				}
			}
			runs = append(runs, run)
		}
		from = end
	}
	return runs
}

// all returns the evidence of every round so far.
func (r *rows) all() *recorded.Evidence {
	e := r.evidence.Clone()
	e.Add(r.runs(), r.horizon)
	return e
}
