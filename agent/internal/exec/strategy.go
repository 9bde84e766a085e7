package exec

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

type strategy struct {
	learn.Options
	Program
	Vectors       int  `json:"vectors" min:"1" max:"64" doc:"how many vectors an agent sends in a round, each of the estimate's size"`
	State         int  `json:"state,omitempty" min:"0" max:"64" doc:"how many such vectors an agent keeps besides its estimate; they start at zero"`
	EachNeighbour bool `json:"neighbours,omitempty" doc:"pass each neighbour's vectors to combine, and not only their weighted sum"`

	Sizes         []int          `json:"widths,omitempty" min:"0" max:"2000000" doc:"with arrays and instead of vectors, the size of each vector that an agent sends; 0 is the estimate's size"`
	Keeps         map[string]int `json:"keeps,omitempty" doc:"with arrays and instead of state, the name and size of each vector that an agent keeps; 0 is the estimate's size"`
	LinkKeeps     map[string]int `json:"link_keeps,omitempty" doc:"likewise, of those that it keeps for each link"`
	ExchangeCount int            `json:"exchanges,omitempty" min:"1" max:"100" doc:"with arrays, how many times agents send and combine in a round; 1 if not set"`
	Gradients     string         `json:"gradients,omitempty" enum:"first,every,none" doc:"with arrays, the exchanges of a round in which send gets a gradient; the first if not set"`
	GradientAt    bool           `json:"gradient_at,omitempty" doc:"with arrays, ask the program where to take each gradient, and do not take it at the estimate"`
	Addressed     bool           `json:"addressed,omitempty" doc:"with arrays, send gives each link a message of its own, or none"`
	Mixes         bool           `json:"mixes,omitempty" doc:"with arrays, the new estimate is the weighted sum of the first vectors, and the program is not asked to combine"`
	ClockKind     string         `json:"clock,omitempty" enum:"steady,poisson" doc:"with arrays, makes the agents asynchronous: the program is asked to fire and receive, and not to send and combine"`
}

const maxKeptSize = 2_000_000

// Validate implements section.Validator.
func (x *strategy) Validate() error {
	if x.arrays() && x.State > 0 {
		return section.Errorf("state", "with arrays, name what an agent keeps, as in `keeps: {tracker: 0}`")
	}
	if x.Vectors > 1 && len(x.Sizes) > 0 {
		return section.Errorf("widths", "give either this or `vectors`")
	}
	if x.Mixes && len(x.Sizes) > 0 && x.Sizes[0] != 0 {
		return section.Errorf("widths", "with `mixes` the first must be 0, the estimate's size")
	}
	for key, sizes := range map[string]map[string]int{"keeps": x.Keeps, "link_keeps": x.LinkKeeps} {
		for name, size := range sizes {
			if size < 0 || size > maxKeptSize {
				return section.Errorf(key, "%q has the size %d; want 0 to %d", name, size, maxKeptSize)
			}
		}
	}
	return cmp.Or(x.Program.Validate(), x.checkClock(), x.needArrays(map[string]bool{
		"widths": len(x.Sizes) > 0, "keeps": len(x.Keeps) > 0, "link_keeps": len(x.LinkKeeps) > 0,
		"exchanges": x.ExchangeCount > 1, "gradients": x.Gradients != "", "gradient_at": x.GradientAt, "addressed": x.Addressed, "mixes": x.Mixes,
	}))
}

func (x *strategy) Widths(dim int) []int {
	if len(x.Sizes) == 0 {
		return slices.Repeat([]int{dim}, x.Vectors)
	}
	widths := make([]int, len(x.Sizes))
	for i, size := range x.Sizes {
		widths[i] = cmp.Or(size, dim)
	}
	return widths
}

// Exchanges implements learn.Exchanger.
func (x *strategy) Exchanges() int { return max(x.ExchangeCount, 1) }

func (x *strategy) takesGradient(exchange int) bool {
	return x.Gradients == "every" || exchange == 0 && x.Gradients != "none"
}

func (x *strategy) Learner(agent learn.Agent) (learn.Learner, error) {
	if _, err := x.running(); err != nil {
		return nil, err
	}
	if x.ClockKind != "" {
		return asyncLearner{x.newArrayLearner(agent)}, nil
	}
	if x.Addressed {
		return addressingLearner{x.newArrayLearner(agent)}, nil
	}
	if x.arrays() {
		return x.newArrayLearner(agent), nil
	}
	l := &learner{strategy: x, Agent: agent}
	for i := range x.State {
		l.state = append(l.state, agent.Arena.Mat("state "+strconv.Itoa(i), agent.W.Dim))
	}
	return l, nil
}

// learner is one agent's side of a strategy in the JSON encoding.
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
			if l.EachNeighbour {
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
			r.StepSize = l.StepSizeAt(s.Round)
			r.W = trialOf(l.W, r.Trial)
			r.State = trialOfEach(l.state, r.Trial)
			fill(r)
		},
		func(trial int, a answer) error {
			if err := take(trial, a); err != nil || a.State == nil && l.State == 0 {
				return err
			}
			if a.State == nil {
				return a.misspeltState()
			}
			return storeEach(l.state, trial, "state", a.State)
		})
}
