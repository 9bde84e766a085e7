package search

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Scale is the range of a key's values.
type Scale struct {
	Low, High float64
	Unit      string
	// Whole says that the key takes only whole numbers.
	Whole bool
}

const rateUnit = "bit/s"

var quantity = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?([^\d.]*)$`)

// ParseScale reads two values such as 0,0.9 or 500ms,2s.
func ParseScale(text string) (s Scale, err error) {
	ends := strings.Split(text, ",")
	if len(ends) != 2 {
		return s, fmt.Errorf("want two values with a comma between them, such as 0,0.9 or 10ms,2s, not %s", format.Quote(text))
	}
	var values [2]float64
	var units [2]string
	for i, end := range ends {
		if values[i], units[i], err = parseQuantity(strings.TrimSpace(end)); err != nil {
			return s, err
		}
	}
	switch {
	case units[0] != units[1] && values[0]*values[1] != 0:
		return s, fmt.Errorf("give both values in one unit, not in %s and %s", format.Quote(units[0]), format.Quote(units[1]))
	case values[0] == values[1]:
		return s, errors.New("the two values are the same")
	}
	return Scale{Low: min(values[0], values[1]), High: max(values[0], values[1]), Unit: max(units[0], units[1])}, nil
}

func parseQuantity(text string) (value float64, unit string, err error) {
	if t, err := time.ParseDuration(text); err == nil && text != "0" {
		return t.Seconds(), "s", nil
	}
	if rate, err := section.ParseRate(text); err == nil {
		return float64(rate), rateUnit, nil
	}
	parts := quantity.FindStringSubmatch(text)
	if parts != nil {
		value, err = strconv.ParseFloat(parts[1], 64)
	}
	if parts == nil || err != nil {
		return 0, "", fmt.Errorf("want a number, with its unit if it has one, not %s", format.Quote(text))
	}
	return value, parts[2], nil
}

// Text writes a value as a scenario takes it.
func (s Scale) Text(value float64) string {
	if s.Unit == "s" {
		return time.Duration(math.Round(value * 1e9)).String()
	}
	if s.Unit == rateUnit {
		return section.Rate(value).String()
	}
	return strconv.FormatFloat(value, 'f', -1, 64) + s.Unit
}

// Geometric reports whether values are spaced by equal factors, as suits a range of a decade or more.
func (s Scale) Geometric() bool { return s.Low > 0 && s.High >= 10*s.Low }

// position returns how far along the scale a value is, from 0 to 1.
func (s Scale) position(value float64) float64 {
	if s.Geometric() {
		return math.Log(value/s.Low) / math.Log(s.High/s.Low)
	}
	return (value - s.Low) / (s.High - s.Low)
}

// between returns a value some share of the way from low to high, with no more digits than that takes.
func (s Scale) between(low, high, share float64) float64 {
	exact := low + share*(high-low)
	if s.Geometric() {
		exact = low * math.Pow(high/low, share)
	}
	if s.Whole {
		return math.Round(exact)
	}
	for digits := 1; digits < 17; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(exact, 'g', digits, 64), 64)
		if math.Abs(s.position(short)-s.position(exact)) <= 0.02*(s.position(high)-s.position(low)) {
			return short
		}
	}
	return exact
}
