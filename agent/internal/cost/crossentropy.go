package cost

import (
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// classifier is a perceptron's mean cross-entropy over one agent's rows, with the penalties.
type classifier struct {
	perceptron
	training, heldOut examples
	batch             int // or 0 for all
	ridge, l1         float64
	weight            float64 // of the agent's loss
}

// Gradient takes one trial at a time, since each draws rows of its own.
func (c *classifier) Gradient(s *learn.Step, w, out learn.Mat) error {
	draws := s.Scratch(c.batch).V
	s.UniformsByLane(draws)
	if w.Lanes == 1 {
		c.gradient(draws, w.V, out.V)
	} else {
		work := s.Scratch(2 * ((w.Dim-1)/w.Lanes + 1)).V
		at, gradient := work[:w.Dim], work[w.Dim:2*w.Dim]
		for lane := range w.Lanes {
			for d := range at {
				at[d] = w.V[d*w.Lanes+lane]
			}
			c.gradient(draws[lane*c.batch:(lane+1)*c.batch], at, gradient)
			for d, value := range gradient {
				out.V[d*w.Lanes+lane] = value
			}
		}
	}
	c.Penalty().AddSubgradient(w, out)
	return nil
}

// gradient is over the rows that some uniform numbers draw, or over all if there are none.
func (c *classifier) gradient(draws, w, out []float64) {
	pass := c.newPass(w)
	defer pass.release()
	rows := len(draws)
	if rows == 0 {
		rows = c.training.len()
	}
	for from := 0; from < rows; from += passRows {
		pass.forward(&c.training, min(passRows, rows-from), func(i int) int {
			if len(draws) == 0 {
				return from + i
			}
			return int(draws[from+i] * float64(c.training.len()))
		})
		pass.backward(out, c.weight/float64(rows), from > 0)
	}
	if c.ridge == 0 {
		return
	}
	kernel.AddScaled(out[:c.weights], out, c.ridge, w)
	// Adding one number to all the last biases changes no prediction. Their mean is held at 0, so that the optimum is unique.
	last := c.layers[len(c.layers)-1]
	pull := float64(c.ridge * mean(last.biases(w)))
	for i := range last.biases(out) {
		last.biases(out)[i] += pull
	}
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v / float64(len(values))
	}
	return sum
}

func (c *classifier) Penalty() learn.Penalty { return learn.Penalty{L1: c.l1, Entries: c.weights} }

// Score implements learn.Scorer.
func (c *classifier) Score(_ *learn.Step, w, out learn.Mat) error {
	scoreTrials(w, out, c.evaluate)
	return nil
}

// score returns the mean loss and the accuracy on some rows.
func (c *classifier) score(rows *examples, w []float64) (loss, accuracy float64) {
	pass := c.newPass(w)
	defer pass.release()
	for from := 0; from < rows.len(); from += passRows {
		pass.forward(rows, min(passRows, rows.len()-from), func(i int) int { return from + i })
		sum, right := pass.score()
		loss += sum
		accuracy += right
	}
	if math.IsNaN(loss) {
		loss = math.Inf(1) // overflow, which is not the same as no value
	}
	return loss / float64(rows.len()), accuracy / float64(rows.len())
}

func (c *classifier) evaluate(w []float64) map[string]float64 {
	figures := map[string]float64{}
	figures["local_loss"], _ = c.score(&c.training, w)
	if c.heldOut.len() > 0 {
		figures["held_out_loss"], figures["held_out_accuracy"] = c.score(&c.heldOut, w)
	}
	return figures
}

func (c *classifier) objective(w []float64) map[string]float64 {
	loss, accuracy := c.score(&c.training, w)
	loss = c.weight*loss + c.ridge*kernel.SquaredNorm(w[:c.weights])/2 + c.Penalty().Value(w)
	return map[string]float64{"training_loss": loss, "training_accuracy": accuracy}
}

// describe returns the numbers of rows, and of the classes among them.
func (c *classifier) describe() []float64 {
	seen := map[float64]bool{}
	for i := range c.training.len() {
		seen[c.training.at(i).label] = true
	}
	return []float64{float64(c.training.len()), float64(len(seen))}
}

// convexClassifier has an optimum.
type convexClassifier struct{ *classifier }

func (c convexClassifier) ExpectedGradient(w, out []float64) { c.gradient(nil, w, out) }

// Costly implements learn.Costly.
func (convexClassifier) Costly() {}

// deepClassifier has hidden layers, whose units would stay alike from a start at zero.
type deepClassifier struct{ *classifier }

// Start implements learn.Starter. All agents draw the same weights, with the variance 2/inputs of He et al.
func (c deepClassifier) Start(s *learn.Step, w learn.Mat) error {
	s.Common().Normals(w.Rows(0, c.weights).V)
	for _, l := range c.layers {
		deviation := math.Sqrt(2 / float64(l.inputs))
		weights := w.Rows(l.weightsAt, l.weightsAt+l.inputs*l.outputs).V
		for i := range weights {
			weights[i] *= deviation
		}
	}
	return nil
}
