package recorded

// Scratch lends vectors as long as a batch, which would otherwise cost more to
// allocate than to fill. The zero value is ready for use.
type Scratch struct {
	vectors [][]float64
	lent    int
}

// vector returns one with any contents.
func (s *Scratch) vector(length int) []float64 {
	if s.lent == len(s.vectors) {
		s.vectors = append(s.vectors, nil)
	}
	if cap(s.vectors[s.lent]) < length {
		s.vectors[s.lent] = make([]float64, length)
	}
	s.lent++
	return s.vectors[s.lent-1][:length]
}

// release takes back all but the first so many vectors.
func (s *Scratch) release(kept int) { s.lent = kept }
