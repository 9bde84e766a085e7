package format

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	numberPattern = regexp.MustCompile(`^[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?$`)
	// With one mark before three digits, 1,234 may be above a thousand or below two.
	ambiguousPattern = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	groupedPattern   = regexp.MustCompile(`^[-+]?\d{1,3}([.,'\pZ]\d{3})+([.,]\d+)?$`)
	// A column such as 12%, $5, (3) or 3- is meant for numbers, so it is refused, and not left out as text.
	withUnitPattern   = regexp.MustCompile(`^[-+(\p{Sc}\pZ]*\d[\d.,]*([-)%\p{Sc}\pZ]*|\pZ?°.?)$`)
	floatLabelPattern = regexp.MustCompile(`^-?\d+([.,]0+|([.,]\d+)?[eE]\+\d+)$`)

	errMissing = errors.New("the value is missing; fill it in, or delete the row")
)

// IsMissing reports whether a cell is empty, or says NA or the like.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?":
		return true
	}
	return false
}

// normalise writes the typographic minus, and the True and False of pandas and spreadsheets, as plain numbers.
func normalise(cell string) string {
	switch {
	case strings.EqualFold(cell, "true"):
		return "1"
	case strings.EqualFold(cell, "false"):
		return "0"
	}
	return strings.ReplaceAll(cell, "−", "-")
}

// IsNumber reports whether a cell is a number, with either decimal mark.
func IsNumber(cell string) bool { return numberPattern.MatchString(normalise(cell)) }

func isInteger(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

// parseNumber reads a whole cell. A decimal mark other than the file's is taken
// only where it cannot be a thousands separator.
func parseNumber(cell string, decimal byte) (float64, error) {
	if decimal == '.' || !strings.Contains(cell, ".") {
		text := cell
		if decimal == ',' {
			text = strings.Replace(cell, ",", ".", 1)
		}
		// strconv also reads inf, nan and the 1_2 of Go's source, which here is a name.
		if value, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(value) <= math.MaxFloat64 && strings.IndexByte(text, '_') < 0 {
			return value, nil
		}
	}
	text := normalise(cell)
	switch {
	case IsMissing(text):
		return 0, errMissing
	case ambiguousPattern.MatchString(text) && strings.IndexByte(text, decimal) < 0,
		!numberPattern.MatchString(text) && groupedPattern.MatchString(text):
		return 0, fmt.Errorf("%s seems to have a thousands separator; save numbers without one, and with one kind of decimal mark", Quote(text))
	case !numberPattern.MatchString(text):
		return 0, fmt.Errorf("%s is not a number; write it like -1234.5, declare it as a missing value, or start the line with # to leave it out", Quote(text))
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large a number", Quote(text))
	}
	return value, nil
}
