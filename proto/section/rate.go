package section

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Rate is in bits a second, and is written with its unit, such as 100Mbit/s or 2MB/s.
type Rate float64

// The case of a lone b tells bits from bytes, and no other letter's matters. As in tc, 100mbit needs no "/s".
var rateForm = regexp.MustCompile(`^([0-9.]+(?:[eE][-+]?[0-9]+)?) ?([kKmMgGtT]?)(b|B|(?i:bits?|bytes?))((?i:/s|/sec|ps)?)$`)

// MarshalJSON writes the form that UnmarshalJSON reads.
func (r Rate) MarshalJSON() ([]byte, error) { return json.Marshal(r.String()) }

const ratePrefixes = "kMGT"

// String gives the rate with the largest prefix that loses no digit.
func (r Rate) String() string {
	value, prefix := float64(r), ""
	for _, next := range ratePrefixes {
		if value < 1000 || math.Mod(value, 1000) != 0 {
			break
		}
		value /= 1000
		prefix = string(next)
	}
	return strconv.FormatFloat(value, 'f', -1, 64) + prefix + "bit/s"
}

// UnmarshalJSON reads a rate above zero.
func (r *Rate) UnmarshalJSON(data []byte) (err error) {
	*r, err = ParseRate(strings.Trim(string(data), `"`))
	return err
}

// ParseRate reads a rate above zero.
func ParseRate(text string) (Rate, error) {
	errForm := errors.New("want a rate above 0 with its unit, such as 100Mbit/s or 2MB/s")
	parts := rateForm.FindStringSubmatch(text)
	if parts == nil || parts[4] == "" && !strings.EqualFold(parts[3], "bit") {
		return 0, errForm
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	if prefix := strings.ToLower(parts[2]); prefix != "" {
		value *= math.Pow10(3 + 3*strings.Index(strings.ToLower(ratePrefixes), prefix))
	}
	if unit := parts[3]; unit == "B" || strings.HasPrefix(strings.ToLower(unit), "byte") {
		value *= 8
	}
	if err != nil || value <= 0 || math.IsInf(value, 0) {
		return 0, errForm
	}
	// The prefix may have left a rounding error: 1.1 times a million is not 1,100,000.
	value, err = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	return Rate(value), err
}
