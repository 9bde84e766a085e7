package programs_test

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
)

// distance is the cost ‖w − target‖²/2.
type distance struct{ target []float64 }

func (c distance) Gradient(_ *learn.Step, w, out learn.Mat) error {
	out.Fill(c.target)
	out.AddScaled(w, -1, out)
	return nil
}

// A cost takes the gradient of all trials at once.
func ExampleCost() {
	var cost learn.Cost = distance{target: []float64{1, 2}}
	w := learn.Mat{Dim: 2, Lanes: 3, V: []float64{
		0, 1, 2, // coordinate 0 of three trials
		0, 0, 5, // coordinate 1
	}}
	gradient := learn.NewMat(2, 3)
	err := cost.Gradient(&learn.Step{Round: 1, Lanes: 3}, w, gradient)
	fmt.Println(gradient.Row(0), gradient.Row(1), err)
	// Output: [-1 0 1] [-2 -2 3] <nil>
}

// A strategy that adapts through its options gets schedules and local steps.
func ExampleOptions_Adapt() {
	options := learn.Options{StepSize: 0.5, Schedule: learn.ScheduleHalving, DecayRounds: 1, LocalSteps: 2}
	w := learn.NewMat(1, 1)
	for round := 1; round <= 2; round++ {
		err := options.Adapt(&learn.Step{Round: round, Lanes: 1}, distance{target: []float64{64}}, w, w)
		fmt.Println(options.StepSizeAt(round), w.V, err)
	}
	// Output:
	// 0.5 [48] <nil>
	// 0.25 [55] <nil>
}

// lazy is a strategy with a key of its own. Its agents move only part of the way
// to the combination.
type lazy struct {
	learn.Options
	Share float64 `json:"share" min:"0" max:"1" doc:"how far to move towards the neighbours"`
}

func (*lazy) Widths(dim int) []int { return []int{dim} }

func (l *lazy) Learner(agent learn.Agent) (learn.Learner, error) { return lazyLearner{l, agent}, nil }

type lazyLearner struct {
	*lazy
	learn.Agent
}

func (l lazyLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l lazyLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	l.W.AddScaled(l.W, -1, in.Own(0))
	l.W.AddScaled(in.Own(0), l.Share, l.W)
	return nil
}

// A strategy builds a learner for each agent, which sends and then combines.
// Pass it to psimesh.Main to use it in scenarios.
func ExampleStrategy() {
	var strategy learn.Strategy = &lazy{learn.Options{StepSize: 0.25}, 0.5}
	learner, _ := strategy.Learner(learn.Agent{W: learn.NewMat(1, 1), Cost: distance{target: []float64{8}}})
	psi := learn.NewMat(strategy.Widths(1)[0], 1)
	err := learner.Send(&learn.Step{Round: 1, Lanes: 1}, []learn.Mat{psi})
	fmt.Println(psi.V, err)
	// Output: [2] <nil>
}
