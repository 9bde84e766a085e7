package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	sampleRows = 100
	// A sample holds fewer rows where they are long, but no fewer than minSampleRows.
	sampleCells   = 20_000
	minSampleRows = 8
)

// sample is the first rows of a table, from which its layout is told.
type sample []sampleRow

type sampleRow struct {
	cells []string
	line  int
	raw   string
}

// opening is a file's first lines, with all of its dialect but the separator.
type opening struct {
	lines
	dialect
}

// hold reads enough lines to take a sample from, and leaves them to be read again.
func (l *lines) hold() error {
	const enoughBytes = 256 << 10
	var held [][]byte
	start := l.number
	for rows, size := 0, 0; rows < 2*sampleRows && (rows < minSampleRows || size < enoughBytes) && size < MaxRowBytes; {
		line, err := l.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		held = append(held, bytes.Clone(line))
		size += len(line) + 1
		if text := bytes.Trim(line, " \t,;"); len(text) > 0 && !isComment(text) {
			rows++
		}
	}
	l.held = held
	l.number = start
	return nil
}

func (o opening) sample(separator rune) sample {
	o.separator = separator
	r := newRecords(lines{held: o.held, number: o.number}, o.dialect)
	var s sample
	for cells := 0; len(s) < sampleRows && (cells < sampleCells || len(s) < minSampleRows); cells += len(r.cells) {
		err := r.next()
		if errors.Is(err, io.EOF) || err != nil && r.number > r.line {
			break
		}
		if err != nil { // perhaps a title, or split at the wrong separator
			r.cells = []string{string(r.raw)}
		}
		s = append(s, sampleRow{cells: slices.Clone(r.cells), line: r.line, raw: string(r.raw)})
	}
	return s
}

func (r sampleRow) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r sampleRow) filled() int { return count(r.cells, func(cell string) bool { return cell != "" }) }

// used is the row's length without the empty cells at its end.
func (r sampleRow) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// body is the sample's later half, which titles and headers seldom reach.
func (s sample) body() sample { return s[len(s)/2:] }

func (s sample) mostly(holds func(sampleRow) bool) bool {
	return 2*count(s.body(), holds) > len(s.body())
}

// width is the most common length of a row.
func (s sample) width(length func(sampleRow) int) (width int) {
	seen := map[int]int{}
	for _, row := range s.body() {
		n := length(row)
		seen[n]++
		if seen[n] > seen[width] {
			width = n
		}
	}
	return width
}

// splits reports whether a row has several cells, and no quotes were cut through to make them.
func (r sampleRow) splits() bool {
	cut := func(cell string) bool { return strings.Count(cell, `"`) == 1 && strings.ContainsAny(cell, ",;\t|") }
	return len(r.cells) > 1 && (count(r.cells, cut) == 0 || strings.Count(r.raw, `"`)%2 == 1 || strings.Contains(r.raw, `""`))
}

// even reports whether all rows, the first too, split into as many cells.
func (s sample) even() bool {
	return count(s, func(row sampleRow) bool { return row.splits() && len(row.cells) == len(s[0].cells) }) == len(s)
}

func (o opening) sniffSeparator() rune {
	tabs, semicolons, commas, words := o.sample('\t'), o.sample(';'), o.sample(','), o.sample(blanks)
	// Tabs that pad cells, or that only some rows use, are blanks.
	pads := func(row sampleRow) bool {
		return len(row.cells) != len(tabs[len(tabs)-1].cells) || strings.HasSuffix(row.cells[0], ",") || strings.HasSuffix(row.cells[0], ";")
	}
	// Between blanks, commas may be decimal marks.
	spaced := words.mostly(func(row sampleRow) bool {
		return IsNumber(row.cell(0)) && IsNumber(row.cell(1)) && row.cell(1)[0] != ','
	})
	// Commas that split every row alike outweigh a mark that only some rows have.
	beatsCommas := func(s sample) bool { return s.even() || !commas.even() }
	switch {
	case tabs.mostly(func(row sampleRow) bool { return row.used() > 1 }) && !slices.ContainsFunc(tabs.body(), pads) && beatsCommas(tabs):
		return '\t'
	case semicolons.mostly(sampleRow.splits) && beatsCommas(semicolons):
		return ';'
	case !commas.even() && !words.even() && o.sample('|').mostly(sampleRow.splits):
		return '|'
	case spaced:
		return blanks
	case commas.mostly(sampleRow.splits):
		return ','
	case tabs.mostly(func(row sampleRow) bool { return row.used() > 1 && row.used() == row.filled() }):
		return '\t'
	}
	return blanks
}

func (s sample) decimalMark(separator rune) byte {
	var points, commas, doubtful int
	for _, row := range s {
		for _, cell := range row.cells {
			comma := strings.Contains(cell, ",")
			switch {
			case !comma && !strings.Contains(cell, ".") || !IsNumber(cell):
			case ambiguousPattern.MatchString(normalise(cell)):
				if comma {
					doubtful++
				}
			case comma:
				commas++
			default:
				points++
			}
		}
	}
	// Semicolons are what spreadsheets use where the comma is the decimal mark.
	if commas > points || separator == ';' && points == 0 && doubtful > 0 {
		return ','
	}
	return '.'
}

// numeric says of each column whether it holds numbers rather than text.
func (s sample) numeric(codes ...string) []bool {
	var numbers, words []int
	for _, row := range s.body() {
		for i, cell := range row.cells {
			if i == len(numbers) {
				numbers = append(numbers, 0)
				words = append(words, 0)
			}
			if IsNumber(cell) || groupedPattern.MatchString(cell) || withUnitPattern.MatchString(cell) && strings.Count(cell, ".") < 2 {
				numbers[i]++
			} else if !IsMissing(cell) && !slices.Contains(codes, cell) {
				words[i]++
			}
		}
	}
	numeric := make([]bool, len(numbers))
	for i := range numeric {
		numeric[i] = numbers[i] >= words[i]
	}
	return numeric
}

// titles counts the rows above the table.
func (s sample) titles(separator rune, ragged bool) int {
	numeric, used := s.numeric(), s.width(sampleRow.used)
	hasNumbers := s.mostly(func(row sampleRow) bool { return slices.ContainsFunc(row.cells, IsNumber) })
	if ragged {
		hasNumbers = numeric[0]
	}
	isData := func(row sampleRow) bool {
		if numeric[0] && !IsNumber(row.cell(0)) && !IsMissing(row.cell(0)) || len(row.cells) == 1 && used > 1 {
			return false
		}
		return slices.ContainsFunc(row.cells, IsNumber)
	}
	for i, row := range s[:len(s)-1] {
		next := s[i+1]
		switch {
		case separator == blanks && hasNumbers && !ragged && !IsNumber(row.cell(0)) && len(row.cells) > used:
		case isData(row):
			return i
		case len(row.cells) == used-1 && len(next.cells) == used && strings.HasPrefix(next.raw, `"`) && strings.HasPrefix(row.raw, `"`):
			return i // R's header, which has no cell above the rows' names
		case row.used() == 1 && used > 1:
		case hasNumbers && !ragged && 2*row.filled() < used:
		case hasNumbers && !isData(next) && next.filled() > row.filled() && next.filled() <= used:
		case hasNumbers && separator == blanks && len(row.cells) != used:
		default:
			return i
		}
	}
	return len(s) - 1
}
