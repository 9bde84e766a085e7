package format

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"
)

const (
	// maxParsers is about as many as one reader can keep busy.
	maxParsers = 4
	batchCells = 1 << 14
)

// Numbers is like calling Next and Float in a loop, but parses on several cores. It calls visit with
// the given columns of each row, in order. During the call the row is the table's current one.
// A missing cell is NaN if gaps are allowed, and otherwise an error. The table must not be ragged.
func (t *Table) Numbers(columns []int, gaps bool, visit func(row []float64) error) error {
	if t.arrays != nil {
		row := make([]float64, len(columns))
		for t.Next() {
			if err := t.fill(row, columns, gaps); err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return t.Err()
	}
	// The parsers take turns with the table. Each reads the rows that it will parse, so that they stay in its core's cache.
	turns := make([]chan struct{}, min(runtime.GOMAXPROCS(0), maxParsers))
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	r := numberReader{table: t, columns: columns, gaps: gaps, visit: visit}
	var parsers sync.WaitGroup
	for i, mine := range turns {
		parsers.Go(func() { r.work(mine, turns[(i+1)%len(turns)]) })
	}
	parsers.Wait()
	if errors.Is(r.readErr, io.EOF) {
		return r.visitErr
	}
	return cmp.Or(r.visitErr, r.readErr)
}

// numberReader is one call of Numbers.
type numberReader struct {
	table   *Table
	columns []int
	gaps    bool
	visit   func(row []float64) error

	// These belong to the parser whose turn it is.
	readErr, visitErr error
}

// work is one parser. In its turn it delivers its last batch and reads another, and between turns it parses.
func (r *numberReader) work(mine <-chan struct{}, next chan<- struct{}) {
	var b batch
	for more := true; more; {
		<-mine
		if r.visitErr == nil {
			r.visitErr = r.deliver(&b)
		}
		more = r.visitErr == nil && r.readErr == nil
		if more {
			r.readErr = r.read(&b)
		}
		next <- struct{}{}
		if more {
			r.parse(&b)
		}
	}
}

func (t *Table) fill(row []float64, columns []int, gaps bool) (err error) {
	for i, column := range columns {
		if row[i], err = t.float(column, gaps); err != nil {
			return err
		}
	}
	return nil
}

// batch is some rows on their way from text to numbers.
type batch struct {
	cells  []string
	lines  []int
	values []float64
	parsed int // the rows before the first that has a fault
	// plain says that whatever strconv reads as a finite number is one, as it is in most files.
	plain bool
}

func (r *numberReader) read(b *batch) error {
	t := r.table
	b.plain = t.decimal == '.' && t.codeValues == nil
	for len(b.cells) < batchCells {
		cells, line, err := t.advance()
		if err != nil {
			return err
		}
		t.line = line
		b.plain = b.plain && bytes.IndexByte(t.records.raw, '_') < 0
		b.cells = append(b.cells, cells...)
		b.lines = append(b.lines, line)
	}
	return nil
}

func (r *numberReader) parse(b *batch) {
	t, columns := r.table, r.columns
	values, rows := b.values[:0], 0
	defer func() { b.values, b.parsed = values, rows }()
	for cells := range slices.Chunk(b.cells, t.Columns) {
		for _, column := range columns {
			if b.plain {
				if value, err := strconv.ParseFloat(cells[column], 64); err == nil && math.Abs(value) <= math.MaxFloat64 {
					values = append(values, value)
					continue
				}
			}
			value, err := t.Parse(cells[column])
			if err != nil || !r.gaps && math.IsNaN(value) {
				return
			}
			values = append(values, value)
		}
		rows++
	}
}

// deliver visits the rows, and empties the batch.
func (r *numberReader) deliver(b *batch) error {
	t, columns := r.table, r.columns
	b.values = slices.Grow(b.values, len(b.lines)*len(columns)-len(b.values))
	for i, line := range b.lines {
		t.cells = b.cells[i*t.Columns:][:t.Columns]
		t.line = line
		row := b.values[i*len(columns) : (i+1)*len(columns)]
		if i >= b.parsed {
			if err := t.fill(row, columns, r.gaps); err != nil {
				return err
			}
		}
		if err := r.visit(row); err != nil {
			return err
		}
	}
	b.cells = b.cells[:0]
	b.lines = b.lines[:0]
	b.values = b.values[:0]
	return nil
}
