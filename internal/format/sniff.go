package format

import (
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

func takeSample(text []byte, separator byte) sample {
	var s sample
	r := rows{separator: separator, text: text, line: 1}
	for cells := 0; len(s) < sampleRows && (cells < sampleCells || len(s) < minSampleRows) && r.next() == nil; {
		s = append(s, sampleRow{cells: r.strings(), line: r.rowLine, raw: string(r.raw)})
		cells += len(r.cells)
	}
	return s
}

func (r *rows) strings() []string {
	cells := make([]string, len(r.cells))
	for i, cell := range r.cells {
		cells[i] = string(cell)
	}
	return cells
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
		if seen[n]++; seen[n] > seen[width] {
			width = n
		}
	}
	return width
}

func sniffSeparator(text []byte) byte {
	splits := func(row sampleRow) bool { return len(row.cells) > 1 }
	tabs := takeSample(text, '\t')
	// Tabs that pad cells, or that only some rows use, are blanks.
	pads := func(row sampleRow) bool {
		return len(row.cells) != len(tabs[len(tabs)-1].cells) || strings.HasSuffix(row.cells[0], ",") || strings.HasSuffix(row.cells[0], ";")
	}
	if tabs.mostly(func(row sampleRow) bool { return row.used() > 1 }) && !slices.ContainsFunc(tabs.body(), pads) {
		return '\t'
	}
	if takeSample(text, ';').mostly(splits) {
		return ';'
	}
	// Between blanks, commas may be decimal marks, or lie within NetworkX's {attributes}.
	spaced := takeSample(text, blanks).mostly(func(row sampleRow) bool {
		return isNumber(row.cell(0)) && isNumber(row.cell(1)) && row.cell(1)[0] != ',' || strings.HasPrefix(row.cell(2), "{")
	})
	switch {
	case !spaced && takeSample(text, ',').mostly(splits):
		return ','
	case !spaced && tabs.mostly(func(row sampleRow) bool { return row.used() > 1 && row.used() == row.filled() }):
		return '\t'
	}
	return blanks
}

func (s sample) decimalMark(separator byte) byte {
	var points, commas, doubtful int
	for _, row := range s {
		for _, cell := range row.cells {
			comma := strings.Contains(cell, ",")
			switch {
			case !comma && !strings.Contains(cell, ".") || !isNumber(cell):
			case ambiguousPattern.MatchString(respell(cell)):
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
func (s sample) numeric() []bool {
	var numbers, words []int
	for _, row := range s.body() {
		for i, cell := range row.cells {
			if i == len(numbers) {
				numbers, words = append(numbers, 0), append(words, 0)
			}
			if isNumber(cell) || groupedPattern.MatchString(cell) || dressedPattern.MatchString(cell) && strings.Count(cell, ".") < 2 {
				numbers[i]++
			} else if !isMissing(cell) {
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
func (s sample) titles(separator byte, ragged bool) int {
	numeric, used := s.numeric(), s.width(sampleRow.used)
	hasNumbers := s.mostly(func(row sampleRow) bool { return slices.ContainsFunc(row.cells, isNumber) })
	if ragged {
		hasNumbers = numeric[0]
	}
	isData := func(row sampleRow) bool {
		if numeric[0] && !isNumber(row.cell(0)) && !isMissing(row.cell(0)) || len(row.cells) == 1 && used > 1 {
			return false
		}
		return slices.ContainsFunc(row.cells, isNumber)
	}
	for i, row := range s[:len(s)-1] {
		next := s[i+1]
		switch {
		case separator == blanks && hasNumbers && !ragged && !isNumber(row.cell(0)) && len(row.cells) > used:
		case isData(row):
			return i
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
