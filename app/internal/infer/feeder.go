package infer

import (
	"errors"
	"math"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// feeder hands rounds, from any number of files, to one tomograph.
type feeder struct {
	options Options
	taps    plan.Observer
	truth   *graph.Graph
	queue   *queue
	notes   []string

	columns []string // of the first file
	order   []int    // for each series of this file, its place among those columns
	width   int      // how many runs take turns
	// values holds the round by column and then run.
	values []float64
	// absent counts the rounds for which each value has been missing.
	absent  []int
	present int // the values in this round

	round, sinceStart, runs int
	// inGap says that no round has had a value since the last gap began.
	inGap         bool
	gaps, missing int

	overlaps overlapFinder
}

// A missing value is bridged by the last one for so many rounds. After that its
// series counts as hidden, until it returns. Leaving out every window that has
// a hole would leave nothing of a file with a hole in every tenth row.
const maxHeld = 4

// begin makes the tomograph for the first file, and checks that a later one matches it.
func (f *feeder) begin(r *reader) error {
	if f.queue == nil {
		if err := f.create(r); err != nil {
			return err
		}
	}
	f.order = f.order[:0]
	for _, name := range r.names {
		f.order = append(f.order, slices.Index(f.columns, name))
	}
	switch {
	case len(f.order) != len(f.columns) || slices.Contains(f.order, -1):
		return r.errorf("its series %s are not the first file's, %s; --columns chooses some", format.List(r.names), format.List(f.columns))
	case len(r.lanes) != f.width:
		return r.errorf("%d runs take turns here, and %d in the first file", len(r.lanes), f.width)
	}
	return nil
}

func (f *feeder) create(r *reader) error {
	f.columns, f.width = r.names, len(r.lanes)
	f.describe(r)
	tomograph, err := estimate.NewTomograph(f.taps)
	if err != nil {
		if keyed, ok := errors.AsType[*section.Error](err); ok && keyed.Key == "agents" {
			return r.errorf("%w; choose the series with --columns, or give --transpose if each is a row", keyed.Err)
		}
		return err
	}
	if f.options.Truth != nil {
		if err := f.matchTruth(r.file.Header != nil); err != nil {
			return r.errorf("%w", err)
		}
	}
	f.values = make([]float64, len(f.columns)*f.width)
	f.absent = make([]int, len(f.columns)*f.width)
	f.queue = newQueue(tomograph, len(f.taps.Names), f.width)
	return nil
}

// describe tells the tomograph what the file shows of the system.
func (f *feeder) describe(r *reader) {
	o := f.options
	f.taps = plan.Observer{
		Names: r.names, Trials: 1, Taps: plan.TapsPsi, Recorded: true, FromRound: math.MinInt,
		Estimator: o.Estimator, Level: o.Level, Directed: o.Directed, Window: o.Window, Lags: o.Lags,
	}
	half := len(r.names) / 2
	if r.recording && slices.EqualFunc(r.names[:half], r.names[half:], func(psi, w string) bool { return w == series.WPrefix+psi }) {
		f.taps.Names = r.names[:half]
		f.taps.Taps = plan.TapsState
		f.taps.Adapts = true
	}
	// Each run has a mean of its own, but for the trials of a recording.
	if r.recording {
		f.taps.Trials = series.Trials(r.lanes)
	}
	f.taps.Dims = slices.Repeat([]int{f.width / f.taps.Trials}, len(f.taps.Names))
}

func (f *feeder) newRun() {
	f.runs++
	if f.runs > 1 {
		f.queue.restart()
	}
	f.sinceStart = 0
	f.forget()
}

func (f *feeder) gap(rounds int) {
	if !f.inGap {
		f.gaps++
	}
	f.inGap = true
	f.round += rounds
	f.forget()
}

// forget keeps the last values from bridging the next round's holes.
func (f *feeder) forget() {
	for i := range f.absent {
		f.absent[i] = maxHeld
	}
}

func (f *feeder) put(lane int, values []float64) {
	for i, value := range values {
		at := f.order[i]*f.width + lane
		if !math.IsNaN(value) {
			f.values[at], f.absent[at] = value, 0
			f.present++
			continue
		}
		f.missing++
		f.absent[at]++
		if f.absent[at] > maxHeld {
			f.values[at] = value
		}
	}
}

func (f *feeder) endRound() {
	f.round++
	f.sinceStart++
	present := f.present
	f.present = 0
	if present == 0 {
		f.gap(0)
		return
	}
	f.inGap = false
	if f.sinceStart > f.options.Skip {
		f.queue.add(f.round, f.values)
	}
}

func (f *feeder) addSummaryNotes() {
	if runs := f.runs * f.width; runs > 1 {
		f.notef("%d runs were pooled", runs)
	}
	if f.gaps > 0 {
		f.notef("no samples were paired across the gaps in time, of which there are %d", f.gaps)
	}
	if f.missing > 0 {
		f.notef("%d cells are missing: the last value stands in for up to %d rows, and then the series counts as hidden until it returns",
			f.missing, maxHeld)
	}
}
