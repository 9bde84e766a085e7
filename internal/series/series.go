// Package series reads and writes files of time series, one series a column.
// It streams them, but for those in long form.
package series

import (
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/format"
)

// File is a table of series whose rows have yet to be read.
type File struct {
	*format.Table
}

// Selection names the columns to read. A row comes as its time, its run and then its values.
type Selection struct {
	// Time are the columns that together give a row's time, such as a date and an hour. Dates come as seconds.
	Time []int
	// DateOrder is one of DateOrders, or empty to tell it from the column.
	DateOrder string
	// Run are the columns that together name a row's run. Equal names come as equal numbers.
	Run    []int
	Values []int
}

// Lead is the number of entries before a row's values.
const Lead = 2

// MaxHeld bounds the values that are kept in memory, where rows cannot be streamed.
const MaxHeld = 1 << 25

// Open reads r as far as its first row. The name is for messages.
func Open(r io.Reader, name string, options format.Options) (*File, error) {
	options.Runs = true
	table, err := format.NewTable(r, name, options)
	if err != nil {
		return nil, err
	}
	return &File{table}, nil
}

// Rows calls visit with each row, which is valid only during the call. A missing value or time is NaN.
func (f *File) Rows(s Selection, visit func(row []float64) error) error {
	return f.rows(s, func() {}, visit)
}

// rows calls each while the table is at a row. By the time of the visit it may have moved on.
func (f *File) rows(s Selection, each func(), visit func(row []float64) error) error {
	times := newTimeReader(f, s, visit)
	row := make([]float64, Lead+len(s.Values))
	_, runLength := f.Shape()
	done := 0
	err := f.Numbers(s.Values, true, func(values []float64) error {
		row[1] = f.run(s.Run)
		if runLength > 0 {
			row[1] += float64(done / runLength)
		}
		done++
		copy(row[Lead:], values)
		each()
		return times.add(row)
	})
	if err != nil {
		return err
	}
	return times.finish()
}

func (f *File) run(columns []int) (run float64) {
	for _, column := range columns {
		if label, err := f.FloatOrNaN(column); err == nil {
			run = mix(run, label)
		} else {
			run = mix(run, float64(xxh3.HashString(f.Text(column))>>11))
		}
	}
	return run
}

// mix folds a label into a run's number, which stays a whole number that a float64 holds exactly.
func mix(run, label float64) float64 {
	const golden = 0x9e3779b97f4a7c15
	h := (uint64(run)*golden ^ math.Float64bits(label)) * golden
	return float64((h ^ h>>32) * golden >> 11)
}

// sample returns the cells of a column's first rows that are not missing.
func (f *File) sample(column int) []string {
	return slices.DeleteFunc(f.Sample(column), format.IsMissing)
}

// Repeats reports whether a cell comes twice in a column's first rows.
func (f *File) Repeats(column int) bool { return !format.Distinct(f.sample(column)) }
