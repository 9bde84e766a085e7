package format

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// Extremes watches columns of numbers for a value that stands for "missing", such as -999, and was not declared.
type Extremes []struct{ low, high extreme }

// extreme is the greatest value so far, how often it came, and the next below it.
type extreme struct {
	value, next float64
	count       int
}

// NewExtremes watches so many columns.
func NewExtremes(columns int) Extremes {
	e := make(Extremes, columns)
	for i := range e {
		e[i].low = extreme{value: math.Inf(-1), next: math.Inf(-1)}
		e[i].high = e[i].low
	}
	return e
}

// Add takes one row.
func (e Extremes) Add(row []float64) {
	for i, value := range row {
		if c := &e[i]; value > c.high.next || -value > c.low.next {
			c.high.add(value)
			c.low.add(-value)
		}
	}
}

func (e *extreme) add(value float64) {
	switch {
	case value == e.value:
		e.count++
	case value > e.value:
		*e = extreme{value: value, next: e.value, count: 1}
	case value > e.next:
		e.next = value
	}
}

// Code is a value that lies far from all others in some columns.
type Code struct {
	Value float64
	Text  string
	// Usual says that it is one of those that instruments and surveys use.
	Usual   bool
	cells   int
	columns []string
}

func (c Code) String() string {
	return fmt.Sprintf("%s, in %s of %s, lies far from all other values", c.Text, Count(c.cells, "cell"), List(c.columns))
}

var usualCode = regexp.MustCompile(`^((-99+|999+)(\.9+)?|-999\.25|-?(7777+|8888+)|-3276[78]|32767|65535|-?1e\+(20|30|38)|9\.9692\d*e\+36)$`)

// Codes lists the suspects, given the columns' names.
func (e Extremes) Codes(names []string) []Code {
	var codes []Code
	for i, c := range e {
		for _, side := range []struct {
			own, other extreme
			sign       float64
		}{{c.low, c.high, -1}, {c.high, c.low, 1}} {
			value := side.sign * side.own.value
			text := strconv.FormatFloat(value, 'g', -1, 64)
			usual := usualCode.MatchString(text)
			gap, spread := side.own.value-side.own.next, side.own.next+side.other.value
			// A usual code needs less evidence. A column of two values has no spread to go by.
			if far := usual && gap > spread || side.own.count > 2 && gap > 3*spread; !far || !(spread > 0) {
				continue
			}
			at := slices.IndexFunc(codes, func(code Code) bool { return code.Text == text })
			if at < 0 {
				at = len(codes)
				codes = append(codes, Code{Value: value, Text: text, Usual: usual})
			}
			codes[at].cells += side.own.count
			codes[at].columns = append(codes[at].columns, names[i])
		}
	}
	return codes
}
