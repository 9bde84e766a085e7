package estimate

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/observer/internal/recorded"
)

// rowBatch keeps the latest batch of rounds for an estimator of recorded series, and the evidence of earlier batches.
type rowBatch struct {
	taps, lanes int
	horizon     int
	capacity    int // in rounds
	// stimulated says that the runs may share a stimulus, as those of a file may.
	stimulated bool

	// values holds the batch by round, tap and lane, with NaN for what is missing.
	values []float64
	// starts lists the rounds of the batch at which a run begins, but for the first.
	starts   []int
	evidence *recorded.Evidence

	// copied is where runs puts the batch.
	copied  []float64
	scratch recorded.Scratch
}

func newRowBatch(taps, lanes, horizon int) *rowBatch {
	// A batch should fit the processor's cache, but needs many rows for each series, and long runs.
	const batchValues, mostValues, rowsPerSeries, longRun, leastRounds = 1 << 19, 1 << 22, 64, 1024, 128
	perRound := taps * lanes
	wanted := max(batchValues/perRound, rowsPerSeries*taps/lanes, longRun)
	capacity := max(min(wanted, mostValues/perRound), leastRounds, 8*horizon)
	return &rowBatch{
		taps: taps, lanes: lanes, horizon: horizon, capacity: capacity, evidence: recorded.NewEvidence(taps),
		// Pages that are never written cost nothing, and growing would copy the batch several times over.
		values: make([]float64, 0, capacity*perRound), copied: make([]float64, 0, capacity*perRound),
	}
}

func (r *rowBatch) rounds() int { return len(r.values) / (r.taps * r.lanes) }

func (r *rowBatch) add(psi [][]float64, heard []bool) {
	values := r.values
	for tap, heard := range heard {
		switch {
		case !heard:
			values = append(values, slices.Repeat([]float64{math.NaN()}, r.lanes)...)
		case r.lanes == 1: // which needs no call of memmove
			values = append(values, psi[tap][0])
		default:
			values = append(values, psi[tap]...)
		}
	}
	r.values = values
	if len(values) >= r.capacity*r.taps*r.lanes {
		r.addBatchTo(r.evidence)
		r.values = values[:0]
		r.starts = nil
	}
}

// endsSoon reports whether the batch is under way, and will end before the rounds so far have doubled.
func (r *rowBatch) endsSoon() bool {
	return len(r.values) > 0 && (r.evidence.Rows > 0 || 2*r.rounds() > r.capacity)
}

// skip passes over some rounds. A short gap keeps the phase of a season, and a long one starts a run.
func (r *rowBatch) skip(rounds int) {
	const longGap = 256
	if rounds > longGap {
		r.restart()
		return
	}
	for range rounds {
		r.add(nil, make([]bool, r.taps))
	}
}

func (r *rowBatch) restart() {
	if rounds := r.rounds(); rounds > 0 && (r.starts == nil || r.starts[len(r.starts)-1] < rounds) {
		r.starts = append(r.starts, rounds)
	}
}

// runs returns a copy of the batch, in which each lane of each run is a run. It is valid until the next call.
func (r *rowBatch) runs() (runs []recorded.Run) {
	r.copied = slices.Grow(r.copied[:0], len(r.values))
	free := r.copied[:len(r.values)]
	from := 0
	for _, end := range append(slices.Clone(r.starts), r.rounds()) {
		for lane := 0; lane < r.lanes && end > from; lane++ {
			run := recorded.Run(slices.Collect(slices.Chunk(free[:r.taps*(end-from)], end-from)))
			free = free[r.taps*(end-from):]
			r.fill(run, from, lane)
			runs = append(runs, run)
		}
		from = end
	}
	return runs
}

// fill copies one lane from a round on, in tiles that stay in the processor's cache.
func (r *rowBatch) fill(run recorded.Run, from, lane int) {
	const tileRows = 128
	stride, length := r.taps*r.lanes, len(run[0])
	for first := 0; first < length; first += tileRows {
		for tap, series := range run {
			values := r.values[(from+first)*stride+tap*r.lanes+lane:]
			tile := series[first:min(first+tileRows, length)]
			for row := range tile {
				tile[row] = values[row*stride]
			}
		}
	}
}

// all returns the evidence of every round so far.
func (r *rowBatch) all() *recorded.Evidence {
	e := r.evidence.Clone()
	r.addBatchTo(e)
	return e
}

func (r *rowBatch) addBatchTo(e *recorded.Evidence) {
	runs := r.runs()
	if r.stimulated {
		e.SeekStimulus(runs)
	}
	e.Add(runs, r.horizon, &r.scratch)
}
