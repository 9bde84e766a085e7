package plan

// Run is a whole plan, as the coordinator holds it and the run folder keeps it.
type Run struct {
	Name     string // the scenario's
	Program  Program
	Agents   []Agent
	Names    []string
	Observer *Observer // nil where there is none
	// Scale is the mean of ‖w*_k‖², against which divergence is judged.
	Scale float64
	// Basis is the subspace's, by rows. Another CPU would round it otherwise.
	Basis []float64
	// Notes tell the user of anything that was assumed, or looks wrong.
	Notes []string
}
