package format

import (
	"bytes"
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
	// Batches are filled in turn, so the oldest is always the next to be visited.
	batches := make([]batch, min(runtime.GOMAXPROCS(0), maxParsers)+2)
	defer func() {
		for i := range batches {
			batches[i].parsing.Wait()
		}
	}()
	var stopped error
	for turn, idle := 0, 0; idle < len(batches); turn++ {
		b := &batches[turn%len(batches)]
		b.parsing.Wait()
		if err := b.deliver(t, columns, gaps, visit); err != nil {
			return err
		}
		if stopped != nil {
			idle++
			continue
		}
		stopped = b.read(t)
		b.parsing.Go(func() { b.parse(t, columns, gaps) })
	}
	if errors.Is(stopped, io.EOF) {
		return nil
	}
	return stopped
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
	parsing sync.WaitGroup
	cells   []string
	lines   []int
	values  []float64
	parsed  int // the rows before the first that has a fault
	// plain says that whatever strconv reads as a finite number is one, as it is in most files.
	plain bool
}

func (b *batch) read(t *Table) error {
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

func (b *batch) parse(t *Table, columns []int, gaps bool) {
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
			if err != nil || !gaps && math.IsNaN(value) {
				return
			}
			values = append(values, value)
		}
		rows++
	}
}

// deliver visits the rows, and empties the batch.
func (b *batch) deliver(t *Table, columns []int, gaps bool, visit func([]float64) error) error {
	b.values = slices.Grow(b.values, len(b.lines)*len(columns)-len(b.values))
	for i, line := range b.lines {
		t.cells = b.cells[i*t.Columns:][:t.Columns]
		t.line = line
		row := b.values[i*len(columns) : (i+1)*len(columns)]
		if i >= b.parsed {
			if err := t.fill(row, columns, gaps); err != nil {
				return err
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	b.cells = b.cells[:0]
	b.lines = b.lines[:0]
	b.values = b.values[:0]
	return nil
}
