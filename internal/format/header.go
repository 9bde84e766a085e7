package format

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// startsWithHeader reports whether the first row names the columns.
func (s sample) startsWithHeader(rule HeaderRule) bool {
	first, data := s[0], s[min(1, len(s)-1):]
	numeric := data.numeric()
	words := first.wordsAbove(numeric)
	numbers := slices.DeleteFunc(slices.Clone(first.cells), func(cell string) bool { return !IsNumber(cell) })
	if len(numbers) == 0 {
		return words > 0 || rule == NeedHeader || len(s) == 1 || rule == GuessHeader && s.startsWithNewWords()
	}
	// A word above times or dates settles it. Otherwise numbers are names only if they are whole and distinct.
	corner := first.cell(0)
	if words > len(numbers) || !numeric[0] && startsWithDigit(data[0].cell(0)) && startsWithLetter(corner) {
		return true
	}
	if count(numbers, isInteger) < len(numbers) || !Distinct(numbers) {
		return false
	}
	fractions := data.mostly(func(row sampleRow) bool {
		return slices.ContainsFunc(row.cells, func(cell string) bool { return IsNumber(cell) && !isInteger(cell) })
	})
	counted := CountsUp(numbers) && len(numbers) > 2
	switch {
	case corner == "" && data[0].cell(0) != "", numeric[0] && startsWithLetter(corner) && !IsMissing(corner):
		return true
	case rule == WordHeader:
		return counted && fractions
	}
	return counted || len(numbers) > 1 && (fractions || words > 0)
}

// startsWithNewWords tells a header above categories, whose words come again and again while its own never do.
func (s sample) startsWithNewWords() bool {
	repeats := false
	for column, name := range s[0].cells {
		below := s[1:].column(column)
		if slices.Contains(below, name) || name != "" && IsMissing(name) {
			return false
		}
		repeats = repeats || !Distinct(below)
	}
	return repeats
}

func (s sample) column(column int) []string {
	cells := make([]string, len(s))
	for i, row := range s {
		cells[i] = row.cell(column)
	}
	return cells
}

// Distinct reports whether no cell comes twice.
func Distinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

const maxHeaderRows = 4

var datePattern = regexp.MustCompile(`^(\d{4}[-/]\d\d?\b|\d+[-/.]\w+[-/.]\d|\d+:\d\d)`)

// hasDates reports whether all of some cells start like a date or a time.
func hasDates(cells []string) bool {
	return len(cells) > 0 && count(cells, datePattern.MatchString) == len(cells)
}

// headerRows counts the first row and those below it that hold no data either, such as tickers or units.
func (s sample) headerRows() int {
	numeric := s.numeric()
	rows := 1
	for ; rows < min(maxHeaderRows, len(s)/2); rows++ {
		row := s[rows]
		aboveDates := startsWithLetter(row.cell(0)) && !IsMissing(row.cell(0)) && hasDates(s.body().column(0))
		onlyWords := !slices.ContainsFunc(row.cells, IsNumber) && !datePattern.MatchString(row.cell(0)) && row.wordsAbove(numeric) > 0
		if !aboveDates && !onlyWords {
			break
		}
	}
	return rows
}

// names takes the first of a header's rows that tells the columns apart, or else joins the rows.
func (s sample) names() []string {
	if len(s) == 1 {
		return s[0].cells
	}
	// pandas gives the name of the index a row of its own.
	last := s[len(s)-1]
	if last.used() == 1 {
		names := slices.Clone(s[:len(s)-1].names())
		names[0] = last.cells[0]
		return names
	}
	for _, row := range s {
		if Distinct(row.cells[min(1, row.used()):row.used()]) && row.used() >= last.used() {
			return row.cells
		}
	}
	names := make([]string, last.used())
	for _, row := range s {
		spread := "" // a merged cell names the columns to its right too
		for column := range names {
			spread = cmp.Or(row.cell(column), spread)
			names[column] = strings.TrimSpace(names[column] + " " + spread)
		}
	}
	return names
}

// wordsAbove counts the row's words that stand in columns of numbers.
func (r sampleRow) wordsAbove(numeric []bool) (words int) {
	for i, cell := range r.cells {
		if !IsNumber(cell) && !IsMissing(cell) && !groupedPattern.MatchString(cell) && (i >= len(numeric) || numeric[i]) {
			words++
		}
	}
	return words
}

func startsWithLetter(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	return unicode.IsLetter(first)
}

func startsWithDigit(cell string) bool { return cell != "" && cell[0]-'0' < 10 }

// CountsUp reports whether the cells count from 0 or 1, as the numbers of rows or columns do.
func CountsUp(cells []string) bool {
	if len(cells) == 0 {
		return false
	}
	start, _ := strconv.Atoi(cells[0])
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return start == 0 || start == 1
}

// commentedHeader returns the cells of a comment on the given line, which is
// how NumPy writes a header.
func (o opening) commentedHeader(line int) []string {
	if line <= o.number {
		return nil
	}
	names, commented := bytes.CutPrefix(o.held[line-o.number-1], []byte("#"))
	o.held = [][]byte{names}
	if s := o.sample(o.separator); commented && len(s) > 0 {
		return s[0].cells
	}
	return nil
}

// startsWithFloatHeader reports whether the first row is a header like 0.0, 1.0, 2.0,
// as tools that hold everything in floats write it.
func (t *Table) startsWithFloatHeader(s sample) (bool, error) {
	first, data := s[0], s[min(1, len(s)-1):]
	numbers := t.numberLabels(first)
	switch {
	case len(numbers) < 2 || !CountsUp(numbers):
		return false, nil
	case first.wordsAbove(data.numeric()) > 0, first.cell(0) == "" && data[0].cell(0) != "":
		return true, nil
	case len(numbers) < max(3, first.filled()): // too few to tell, or beside a date or a name
		return false, nil
	case slices.ContainsFunc(data, t.hasFraction):
		return true, nil
	}
	return false, Errorf(t.Name, first.line, "%s may name the columns or be data; write names without decimals, or put a header above the data", Quote(first.raw))
}

// standsOut reports whether a row holds rising whole numbers, as ids would, and no other row is whole.
func (t *Table) standsOut(row sampleRow, others sample) bool {
	var ids []int
	for _, label := range t.numberLabels(row) {
		id, err := strconv.Atoi(label)
		if err != nil || len(ids) > 0 && id <= ids[len(ids)-1] {
			return false
		}
		ids = append(ids, id)
	}
	return len(ids) > 1 && len(ids) == row.filled() && len(others) > 0 && count(others, t.hasFraction) == len(others)
}

func (t *Table) hasFraction(row sampleRow) bool {
	return slices.ContainsFunc(t.numberLabels(row), func(label string) bool { return !isInteger(normalise(label)) })
}

// numberLabels returns a row's numbers, as [Table.Label] spells them.
func (t *Table) numberLabels(row sampleRow) (labels []string) {
	for _, cell := range row.cells {
		if IsNumber(cell) {
			labels = append(labels, t.label(cell))
		}
	}
	return labels
}

// readHeader sets the header from the top of the sample, and returns the rows below it.
func (t *Table) readHeader(s sample, o opening, options Options) (sample, error) {
	first, rule := s[0], options.Header
	rows, inFloats := 0, false
	switch {
	case rule == NoHeader:
	case options.HeaderRows != nil:
		rows = min(*options.HeaderRows, len(s))
	case s.startsWithHeader(rule):
		rows = s.headerRows()
	case rule == GuessHeader:
		var err error
		if inFloats, err = t.startsWithFloatHeader(s); err != nil {
			return nil, err
		}
		if inFloats {
			rows = 1
		}
	}
	guessed := options.HeaderRows == nil
	var header []string
	if rows > 0 {
		header = s[:rows].names()
		t.firstLine = s[rows-1].line + 1
	} else if guessed && (rule == NeedHeader || rule == GuessHeader && o.separator != blanks) {
		if names := o.commentedHeader(first.line - 1); len(names) == len(first.cells) {
			header = names
			t.headerLine = first.line - 1
		}
	}
	data := s[rows:]
	// R writes no cell above the rows' names, which it quotes or counts.
	longer := count(data, func(row sampleRow) bool { return row.used() == len(header)+1 })
	if rows > 0 && longer > 0 && longer == len(data) && (strings.HasPrefix(data[0].raw, `"`) || len(data) > 2 && CountsUp(data.column(0))) {
		header = slices.Insert(header, 0, "")
	}
	for _, name := range header {
		if !utf8.ValidString(name) {
			return nil, Errorf(t.Name, first.line, "%w", errNotUTF8)
		}
		t.Header = append(t.Header, t.label(Unguard(name)))
	}
	switch {
	case header == nil && rule == NeedHeader:
		return nil, Errorf(t.Name, first.line, "the first row must name the columns, but it holds %s", Quote(first.raw))
	case !guessed:
	case rows > 1:
		t.Notef("took the %d rows from line %d for the header, so the columns are %s", rows, first.line, List(t.Header))
	case header != nil && count(t.Header, IsNumber) == len(t.Header) && (inFloats || !CountsUp(t.Header)):
		t.Notef("took the whole numbers on line %d for the columns' names", first.line)
	case header == nil && rule == GuessHeader && t.standsOut(first, s[1:]):
		t.Notef("took line %d for data; if it names the columns, write its numbers without decimals", first.line)
	}
	return data, nil
}
