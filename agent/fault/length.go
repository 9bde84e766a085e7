package fault

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/format"
)

// The longest Length of each sort. Sums of a few cannot overflow.
const (
	maxRounds = 2_000_000_000
	maxTime   = 100_000 * time.Hour
)

// Length is written as a whole number of rounds, or as a time with its unit.
type Length struct {
	N     int64 // rounds, or nanoseconds if Timed
	Timed bool
}

var errLength = errors.New("want a time with its unit, such as 500ms, 10s or 2m, or a whole number of rounds")

// ParseLength reads 50 as rounds, and 5s or 1m30s as a time.
func ParseLength(text string) (Length, error) {
	if rounds, err := strconv.ParseFloat(text, 64); err == nil {
		if !(rounds >= 0 && rounds <= maxRounds) || rounds != float64(int64(rounds)) {
			return Length{}, errLength
		}
		return Length{N: int64(rounds)}, nil
	}
	t, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m", "sec", "s").Replace(text))
	if err != nil || t < 0 || t > maxTime {
		return Length{}, errLength
	}
	return Length{N: int64(t), Timed: true}, nil
}

func (l Length) String() string {
	if l.Timed {
		return time.Duration(l.N).String()
	}
	return format.Count(int(l.N), "round")
}

// MarshalJSON writes the form that UnmarshalJSON reads.
func (l Length) MarshalJSON() ([]byte, error) {
	if l.Timed {
		return json.Marshal(l.String())
	}
	return json.Marshal(l.N)
}

// UnmarshalJSON reads a number or a time.
func (l *Length) UnmarshalJSON(data []byte) (err error) {
	*l, err = ParseLength(strings.Trim(string(data), `"`))
	return err
}
