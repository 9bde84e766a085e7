package schedule_test

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/section"
)

// spy is adapt-then-combine that shows every inbox to watch.
type spy struct{ strategy.ATC }

var spyKind = section.Kind[learn.Strategy]{Name: "spy", New: func() learn.Strategy { return &spy{strategy.ATC{Options: learn.DefaultOptions()}} }}

var watch func(s *learn.Step, in learn.Inbox)

func (s *spy) Learner(a learn.Agent) (learn.Learner, error) {
	l, err := s.ATC.Learner(a)
	return spyLearner{l}, err
}

type spyLearner struct{ learn.Learner }

func (l spyLearner) Combine(s *learn.Step, in learn.Inbox) error {
	watch(s, in)
	return l.Learner.Combine(s, in)
}

// heard is what an agent took one neighbour to have sent.
type heard struct {
	values []float64
	ages   []int32
}

// spied runs w, and returns what was heard by round, from 1, agent and neighbour.
func (r *run) spied(rounds int) [][][]heard {
	all := make([][][]heard, rounds+1)
	for i := range all {
		all[i] = make([][]heard, len(r.machines))
	}
	watch = func(s *learn.Step, in learn.Inbox) {
		for i := range in.Len() {
			v, ages := in.From(i, 0)
			h := heard{slices.Clone(v.V), make([]int32, s.Lanes)}
			copy(h.ages, ages)
			all[s.Round][s.Agent] = append(all[s.Round][s.Agent], h)
		}
	}
	r.to(rounds)
	return all
}
