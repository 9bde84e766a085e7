package format

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxDigits     = 19 // always fit in a uint64
	maxExactTens  = 22 // the last power of ten that a float64 holds exactly
	maxExactFives = 27 // the last power of five that an int64 holds
)

var tens, fives = func() (tens [maxExactTens + 1]float64, fives [maxExactFives + 1]uint64) {
	for i := range tens {
		tens[i] = math.Pow10(i)
	}
	fives[0] = 1
	for i := range maxExactFives {
		fives[i+1] = 5 * fives[i]
	}
	return tens, fives
}()

// scanNumber reads the plain decimal number that starts at b[i], correctly
// rounded, and returns where it ends. It exists for speed, since it finds the
// cell's end in the same pass, and it leaves all rare forms to strconv.
func scanNumber(b []byte, i int, decimal byte) (value float64, end int, ok bool) {
	var sign uint64
	if i < len(b) {
		if b[i] == '-' {
			sign = 1
		}
		i += int(sign)
	}
	start := i
	mantissa, i := scanDigits(b, i, 0)
	digits, exponent := i-start, 0
	if i < len(b) && b[i] == decimal {
		first := i + 1
		mantissa, i = scanDigits(b, first, mantissa)
		if exponent = first - i; exponent == 0 {
			return 0, i, false
		}
		digits -= exponent
	}
	if digits == 0 || digits > maxDigits && digits-leadingZeros(b[start:i], decimal) > maxDigits {
		return 0, i, false
	}
	if i+2 < len(b) && b[i]|0x20 == 'e' && (b[i+1] == '-' || b[i+1] == '+') {
		power, end := scanDigits(b, i+2, 0)
		if end == i+2 || end > i+5 {
			return 0, i, false
		}
		if b[i+1] == '-' {
			power = -power
		}
		exponent, i = exponent+int(power), end
	}
	value, ok = scale(mantissa, exponent)
	return math.Float64frombits(math.Float64bits(value) | sign<<63), i, ok
}

func scanDigits(b []byte, i int, n uint64) (uint64, int) {
	for ; i < len(b) && b[i]-'0' < 10; i++ {
		n = 10*n + uint64(b[i]-'0')
	}
	return n, i
}

func leadingZeros(b []byte, decimal byte) (n int) {
	for _, c := range b {
		if c == '0' {
			n++
		} else if c != decimal {
			break
		}
	}
	return n
}

// scale returns mantissa·10^exponent where one rounding is enough to get it.
func scale(mantissa uint64, exponent int) (float64, bool) {
	exact := mantissa < 1<<53
	switch {
	case mantissa == 0:
		return 0, true
	case exact && -maxExactTens <= exponent && exponent <= 0:
		return float64(int64(mantissa)) / tens[-exponent], true
	case exact && 0 < exponent && exponent <= maxExactTens:
		return float64(int64(mantissa)) * tens[exponent], true
	case -maxExactFives <= exponent && exponent <= 0:
		// Divide by 5^−exponent to 62 bits or more. The lowest bit stands for any remainder.
		up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(fives[-exponent])
		top := mantissa << up
		quotient, remainder := bits.Div64(top>>2, top<<62, fives[-exponent]<<down)
		twos := exponent + down - up - 62
		return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023+twos)<<52), true
	}
	return 0, false
}

var (
	numberPattern = regexp.MustCompile(`^[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?$`)
	// With one mark before three digits, 1,234 may be above a thousand or below two.
	ambiguousPattern = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	groupedPattern   = regexp.MustCompile(`^[-+]?\d{1,3}([.,'\pZ]\d{3})+([.,]\d+)?$`)
	// A column such as 12%, $5 or (3) is meant for numbers, so it is refused, and not left out as text.
	dressedPattern    = regexp.MustCompile(`^[-+(\p{Sc}\pZ]*\d[\d.,]*([)%\p{Sc}\pZ]*|\pZ?°.?)$`)
	floatLabelPattern = regexp.MustCompile(`^-?\d+([.,]0+|([.,]\d+)?[eE]\+\d+)$`)

	errMissing = errors.New("the value is missing; fill it in, or delete the row")
)

func isMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?":
		return true
	}
	return false
}

// respell writes the typographic minus, and the True and False of pandas and spreadsheets, as plain numbers.
func respell(cell string) string {
	switch {
	case strings.EqualFold(cell, "true"):
		return "1"
	case strings.EqualFold(cell, "false"):
		return "0"
	}
	return strings.ReplaceAll(cell, "−", "-")
}

func isNumber(cell string) bool { return numberPattern.MatchString(respell(cell)) }

func isInteger(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

// parseNumber reads a whole cell. A decimal mark other than the file's is taken
// only where it cannot be a thousands separator.
func parseNumber(cell []byte, decimal byte) (float64, error) {
	if value, end, ok := scanNumber(cell, 0, decimal); ok && end == len(cell) {
		return value, nil
	}
	text := respell(string(cell))
	switch {
	case isMissing(text):
		return 0, errMissing
	case ambiguousPattern.MatchString(text) && strings.IndexByte(text, decimal) < 0,
		!numberPattern.MatchString(text) && groupedPattern.MatchString(text):
		return 0, fmt.Errorf("%s seems to have a thousands separator; save numbers without one, and with one kind of decimal mark", Quote(text))
	case !numberPattern.MatchString(text):
		return 0, fmt.Errorf("%s is not a number; write it like -1234.5, or start the line with # to leave it out", Quote(text))
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large a number", Quote(text))
	}
	return value, nil
}
