package series

import "math"

// Profile is what a column's first rows show of it as a time.
type Profile struct {
	Form Form
	// Drift is 1 if the time only rises or only falls, and near 0 for noise. It is NaN if there is nothing to tell by.
	Drift float64
	// Falls says that the newest row comes first.
	Falls bool
}

// Profile looks at a column.
func (f *File) Profile(column int) Profile {
	cells := f.sample(column)
	if len(cells) == 0 && f.HoldsDates(column) {
		return Profile{Form: Date, Drift: math.NaN()}
	}
	if len(cells) == 0 && f.Numeric(column) {
		return Profile{Form: Number, Drift: math.NaN()}
	}
	var candidates []candidate
	for _, way := range f.timeFormats() {
		candidates = append(candidates, candidate{timeFormat: way})
	}
	for i, cell := range cells {
		fit := fitting(candidates, cell, 0)
		if len(fit) == 0 && i < min(len(cells)/2, 3) {
			return Profile{Drift: math.NaN()}
		}
		if len(fit) > 0 { // or else the cell is a slip, which reading the rows will name
			candidates = fit
		}
	}
	rank(candidates)
	way := direction(candidates[0].times)
	return Profile{Form: candidates[0].form, Drift: math.Abs(way), Falls: way < -0.5}
}
