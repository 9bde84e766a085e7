// Package series reads and writes files of time series, one series a column:
// delimited text, and NumPy's .npy. Both are streamed.
package series

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/format"
)

// File is a table of series whose rows have yet to be read.
type File struct {
	Name    string
	Columns []string
	// Named says that the file names its columns. Otherwise they are numbered from 0.
	Named bool
	// Numeric marks the columns that hold numbers and not text.
	Numeric []bool

	notes func() []string
	rows  func(Selection, func([]float64) error) error
}

// Selection names the columns to read. A row comes as its time, its run and then its values.
type Selection struct {
	// Time is a column of numbers or dates, or −1. Dates come as seconds, and other text as NaN.
	Time int
	// Run are the columns that together name a row's run. Equal names come as equal numbers.
	Run    []int
	Values []int
}

// Lead is the number of entries before a row's values.
const Lead = 2

// Open reads r as far as its first row. The name is for messages.
func Open(r io.Reader, name string) (*File, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(npyMagic)); bytes.Equal(start, []byte(npyMagic)) {
		at, _ := r.(io.ReaderAt)
		return openArray(buffered, at, name)
	}
	table, err := format.NewTable(buffered, name, format.Options{})
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, Columns: table.Names(), Named: table.Header != nil, notes: func() []string { return table.Notes }}
	for column := range f.Columns {
		f.Numeric = append(f.Numeric, table.Numeric(column))
	}
	f.rows = func(s Selection, visit func([]float64) error) error {
		if slices.ContainsFunc(s.columns(), func(column int) bool { return !f.Numeric[column] }) {
			return f.textRows(table, s, visit)
		}
		return table.Numbers(s.columns(), true, s.arrange(visit))
	}
	return f, nil
}

// Rows calls visit with each row, which is valid only during the call. A missing value is NaN.
func (f *File) Rows(s Selection, visit func(row []float64) error) error { return f.rows(s, visit) }

// Notes tell the user of anything in the file that was assumed or left out.
func (f *File) Notes() []string { return f.notes() }

func (s Selection) columns() []int {
	if s.Time < 0 {
		return slices.Concat(s.Run, s.Values)
	}
	return slices.Concat([]int{s.Time}, s.Run, s.Values)
}

// arrange turns blocks of the selected columns into rows.
func (s Selection) arrange(visit func([]float64) error) func(block []float64) error {
	row, width := make([]float64, Lead+len(s.Values)), len(s.columns())
	return func(block []float64) error {
		for cells := range slices.Chunk(block, width) {
			row[0], row[1] = math.NaN(), 0
			if s.Time >= 0 {
				row[0], cells = cells[0], cells[1:]
			}
			for _, label := range cells[:len(s.Run)] {
				row[1] = mix(row[1], label)
			}
			copy(row[Lead:], cells[len(s.Run):])
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// mix folds a label into a run's number, which stays a whole number that a float64 holds exactly.
func mix(run, label float64) float64 {
	const golden = 0x9e3779b97f4a7c15
	h := (uint64(run)*golden ^ math.Float64bits(label)) * golden
	return float64((h ^ h>>32) * golden >> 11)
}

func (f *File) textRows(table *format.Table, s Selection, visit func([]float64) error) error {
	columns, deliver := s.columns(), s.arrange(visit)
	cells, labels := make([]float64, len(columns)), len(columns)-len(s.Values)
	var dates dateParser
	for table.Next() {
		for i, column := range columns {
			var err error
			switch {
			case i >= labels || column == s.Time && f.Numeric[column]:
				cells[i], err = table.FloatOrNaN(column)
			case column == s.Time:
				cells[i] = dates.seconds(table.Text(column))
			default:
				cells[i] = float64(xxh3.Hash(table.Bytes(column)) >> 11)
			}
			if err != nil {
				return err
			}
		}
		if err := deliver(cells); err != nil {
			return err
		}
	}
	return table.Err()
}

// dateLayouts are those that can be read in one way only.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02 15:04",
	time.DateOnly, "2006/1/2 15:04:05", "2006/1/2 15:04", "2006/1/2", "2006-01",
	"2.1.2006 15:04:05", "2.1.2006 15:04", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006",
}

// dateParser tries first the layout that fitted last.
type dateParser struct{ last int }

func (p *dateParser) seconds(text string) float64 {
	for i := range dateLayouts {
		layout := (p.last + i) % len(dateLayouts)
		if t, err := time.Parse(dateLayouts[layout], text); err == nil {
			p.last = layout
			return float64(t.Unix()) + float64(t.Nanosecond())/1e9
		}
	}
	return math.NaN()
}
