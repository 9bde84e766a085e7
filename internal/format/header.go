package format

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// startsWithHeader reports whether the first row names the columns.
func (s sample) startsWithHeader(rule HeaderRule) bool {
	if rule == NoHeader {
		return false
	}
	first, data := s[0], s[min(1, len(s)-1):]
	numeric := data.numeric()
	words := first.wordsAbove(numeric)
	numbers := slices.DeleteFunc(slices.Clone(first.cells), func(cell string) bool { return !isNumber(cell) })
	if len(numbers) == 0 {
		return words > 0 || rule == NeedHeader || len(s) == 1
	}
	// A word above times or dates settles it. Otherwise numbers are names only if they are whole and distinct.
	corner := first.cell(0)
	if words > len(numbers) || !numeric[0] && startsWithDigit(data[0].cell(0)) && startsWithLetter(corner) {
		return true
	}
	if count(numbers, isInteger) < len(numbers) || len(slices.Compact(slices.Sorted(slices.Values(numbers)))) < len(numbers) {
		return false
	}
	fractions := data.mostly(func(row sampleRow) bool {
		return slices.ContainsFunc(row.cells, func(cell string) bool { return isNumber(cell) && !isInteger(cell) })
	})
	counted := counts(numbers) && len(numbers) > 2
	switch {
	case corner == "" && data[0].cell(0) != "", numeric[0] && startsWithLetter(corner) && !isMissing(corner):
		return true
	case rule == WordHeader:
		return counted && fractions
	}
	return counted || len(numbers) > 1 && (fractions || words > 0)
}

// wordsAbove counts the row's words that stand in columns of numbers.
func (r sampleRow) wordsAbove(numeric []bool) (words int) {
	for i, cell := range r.cells {
		if !isNumber(cell) && !isMissing(cell) && !groupedPattern.MatchString(cell) && (i >= len(numeric) || numeric[i]) {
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

// counts reports whether the cells count up from 0 or 1.
func counts(cells []string) bool {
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
func commentedHeader(text []byte, separator byte, line int) []string {
	r := rows{separator: separator, text: text, line: 1}
	for r.line <= line && len(r.text) > 0 {
		if r.split() != nil {
			return nil
		}
	}
	names, commented := bytes.CutPrefix(r.raw, []byte("#"))
	if r.text = names; !commented || r.next() != nil {
		return nil
	}
	return r.strings()
}

// startsWithFloatHeader reports whether the first row is a header like 0.0, 1.0, 2.0,
// as tools that hold everything in floats write it.
func (t *Table) startsWithFloatHeader(s sample) (bool, error) {
	first, data := s[0], s[min(1, len(s)-1):]
	numbers := t.numberLabels(first)
	switch {
	case len(numbers) < 2 || !counts(numbers):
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
	return slices.ContainsFunc(t.numberLabels(row), func(label string) bool { return !isInteger(respell(label)) })
}

// numberLabels returns a row's numbers, as [Table.Label] spells them.
func (t *Table) numberLabels(row sampleRow) (labels []string) {
	for _, cell := range row.cells {
		if isNumber(cell) {
			labels = append(labels, t.label([]byte(cell)))
		}
	}
	return labels
}
