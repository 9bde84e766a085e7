package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Len returns the number of cells in the row.
func (t *Table) Len() int {
	if t.arrays != nil {
		return t.Columns
	}
	return len(t.cells)
}

// Line returns the row's line in the file, or 0 in an array.
func (t *Table) Line() int { return t.line }

// Text returns a cell without its quotes, or nothing past the end of the row.
func (t *Table) Text(column int) string {
	switch {
	case column >= t.Len():
		return ""
	case t.arrays != nil:
		return t.arrays.text(column)
	}
	return Unguard(t.cells[column])
}

// Label is like Text for an agent's name. It undoes what a tool that holds ids
// as floats makes of them: 7.0 and 7.0e+00 are both 7.
func (t *Table) Label(column int) string { return t.label(t.Text(column)) }

func (t *Table) label(cell string) string {
	if strings.ContainsAny(cell, ".,+") && floatLabelPattern.MatchString(cell) {
		if value, err := parseNumber(cell, t.decimal); err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
	}
	return cell
}

// Float returns a cell's finite number.
func (t *Table) Float(column int) (float64, error) { return t.float(column, false) }

// FloatOrNaN is like Float, but returns NaN for a missing value.
func (t *Table) FloatOrNaN(column int) (float64, error) { return t.float(column, true) }

func (t *Table) float(column int, gaps bool) (value float64, err error) {
	if t.arrays != nil && t.Numeric(column) && column < t.Columns {
		value = t.arrays.number(column)
	} else {
		value, err = t.Parse(t.Text(column))
	}
	switch {
	case err != nil:
		return 0, t.errorAt(t.line, column, err)
	case math.IsInf(value, 0):
		return 0, t.Errorf(column, "the value is infinite; make it finite, or NaN if it is missing")
	case !math.IsNaN(value) && !slices.Contains(t.codeValues, value):
		return value, nil
	case !gaps:
		return 0, t.errorAt(t.line, column, errMissing)
	}
	return math.NaN(), nil
}

// Parse reads text as the table writes numbers. A missing value is NaN.
func (t *Table) Parse(cell string) (float64, error) {
	value, err := parseNumber(cell, t.decimal)
	if err == nil && !slices.Contains(t.codeValues, value) {
		return value, nil
	}
	if err == nil || errors.Is(err, errMissing) || slices.Contains(t.codes, cell) {
		return math.NaN(), nil
	}
	return 0, err
}

// Errorf blames a cell of the row, or the whole row if column is −1.
func (t *Table) Errorf(column int, format string, args ...any) error {
	return t.errorAt(t.line, column, fmt.Errorf(format, args...))
}

func (t *Table) errorAt(line, column int, err error) error {
	e := &Error{File: t.Name, Line: line, Column: column + 1, Err: err}
	if t.arrays != nil {
		e.File += fmt.Sprintf(", row %d", t.arrays.done)
	}
	if 0 <= column && column < len(t.Header) {
		e.Heading = t.Header[column]
	}
	return e
}
