// Package search finds the value of a key at which runs start to fail.
//
// A run follows from its seed, so each seed has a threshold of its own. A scan of the
// whole range shows whether there is just one, and bisection then finds it. The
// thresholds of several seeds give their median, and an interval for it.
package search

import "slices"

const (
	// DefaultSeeds is the fewest whose thresholds give a 95% interval for their median.
	DefaultSeeds = 6
	// DefaultPrecision is how narrow a seed's bracket gets, as a share of the threshold.
	DefaultPrecision = 0.01

	scanSteps = 6
	// narrowest ends a bisection towards 0, as a share of the range.
	narrowest = 1e-4
)

// Probe is one run.
type Probe struct {
	Series int     `json:"-"` // which setting and seed it is of
	Value  float64 `json:"value"`
	// Failure says why the run fails, and is empty if it holds.
	Failure   string `json:"failure,omitempty"`
	Unsettled bool   `json:"unsettled,omitempty"`
	Folder    string `json:"folder,omitempty"` // where runs are kept
}

func (p *Probe) holds() bool { return p.Failure == "" }

// Series are the runs of one seed, in rising order of value.
type Series []*Probe

// Run searches so many series side by side. Try fills in the outcomes of one stage's probes.
func Run(scale Scale, precision float64, count int, try func([]*Probe) error) ([]Series, error) {
	all := make([]Series, count)
	for {
		var stage []*Probe
		for i, series := range all {
			for _, value := range series.next(scale, precision) {
				stage = append(stage, &Probe{Series: i, Value: value})
			}
		}
		if stage == nil {
			return all, nil
		}
		if err := try(stage); err != nil {
			return nil, err
		}
		for _, p := range stage {
			series := all[p.Series]
			at := slices.IndexFunc(series, func(q *Probe) bool { return q.Value > p.Value })
			if at < 0 {
				at = len(series)
			}
			all[p.Series] = slices.Insert(series, at, p)
		}
	}
}

// scanValues returns the values that every seed is first tried at.
func scanValues(scale Scale) []float64 {
	values := []float64{scale.Low}
	for i := 1; i < scanSteps; i++ {
		values = append(values, scale.between(scale.Low, scale.High, float64(i)/scanSteps))
	}
	return slices.Compact(append(values, scale.High))
}

// next returns the values to try now.
func (s Series) next(scale Scale, precision float64) []float64 {
	if s == nil {
		return scanValues(scale)
	}
	changes := s.changes()
	if len(changes) != 1 {
		return nil
	}
	low, high := s[changes[0]-1].Value, s[changes[0]].Value
	middle := scale.between(low, high, 0.5)
	narrow := high-low <= precision*max(high, -low) || scale.position(high)-scale.position(low) <= narrowest*precision/DefaultPrecision
	if narrow || middle <= low || middle >= high {
		return nil
	}
	return []float64{middle}
}

// changes lists the probes whose outcome is not that of the one before.
func (s Series) changes() (at []int) {
	for i := 1; i < len(s); i++ {
		if s[i].holds() != s[i-1].holds() {
			at = append(at, i)
		}
	}
	return at
}
