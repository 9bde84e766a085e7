package cost

import (
	"cmp"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
)

// loss is what a prediction xᵀw costs, given the label.
type loss struct {
	value, slope func(prediction, label float64) float64
	// curvature bounds the second derivative.
	curvature  float64
	classifies bool
}

// risk is the mean loss over one agent's rows, with a ridge term.
type risk struct {
	loss
	examples, heldOut examples
	weight            float64 // of the agent's loss
	dim               int
	batch             int // or 0 for all
	ridge             float64
	l1                float64
	ridged            int // how many parameters the ridge and l1 terms cover
	// full writes the gradient of the mean loss over all rows.
	full func(w, out []float64)
}

func (f *Fit) risk(shard learn.Shard, l loss) (*risk, error) {
	examples, err := unpack(shard)
	if err != nil {
		return nil, err
	}
	r := &risk{loss: l, examples: examples, dim: shard.Dim, ridge: f.Ridge, l1: f.L1, ridged: shard.Dim, weight: cmp.Or(shard.Weight, 1)}
	if r.heldOut, err = f.heldOutRows(shard, shard.Dim); err != nil {
		return nil, err
	}
	r.full = r.rowByRow
	if int(f.Batch) < examples.len() {
		r.batch = int(f.Batch)
	}
	if f.Intercept {
		r.ridged--
	}
	return r, nil
}

func (r *risk) rowByRow(w, out []float64) {
	clear(out)
	for i := range r.examples.len() {
		r.addRow(i, w, out, 1/float64(r.examples.len()))
	}
}

func (r *risk) addRow(i int, w, out []float64, weight float64) {
	e := r.examples.at(i)
	e.addTo(out, weight*r.slope(e.dot(w), e.label))
}

// finish turns the gradient of the mean loss into that of the risk.
func (r *risk) finish(w, out []float64) {
	for d := 0; d < r.dim && r.weight != 1; d++ {
		out[d] *= r.weight
	}
	for d := 0; d < r.ridged && r.ridge != 0; d++ {
		out[d] += float64(r.ridge * w[d])
	}
}

func (r *risk) ExpectedGradient(w, out []float64) {
	r.full(w, out)
	r.finish(w, out)
}

// Gradient takes one trial at a time, since each draws rows of its own.
func (r *risk) Gradient(s *learn.Step, w, out learn.Mat) error {
	work := s.Scratch(2*((r.dim-1)/s.Lanes+1) + r.batch).V
	at, gradient, draws := work[:r.dim], work[r.dim:2*r.dim], work[len(work)-r.batch*s.Lanes:]
	if r.batch > 0 {
		s.UniformsByLane(draws)
	}
	for lane := range w.Lanes {
		moved := lane == 0
		for d := range at {
			value := w.V[d*w.Lanes+lane]
			moved = moved || value != at[d]
			at[d] = value
		}
		if r.batch > 0 {
			r.sampled(draws[lane*r.batch:(lane+1)*r.batch], at, gradient)
		} else if moved { // with all rows, trials differ only by their faults
			r.ExpectedGradient(at, gradient)
		}
		for d, value := range gradient {
			out.V[d*w.Lanes+lane] = value
		}
	}
	r.Penalty().AddSubgradient(w, out)
	return nil
}

func (r *risk) Penalty() learn.Penalty { return learn.Penalty{L1: r.l1, Entries: r.ridged} }

// Score implements learn.Scorer.
func (r *risk) Score(_ *learn.Step, w, out learn.Mat) error {
	scoreTrials(w, out, r.evaluate)
	return nil
}

func (r *risk) evaluate(w []float64) map[string]float64 {
	figures := score("held_out", &r.heldOut, r.loss, r.classifies, w)
	figures["local_loss"] = score("local", &r.examples, r.loss, false, w)["local_loss"]
	return figures
}

func (r *risk) sampled(uniforms, w, out []float64) {
	clear(out)
	for _, u := range uniforms {
		r.addRow(int(u*float64(r.examples.len())), w, out, 1/float64(len(uniforms)))
	}
	r.finish(w, out)
}

// StableStep is 2/L. For all rows L is the Hessian's largest eigenvalue, and a
// batch of B moves it 1/B of the way to the longest row's squared length.
func (r *risk) StableStep() float64 {
	bound := r.largestEigenvalue()
	if r.batch > 0 {
		longest := 0.0
		for i := range r.examples.len() {
			e := r.examples.at(i)
			longest = max(longest, e.squaredNorm())
		}
		bound += (longest - bound) / float64(r.batch)
	}
	return 2 / (r.weight*r.curvature*bound + r.ridge)
}

// largestEigenvalue finds that of XᵀX/n by power iteration.
func (r *risk) largestEigenvalue() (eigenvalue float64) {
	const maxPasses, tolerance = 200, 1e-6
	v, next := make([]float64, r.dim), make([]float64, r.dim)
	random.NewKey(0, "power iteration").Normals(v)
	for range maxPasses {
		clear(next)
		for i := range r.examples.len() {
			e := r.examples.at(i)
			e.addTo(next, e.dot(v)/float64(r.examples.len()))
		}
		previous := eigenvalue
		eigenvalue = math.Sqrt((&example{values: next}).squaredNorm())
		if math.Abs(eigenvalue-previous) <= tolerance*eigenvalue {
			break
		}
		for d := range v {
			v[d] = next[d] / eigenvalue
		}
	}
	return eigenvalue
}
