package learn

// Scorer is a Cost or a Learner with figures of its own to follow through a run.
// A task names them in [Problem.Curves], and a strategy by being a [Charter].
// Each is a column of curves.csv: its mean over trials, and over the agents that are up and honest.
type Scorer interface {
	// Score writes a row for each name, at the end of a round. A row that it
	// leaves as NaN has no value at this agent. It must change no state.
	Score(s *Step, w, out Mat) error
}

// Charter is a Strategy whose learners are a [Scorer].
type Charter interface {
	// Curves is like [Problem.Curves] and [Problem.CurveEvery].
	Curves() (names []string, every int)
}

// CurvesOf returns a strategy's curves, if it has any.
func CurvesOf(s Strategy) (names []string, every int) {
	if charter, ok := s.(Charter); ok {
		return charter.Curves()
	}
	return nil, 0
}
