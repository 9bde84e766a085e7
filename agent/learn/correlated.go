package learn

// Correlated is a [GaussianRegression] whose regressors need not be white. Their
// entries i and j have the correlation ρ^|i−j|, with one ρ for all agents.
type Correlated interface {
	Expecter
	Correlation() float64
}
