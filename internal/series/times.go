package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
)

// timeReader gives each row its time. While the cells so far fit several formats, as
// 01/02/2024 does, it holds the rows back, since a later cell may settle it.
type timeReader struct {
	file     *File
	calendar calendar
	visit    func([]float64) error

	candidates []candidate
	held       []float64
	width      int
	ordered    bool // the user gave the order of dates
}

// candidate is a format, with the times that it gives the rows that are held.
type candidate struct {
	timeFormat
	times []float64
}

func newTimeReader(f *File, s Selection, visit func([]float64) error) *timeReader {
	r := &timeReader{file: f, calendar: f.newCalendar(s.Time), visit: visit, width: Lead + len(s.Values), ordered: s.DateOrder != ""}
	for _, way := range f.timeFormats() {
		if way.order == "" || !r.ordered || way.order == s.DateOrder {
			r.candidates = append(r.candidates, candidate{timeFormat: way})
		}
	}
	return r
}

func (r *timeReader) add(row []float64) error {
	offset, err := r.calendar.seconds()
	if err != nil {
		return err
	}
	column := r.calendar.stamp
	if column < 0 {
		row[0] = offset
		return r.visit(row)
	}
	cell := r.file.Text(column)
	if r.candidates = fitting(r.candidates, cell, offset); len(r.candidates) == 0 {
		return r.file.Errorf(column, "%s is no time, or is not written like those above it; write times as 2024-01-31 14:30, "+
			"or give --time none if the rows are evenly spaced and the oldest is first", format.Quote(cell))
	}
	r.held = append(r.held, row...)
	// A number may always be just a number, so no later cell is sure to settle it.
	const enoughRows = 4096
	rows := len(r.held) / r.width
	if len(r.candidates) == 1 || len(r.held) > MaxHeld || rows >= enoughRows && rows&(rows-1) == 0 && r.clear() {
		return r.finish()
	}
	return nil
}

// fitting adds a cell's time to the candidates that can read it, and drops the others.
func fitting(candidates []candidate, cell string, offset float64) []candidate {
	kept, missing := candidates[:0], format.IsMissing(cell)
	for _, c := range candidates {
		time, ok := math.NaN(), true
		if !missing {
			time, ok = c.parse(cell)
		}
		if ok {
			c.times = append(c.times, time+offset)
			kept = append(kept, c)
		}
	}
	return kept
}

// clear reports whether one format is far more regular than the others.
func (r *timeReader) clear() bool {
	const margin = 5
	rank(r.candidates)
	return irregularity(r.candidates[1].times) > irregularity(r.candidates[0].times)+margin
}

// finish settles on the most regular format, and lets the held rows go.
func (r *timeReader) finish() error {
	if len(r.held) == 0 {
		return nil
	}
	rank(r.candidates)
	best := &r.candidates[0]
	for _, other := range r.candidates[1:] {
		if best.order == "" || other.order == "" || slices.Equal(best.times, other.times) {
			continue
		}
		name := format.Quote(r.file.Names()[r.calendar.stamp])
		if direction(best.times)*direction(other.times) == -1 {
			return format.Errorf(r.file.Name, 0, "the dates in %s run one way as %s and the other way as %s; say which they are with --dates", name, best.order, other.order)
		}
		r.file.Notef("the dates in %s could be %s, but are more regular as %s, and were read so; --dates overrides that", name, other.order, best.order)
		break
	}
	r.candidates = r.candidates[:1]
	for i, time := range best.times {
		row := r.held[i*r.width:][:r.width]
		row[0] = time
		if err := r.visit(row); err != nil {
			return err
		}
	}
	r.held = r.held[:0]
	best.times = best.times[:0]
	return nil
}

func rank(candidates []candidate) {
	const rounding = 1e-6
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(math.Round(irregularity(a.times)/rounding), math.Round(irregularity(b.times)/rounding))
	})
}

// steps lists how the time changes, where it does.
func steps(times []float64) (changes []float64) {
	for i := 1; i < len(times); i++ {
		if step := times[i] - times[i-1]; step != 0 && !math.IsNaN(step) {
			changes = append(changes, step)
		}
	}
	return changes
}

// irregularity adds up how far each step is from the usual one. Months of unequal length count as equal.
func irregularity(times []float64) (sum float64) {
	const reversal, slack = 10, 0.11
	changes := steps(times)
	slices.Sort(changes)
	for _, step := range changes {
		if ratio := step / changes[len(changes)/2]; ratio < 0 {
			sum += reversal
		} else if off := math.Abs(math.Log(ratio)); off > slack {
			sum += off
		}
	}
	return sum
}

// direction is 1 if times only rise, −1 if they only fall, and otherwise between. It is NaN if they stand still.
func direction(times []float64) (sum float64) {
	changes := steps(times)
	for _, step := range changes {
		sum += math.Copysign(1, step)
	}
	return sum / float64(len(changes))
}
