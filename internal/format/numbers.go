package format

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"unicode/utf8"
)

// maxParsers is about as many as one reader can keep busy.
const maxParsers = 8

// Numbers reads the given distinct columns of all rows, on several cores, in
// place of Next. It calls visit with the rows in order, many at a time: value j
// of row i is block[i*len(columns)+j], and the block is valid only during the
// call. A missing cell is NaN if gaps are allowed, and otherwise an error.
func (t *Table) Numbers(columns []int, gaps bool, visit func(block []float64) error) error {
	slots := slices.Repeat([]int{-1}, t.Columns)
	for slot, column := range columns {
		slots[column] = slot
	}
	// Parsers take the pieces in turn, so the oldest is always the next to be visited.
	parsers := make([]parser, min(runtime.GOMAXPROCS(0), maxParsers)+2)
	defer func() {
		for i := range parsers {
			_ = parsers[i].wait()
		}
	}()
	var stopped error
	for turn, busy := 0, 0; stopped == nil || busy > 0; turn++ {
		p := &parsers[turn%len(parsers)]
		if p.done != nil {
			busy--
			if err := p.wait(); err != nil {
				return err
			}
			if len(p.block) > 0 {
				if err := visit(p.block); err != nil {
					return err
				}
			}
		}
		if stopped != nil {
			continue
		}
		var piece rows
		if piece, stopped = t.source.next(p.piece); stopped == nil {
			busy++
			p.piece, p.done = piece.text, make(chan error, 1)
			go func() { p.done <- p.parse(t, piece, slots, len(columns), gaps) }()
		}
	}
	if errors.Is(stopped, io.EOF) {
		return nil
	}
	return stopped
}

// parser turns one piece of a table into numbers.
type parser struct {
	piece []byte
	block []float64
	done  chan error // nil while idle
}

func (p *parser) wait() (err error) {
	if p.done != nil {
		err, p.done = <-p.done, nil
	}
	return err
}

func (p *parser) parse(t *Table, r rows, slots []int, width int, gaps bool) error {
	block := p.block[:0]
	defer func() { p.block = block }()
	for len(r.text) > 0 {
		block = slices.Grow(block, width)
		row := block[len(block) : len(block)+width]
		if r.line < t.firstLine || !r.plainRow(row, slots, t.decimal) {
			err := t.advance(&r)
			if errors.Is(err, io.EOF) {
				return nil
			}
			for column := 0; column < len(slots) && err == nil; column++ {
				if slot := slots[column]; slot >= 0 {
					row[slot], err = t.number(r.at(column), r.rowLine, column, gaps)
				}
			}
			if err != nil {
				return err
			}
		}
		block = block[:len(block)+width]
	}
	return nil
}

// plainRow takes a row off the text in one pass, if nothing about it is unusual.
func (r *rows) plainRow(row []float64, slots []int, decimal byte) bool {
	b, i := r.text, 0
	if decimal == r.separator || len(row) == 0 {
		return false
	}
	for column, slot := range slots {
		if column > 0 {
			if i == len(b) || b[i] != r.separator {
				return false
			}
			i++
		}
		for i < len(b) && b[i] == ' ' {
			i++
		}
		if slot >= 0 {
			var ok bool
			if row[slot], i, ok = scanNumber(b, i, decimal); !ok {
				return false
			}
			continue
		}
		start := i
		for !r.endsCell(b, i) && b[i] < utf8.RuneSelf {
			i++
		}
		if i == start || b[start] < '-' || column == 0 && b[start] > '9' { // perhaps quotes, a comment or totals
			return false
		}
	}
	if !endsLine(b, i) {
		return false
	}
	r.text = b[pastLineEnd(b, i):]
	r.line++
	return true
}
