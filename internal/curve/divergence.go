package curve

// A run has diverged once its error is this many times its scale. No stable run
// gets there, and float64 has room to spare.
const blowUp = 1e10

// BlownUp returns the first round at which the error has left all bounds, or 0.
// It looks at the points after the given round. The scale is the mean of ‖w*_k‖².
func (c Curve) BlownUp(after int, scale float64) int {
	for _, p := range c[c.after(after):] {
		if p.MSD > 1e300 || p.MSD > blowUp*c.reference(scale) {
			return p.Round
		}
	}
	return 0
}

// Exploding reports an error that grows too slowly to have blown up yet: it is
// far above where it began, and has doubled in each of the last three tenths of
// the run.
func (c Curve) Exploding(scale float64) bool {
	last, tenth := c.Rounds(), max(c.Rounds()/10, 1)
	later, _ := c.Mean(last-tenth+1, last)
	growing := later > 100*c.reference(scale)
	for i := 1; i <= 3 && growing; i++ {
		earlier, _ := c.Mean(last-(i+1)*tenth+1, last-i*tenth)
		growing = later > 2*earlier
		later = earlier
	}
	return growing
}

func (c Curve) reference(scale float64) float64 {
	if len(c) > 0 && c[0].MSD > scale {
		scale = c[0].MSD
	}
	return max(scale, 1)
}
