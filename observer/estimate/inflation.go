package estimate

import "math"

// scatter checks the standard errors, which take every trial and coordinate for
// a sample of its own. It compares them with how far estimates move from one
// block to the next. The mean of a logarithm is hardly moved by real changes.
type scatter struct{ Logs, Count float64 }

func (s *scatter) add(before, after evidence) {
	// An exact fit has a floor for its error, and does not scatter.
	const exact = 1e8
	if before.Precision > 0 && after.Precision > 0 && before.Precision < exact && after.Precision < exact {
		s.Logs += math.Log(max(1e-8, before.distance(after)))
		s.Count++
	}
}

// inflation returns how many times larger the variances are than stated, or 1 if they may be right.
func (s *scatter) inflation() float64 {
	const meanLog, spreadLog = -1.2704, 2.4 // of χ² with one degree of freedom, allowing for overlap
	if excess := s.Logs/s.Count - meanLog; excess > 2*spreadLog/math.Sqrt(s.Count) {
		return math.Exp(excess)
	}
	return 1
}
