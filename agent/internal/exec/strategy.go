package exec

import (
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
)

type strategy struct {
	learn.Options
	Program
	Vectors    int  `json:"vectors" min:"1" max:"64" doc:"how many vectors an agent sends in a round, each of the estimate's size"`
	State      int  `json:"state,omitempty" min:"0" max:"64" doc:"how many such vectors an agent keeps besides its estimate; they start at zero"`
	Neighbours bool `json:"neighbours,omitempty" doc:"pass each neighbour's vectors to combine, and not only their weighted sum"`
}

func (x *strategy) Widths(dim int) []int { return slices.Repeat([]int{dim}, x.Vectors) }

func (x *strategy) Learner(agent learn.Agent) (learn.Learner, error) {
	if _, err := x.running(); err != nil {
		return nil, err
	}
	l := &learner{strategy: x, Agent: agent}
	for i := range x.State {
		l.state = append(l.state, agent.Arena.Mat("state "+strconv.Itoa(i), agent.W.Dim))
	}
	return l, nil
}

type learner struct {
	*strategy
	learn.Agent
	state []learn.Mat
}

func (l *learner) Send(s *learn.Step, out []learn.Mat) error {
	gradient := s.Scratch(l.W.Dim)
	if err := l.Direction(s, l.Cost, l.W, gradient); err != nil {
		return err
	}
	return l.step(s, "send",
		func(r *request) { r.Gradient = trialOf(gradient, r.Trial) },
		func(trial int, a answer) error { return storeEach(out, trial, "send", a.Send) })
}

func (l *learner) Combine(s *learn.Step, in learn.Inbox) error {
	own, mixed := make([]learn.Mat, l.Vectors), make([]learn.Mat, l.Vectors)
	for slot := range own {
		own[slot], mixed[slot] = in.Own(slot), s.Scratch(l.W.Dim)
		in.Mix(slot, mixed[slot])
	}
	return l.step(s, "combine",
		func(r *request) {
			r.Own, r.Mixed = trialOfEach(own, r.Trial), trialOfEach(mixed, r.Trial)
			if l.Neighbours {
				r.Neighbours = l.heard(in, r.Trial)
			}
		},
		func(trial int, a answer) error { return store(l.W, trial, "w", a.W) })
}

func (l *learner) heard(in learn.Inbox, trial int) [][]vector {
	heard := make([][]vector, in.Len())
	for i := range heard {
		for slot := range l.Vectors {
			v, _ := in.From(i, slot)
			heard[i] = append(heard[i], trialOf(v, trial))
		}
	}
	return heard
}

// step adds to ask what sending and combining have in common.
func (l *learner) step(s *learn.Step, op string, fill func(*request), take func(int, answer) error) error {
	return l.ask(s, op, (l.Vectors+l.State)*l.W.Dim,
		func(r *request) {
			r.StepSize, r.W, r.State = l.StepSizeAt(s.Round), trialOf(l.W, r.Trial), trialOfEach(l.state, r.Trial)
			fill(r)
		},
		func(trial int, a answer) error {
			if err := take(trial, a); err != nil || a.State == nil {
				return err
			}
			return storeEach(l.state, trial, "state", a.State)
		})
}
