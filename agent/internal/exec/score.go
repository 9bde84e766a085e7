package exec

import "github.com/psimesh/psimesh/agent/learn"

// Scoring holds the keys with which a program records figures of its own.
type Scoring struct {
	CurveNames []string `json:"curves,omitempty" doc:"with arrays, the names of figures that the program scores estimates by; each is a column of curves.csv"`
	CurveEvery int      `json:"curve_every,omitempty" min:"1" doc:"the rounds between the first scores; it is rounded up to a power of two, and doubles as the run grows"`
}

// Curves implements learn.Charter.
func (x *strategy) Curves() (names []string, every int) { return x.CurveNames, x.CurveEvery }

// Score implements learn.Scorer.
func (c *cost) Score(s *learn.Step, w, out learn.Mat) error {
	j := c.job(s, "score")
	j.addStack("w", reads, w)
	j.addStack("scores", writes, out)
	return c.task.do(j)
}

// Score implements learn.Scorer.
func (l *arrayLearner) Score(s *learn.Step, _, out learn.Mat) error {
	j := l.job(s, "score")
	for i := range j.arrays {
		j.arrays[i].access = reads // how often a run is scored must not change it
	}
	j.addStack("scores", writes, out)
	return l.do(j)
}
