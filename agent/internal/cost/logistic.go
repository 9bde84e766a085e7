package cost

import (
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Logistic has the loss ln(1 + exp(−y·xᵀw)), for labels y = ±1.
type Logistic struct {
	Fit
	Positive section.Name `json:"positive,omitempty" doc:"the class that counts as +1, against all others; by default the greater of two"`
}

var logisticLoss = loss{
	value: func(prediction, label float64) float64 {
		return max(-label*prediction, 0) + math.Log1p(decay(math.Abs(prediction)))
	},
	slope: func(prediction, label float64) float64 {
		small := decay(math.Abs(prediction))
		if label*prediction > 0 {
			return -label * small / (1 + small)
		}
		return -label / (1 + small)
	},
	curvature:  0.25,
	classifies: true,
}

// Split implements learn.Task.
func (l *Logistic) Split(setting learn.Setting) (*learn.Problem, error) {
	return l.split(setting, logisticLoss, l.signs)
}

// Cost implements learn.Task.
func (l *Logistic) Cost(shard learn.Shard) (learn.Cost, error) {
	r, err := l.risk(shard, logisticLoss)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (l *Logistic) signs(d *dataset) ([]float64, error) {
	classes, positive := d.classes.words, string(l.Positive)
	if len(classes) < 2 || len(classes) > 2 && positive == "" {
		return nil, section.Errorf("data", "want two classes, but the labels have %d: %s; with more, name one as positive", len(classes), format.List(classes))
	}
	if positive == "" {
		a, aErr := strconv.ParseFloat(classes[0], 64)
		b, bErr := strconv.ParseFloat(classes[1], 64)
		positive = max(classes[0], classes[1])
		if aErr == nil && bErr == nil {
			positive = className(max(a, b))
		} else {
			d.notef("the class %s counts as +1", format.Quote(positive))
		}
	} else if number, err := strconv.ParseFloat(positive, 64); err == nil {
		positive = className(number)
	}
	class := slices.Index(classes, positive)
	if class < 0 {
		return nil, section.Within("positive", section.Unknown("class", positive, classes))
	}
	signs := slices.Repeat([]float64{-1}, len(classes))
	signs[class] = 1
	return signs, nil
}

// className spells +1, 1 and 1.0 alike.
func className(label float64) string { return strconv.FormatFloat(label+0, 'g', -1, 64) }

// decay returns exp(−x) for x ≥ 0, to a few units in the last place. The bits
// of math.Exp depend on whether the processor fuses products and sums.
func decay(x float64) float64 {
	const (
		underflow = 700
		ln2High   = 0x1.62e42feep-1 // short enough for its multiples to be exact
		ln2Low    = math.Ln2 - ln2High
	)
	if !(x < underflow) {
		return 0
	}
	halvings := int(float64(x*math.Log2E) + 0.5)
	r := float64(float64(halvings)*ln2High) - x + float64(float64(halvings)*ln2Low)
	// The (6, 6) Padé approximant, which is exact to rounding for |r| ≤ ln 2 / 2.
	r2 := float64(r * r)
	even := 665280 + float64(r2*(75600+float64(r2*(840+r2))))
	odd := float64(r * (332640 + float64(r2*(10080+float64(42*r2)))))
	return float64((even + odd) / (even - odd) * math.Float64frombits(uint64(1023-halvings)<<52))
}
