package cost

import (
	"cmp"
	"math"
)

const (
	standardScaling = "standard"
	maxScaling      = "max"
)

// scaler maps feature d to (x − centre[d]) / spread[d].
type scaler struct {
	centre, spread []float64
	// dense says that zeros do not stay zeros.
	dense bool
	row   []float64 // scratch
}

// newScaler looks at the training rows of all agents, and at no held-out row.
func newScaler(scaling string, data *dataset, shares []share) scaler {
	dim := data.dim
	var buffer example
	s := scaler{centre: make([]float64, dim), spread: make([]float64, dim), row: make([]float64, dim), dense: scaling == standardScaling}
	each := func(visit func(d int32, x float64)) {
		for _, share := range shares {
			for _, row := range share.training {
				e := data.row(row, &buffer)
				for i, d := range e.indices {
					visit(d, e.values[i])
				}
			}
		}
	}
	switch scaling {
	case maxScaling:
		each(func(d int32, x float64) {
			if math.Abs(x) > s.spread[d] {
				s.spread[d] = math.Abs(x)
			}
		})
	case standardScaling:
		rows := 0.0
		for _, share := range shares {
			rows += float64(len(share.training))
		}
		s.standardise(each, rows)
	}
	for d := range s.spread {
		s.spread[d] = cmp.Or(s.spread[d], 1)
	}
	return s
}

// standardise finds each feature's mean and standard deviation. The rows list no zeros, and gaps as NaN.
func (s scaler) standardise(each func(func(d int32, x float64)), rows float64) {
	const roundingNoise = 1e-12
	gaps, listed := make([]float64, len(s.centre)), make([]float64, len(s.centre))
	each(func(d int32, x float64) {
		listed[d]++
		if math.IsNaN(x) {
			gaps[d]++
		} else {
			s.centre[d] += x
		}
	})
	for d := range s.centre {
		s.centre[d] /= max(1, rows-gaps[d])
		s.spread[d] = (rows - listed[d]) * s.centre[d] * s.centre[d]
	}
	each(func(d int32, x float64) {
		if !math.IsNaN(x) {
			s.spread[d] += float64((x - s.centre[d]) * (x - s.centre[d]))
		}
	})
	for d := range s.spread {
		s.spread[d] = math.Sqrt(s.spread[d] / max(1, rows-gaps[d]))
		if s.spread[d] < roundingNoise*math.Abs(s.centre[d]) {
			s.spread[d] = 0 // the feature is constant
		}
	}
}

// apply writes the scaled features, closed up over those that are missing, and returns how many there are.
func (s scaler) apply(scaled, e *example) (dim int) {
	scaled.reset(e.label)
	missing := 0
	add := func(d int, x float64) {
		if math.IsNaN(x) {
			missing++
		} else {
			scaled.add(d-missing, (x-s.centre[d])/s.spread[d])
		}
	}
	if s.dense {
		clear(s.row)
		e.addTo(s.row, 1)
		for d, x := range s.row {
			add(d, x)
		}
	} else {
		for i, d := range e.indices {
			add(int(d), e.values[i])
		}
	}
	return len(s.centre) - missing
}
