package infer

import (
	"context"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/internal/series"
)

// reader turns one file's rows into rounds. It keeps the first rows until they
// have shown how the file is laid out, and then streams.
type reader struct {
	*feeder
	file      *series.File
	selection series.Selection
	label     int // the column that names each row's series, in long form, or −1
	headings  []string
	names     []string
	timeName  string // for messages
	recording bool   // the file is one that psimesh wrote
	rows      int
	ended     bool

	buffered    [][]float64
	layoutKnown bool
	// backwards says that the newest row comes first, so that all must be kept.
	backwards bool
	// counter says that the first series turned out to be the time.
	counter bool
	// lanes are the runs whose rows take turns, or the one whose rows follow one another.
	lanes []float64
	// step is the usual time between rounds, and one beyond maxStep is a gap.
	step, maxStep float64

	fed         int
	start, time float64 // of this run, and of its last round
	disordered  int
	// constant are the series that have kept the values of the first row.
	constant []int
	firstRow []float64
}

const (
	layoutRounds = 50
	day          = 24 * 60 * 60
)

// read feeds all rows, and returns the values that look like codes for a missing one.
func (r *reader) read(ctx context.Context) ([]format.Code, error) {
	if err := r.chooseColumns(); err != nil {
		return nil, r.errorf("%w", err)
	}
	rows := func(visit func([]float64) error) error { return r.file.Rows(r.selection, visit) }
	if r.label >= 0 {
		wide, err := r.widen()
		if err != nil {
			return nil, err
		}
		rows = wide.Each
	}
	names, extremes := r.names, format.NewExtremes(len(r.names))
	err := rows(func(row []float64) error {
		r.rows++
		if r.rows%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		extremes.Add(row[series.Lead:])
		return r.take(row)
	})
	if err != nil {
		return nil, err
	}
	r.note(r.file.Notes...)
	if r.recording {
		return nil, r.finish()
	}
	return extremes.Codes(names), r.finish()
}

func (r *reader) widen() (*series.Wide, error) {
	wide, err := r.file.Widen(r.selection, r.label)
	if err != nil {
		return nil, err
	}
	r.names = wide.Names
	if len(r.names) < 2 {
		return nil, r.errorf("links need at least two series, and the column %s names only %s", r.list(r.label), format.List(r.names))
	}
	return wide, nil
}

// checkAxes refuses a file that has far more series than samples.
func (r *reader) checkAxes() error {
	const fewestSamples = 8
	swapped := func(samples int) error {
		return r.errorf("the axes look swapped: there are %s of %d series; each series must be a column, and --transpose swaps the rows and columns",
			format.Count(samples, "sample"), len(r.names))
	}
	runs, length := r.file.Shape()
	switch count := len(r.names); {
	case r.recording || r.label >= 0:
	case runs > 1 && length < count && (length < fewestSamples || runs*length < count):
		return r.errorf("the axes look swapped: as runs × samples × series, each run has %s of %d series; --transpose reads it as runs × series × samples", format.Count(length, "sample"), count)
	case runs > 1 && length < count:
		r.notef("read as runs × samples × series, so each run has %d samples of %d series; --transpose reads it as runs × series × samples", length, count)
	case runs == 1 && count > 2*length && count >= fewestSamples:
		return swapped(length)
	case r.ended && count > 2*r.rows && count >= fewestSamples:
		return swapped(r.rows)
	}
	return nil
}

func (r *reader) take(row []float64) error {
	if r.layoutKnown && !r.backwards {
		return r.feedRow(row)
	}
	r.buffered = append(r.buffered, slices.Clone(row))
	full := len(r.buffered)*len(row) > series.MaxHeld
	due := r.rows >= layoutRounds && r.rows&(r.rows-1) == 0 // at powers of two, since counting the runs takes a pass
	switch {
	case full && r.layoutKnown:
		return r.errorf("time runs backwards, and the file is too large to turn round; put the oldest row first")
	case !r.layoutKnown && (full || due && r.rows >= min(layoutRounds*r.interleavedRuns(), 4*r.interleavedRuns()+1000)):
		return r.learnLayout()
	}
	return nil
}

// interleavedRuns counts the rows before the first one's run comes again.
func (r *reader) interleavedRuns() int {
	again := slices.IndexFunc(r.buffered[1:], func(row []float64) bool { return row[1] == r.buffered[0][1] })
	if again < 0 {
		return len(r.buffered)
	}
	return again + 1
}

func (r *reader) finish() error {
	r.ended = true
	if r.rows == 0 {
		return r.errorf("the file has no rows of numbers")
	}
	if !r.layoutKnown {
		if err := r.learnLayout(); err != nil {
			return err
		}
	}
	if r.backwards {
		r.note("the newest row comes first, so the rows were read from the end")
		slices.Reverse(r.buffered)
		slices.Reverse(r.lanes)
		if err := r.flush(); err != nil {
			return err
		}
	}
	if r.disordered > 1+r.rows/len(r.lanes)/20 {
		return r.errorf("the time, taken from %s, fails to advance in %d of %d rows. Sort the rows by time, or name the right columns with --time (or --time none); "+
			"if a column tells series or runs apart, name it with --series or --run", r.timeName, r.disordered, r.rows)
	}
	if r.disordered > 0 {
		r.notef("the time, taken from %s, fails to advance in %s, left in the file's order", r.timeName, format.Count(r.disordered, "row"))
	}
	return nil
}

func (r *reader) learnLayout() error {
	if err := r.checkAxes(); err != nil {
		return err
	}
	r.layoutKnown = true
	interleavedRuns := r.interleavedRuns()
	if interleavedRuns == len(r.buffered) && interleavedRuns > 1 {
		return r.errorf("no two rows belong to the same run by the column %s; if it is a series, name the series with --columns",
			r.list(r.selection.Run...))
	}
	for _, row := range r.buffered[:interleavedRuns] {
		r.lanes = append(r.lanes, row[1])
	}
	steps := r.steps(0)
	mayCount := r.selection.Time == nil && r.label < 0 && r.options.Time == "" && len(r.options.Columns) == 0
	if counts := r.steps(series.Lead); mayCount && len(counts) >= 5 && evenness(counts) > 0.9 && median(counts) != 0 {
		r.notef("the column %s counts in even steps, and is taken for the time", format.Quote(r.names[0]))
		r.counter = true
		r.timeName = format.Quote(r.names[0])
		r.names = r.names[1:]
		steps = counts
		if err := r.enoughSeries(); err != nil {
			return r.errorf("%w", err)
		}
	}
	if len(steps) > 0 {
		r.step, r.backwards = math.Abs(median(steps)), median(steps) < 0
		// Weekends, months of unequal length and a clock's jitter are no gaps.
		r.maxStep = 4.5 * r.step
		if r.recording || evenness(steps) > 0.7 && r.step != day {
			r.maxStep = 1.5 * r.step
		}
	}
	if r.recording {
		r.step, r.maxStep = 1, 1.5
	}
	if err := r.begin(r); err != nil || r.backwards {
		return err
	}
	return r.flush()
}

// steps lists, in rising order, how an entry of the buffered rows changes from round to round.
func (r *reader) steps(entry int) (steps []float64) {
	for i := len(r.lanes); i < len(r.buffered); i += len(r.lanes) {
		if step := r.buffered[i][entry] - r.buffered[i-len(r.lanes)][entry]; !math.IsNaN(step) {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return steps
}

func median(rising []float64) float64 { return rising[len(rising)/2] }

// evenness returns the share of steps that equal the median.
func evenness(rising []float64) (share float64) {
	for _, step := range rising {
		if math.Abs(step-median(rising)) <= 0.01*math.Abs(median(rising)) {
			share += 1 / float64(len(rising))
		}
	}
	return share
}

func (r *reader) flush() error {
	buffered := r.buffered
	r.buffered = nil
	for _, row := range buffered {
		if err := r.feedRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) feedRow(row []float64) error {
	time, run, values := row[0], row[1], row[series.Lead:]
	if r.counter {
		time, values = values[0], values[1:]
	}
	lane := r.fed % len(r.lanes)
	if len(r.lanes) > 1 && run != r.lanes[lane] {
		return r.errorf("the runs take turns at first, but row %d breaks their order; sort the rows by run, and then by time", r.fed+1)
	}
	if err := r.checkConstants(time, run, values); err != nil {
		return err
	}
	if lane == 0 {
		r.advance(time, run)
	}
	r.fed++
	r.put(lane, values)
	if lane == len(r.lanes)-1 {
		if r.overlaps.repeats(time, r.values) {
			return r.errorf("the rows up to row %d have come before, with the same times and values, and would count as new samples; "+
				"where exports overlap, keep each row once", r.fed)
		}
		r.endRound()
	}
	return nil
}

// checkConstants refuses a series that first changes where the time starts again.
// It labels the blocks of rows, as a sensor's number or its latitude does in long form.
func (r *reader) checkConstants(time, run float64, values []float64) error {
	if r.fed == 0 && !r.recording && r.label < 0 && len(r.options.Columns) == 0 {
		r.firstRow = slices.Clone(values)
		r.constant = slices.DeleteFunc(num.UpTo(len(values)), func(i int) bool { return math.IsNaN(values[i]) })
	}
	changed := func(i int) bool { return values[i] != r.firstRow[i] && !math.IsNaN(values[i]) }
	const shortestBlock = 8 // a shuffled table starts again within a few rows
	restarts := r.fed >= shortestBlock && run == r.lanes[0] && time < r.time && time <= r.start
	if i := slices.IndexFunc(r.constant, changed); i >= 0 && restarts {
		return r.errorf("the column %s changes only where the time starts again, so the blocks of rows may be series in long form, or runs of one system; "+
			"name the column that labels them with --series or --run, and the values with --columns", format.Quote(r.names[r.constant[i]]))
	}
	r.constant = slices.DeleteFunc(r.constant, changed)
	return nil
}

// advance starts a round, which may be the first of a run or follow a gap.
func (r *reader) advance(time, run float64) {
	switch step := time - r.time; {
	case r.fed == 0 || run != r.lanes[0] || step < 0 && time <= r.start:
		r.lanes[0], r.start = run, time
		r.newRun()
		if r.recording && r.runs == 1 && math.Abs(time) < 1<<53 {
			r.round = int(time) - 1
		}
	case step < 0:
		r.disordered++
		r.gap(1)
	case step == 0:
		r.disordered++
	case step > r.maxStep && r.step > 0:
		r.gap(int(min(math.Round(step/r.step)-1, 1e6)))
	}
	r.time = time
}

func (r *reader) errorf(text string, args ...any) error {
	return format.Errorf(r.file.Name, 0, text, args...)
}
