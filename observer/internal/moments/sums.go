package moments

import (
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Sums are the moments of a set of windows. The fields are exported for checkpoints.
type Sums struct {
	Shape
	Square []float64 // the upper triangle of the variables' products

	// These describe the windows whose mean has yet to be removed.
	Windows int
	Linear  []float64
	Time    [2]float64 // Σt and Σt²

	// Centred counts the other windows, and Spent the terms fitted to them.
	Centred, Spent int
}

// NewSums returns the sums of no windows.
func NewSums(shape Shape) *Sums {
	n := shape.Variables()
	return &Sums{Shape: shape, Square: make([]float64, n*n), Linear: make([]float64, shape.Groups*n*shape.terms())}
}

// Clone returns a copy that shares nothing with s.
func (s *Sums) Clone() *Sums {
	c := *s
	c.Square = slices.Clone(s.Square)
	c.Linear = slices.Clone(s.Linear)
	return &c
}

// Rounds returns the number of windows.
func (s *Sums) Rounds() int { return s.Windows + s.Centred }

// Samples returns the number of windows times the values that each holds of a channel.
func (s *Sums) Samples() int { return s.Rounds() * s.Groups * s.Lanes }

// Add takes in the windows of other, which share the means of those in s.
func (s *Sums) Add(other *Sums) {
	kernel.AddScaled(s.Square, s.Square, 1, other.Square)
	kernel.AddScaled(s.Linear, s.Linear, 1, other.Linear)
	s.Time[0] += other.Time[0]
	s.Time[1] += other.Time[1]
	s.Windows += other.Windows
	s.Centred += other.Centred
	s.Spent += other.Spent
}

// Centre removes each group's mean, and its trend if the shape has one. Windows
// that are added afterwards get their own, as befits another run.
func (s *Sums) Centre() {
	if s.Windows == 0 {
		return
	}
	n, terms := s.Variables(), s.terms()
	count := float64(s.Windows * s.Lanes)
	meanTime := s.Time[0] / float64(s.Windows)
	timeSquares := float64(s.Lanes) * (s.Time[1] - float64(meanTime*s.Time[0]))
	along, before := make([]float64, n), make([]float64, n)
	for v := range before {
		before[v] = s.Square[v*n+v]
	}
	for linear := range slices.Chunk(s.Linear, n*terms) {
		for v := range along {
			along[v] = linear[v*terms]
		}
		s.remove(along, count)
		if s.Trend && s.Windows > 1 {
			for v := range along {
				along[v] = linear[v*terms+1] - float64(meanTime*along[v])
			}
			s.remove(along, timeSquares)
		}
	}
	for v, square := range before {
		// What a straight line leaves is rounding error, not variance.
		if s.Square[v*n+v] < 1e-14*square {
			s.Square[v*n+v] = 0
		}
	}
	s.Centred += s.Windows
	s.Windows, s.Time = 0, [2]float64{}
	clear(s.Linear)
}

// remove projects out a term, given its products with the variables and itself.
func (s *Sums) remove(along []float64, square float64) {
	n := len(along)
	for i, v := range along {
		line := s.Square[i*n+i : (i+1)*n]
		kernel.AddScaled(line, line, -v/square, along[i:])
	}
	s.Spent++
}

// Covariance is the covariance of a window's variables.
type Covariance struct {
	Channels int
	Samples  int
	// Freedom is the number of samples less the means and trends that were removed.
	Freedom int

	size   int
	square []float64
}

// Pool returns the covariance of all the windows, each set centred by itself.
// There is at least one set.
func Pool(sets ...*Sums) *Covariance {
	total := sets[0].Clone()
	total.Centre()
	for _, set := range sets[1:] {
		total.Add(set)
		total.Centre()
	}
	return &Covariance{
		Channels: total.Channels,
		Samples:  total.Samples(),
		Freedom:  total.Samples() - total.Spent,
		size:     total.Variables(),
		square:   total.Square,
	}
}

// At returns the covariance of two variables.
func (c *Covariance) At(i, j int) float64 {
	return c.square[min(i, j)*c.size+max(i, j)] / float64(c.Freedom)
}

// Of returns the covariance matrix of some variables.
func (c *Covariance) Of(variables []int) *Tableau {
	return NewTableau(len(variables), func(i, j int) float64 { return c.At(variables[i], variables[j]) })
}
