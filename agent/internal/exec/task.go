package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

type task struct {
	Program
	Dim     int       `json:"dim" required:"true" min:"1" max:"2000000" doc:"the size of each agent's estimate"`
	Optimum bool      `json:"optimum" doc:"search for w* before the run, to measure the error from it; turn this off for a cost that is costly or not convex"`
	Target  []float64 `json:"target,omitempty" doc:"the true vector w°, if you know it, to measure the error from that"`
	Starts  bool      `json:"starts,omitempty" doc:"with arrays, the program gives the first estimates"`

	// unreported is a failure within ExpectedGradient, which cannot return one.
	unreported atomic.Pointer[error]
}

// The fields of a shard. The agent's name follows, a character to a value.
const (
	shardAgent = iota
	shardAgents
	shardExpects // 1 if the program knows its true gradient
	shardName
)

const noOptimum = `The program's gradient depends on the seed even where a request says "expected": true, ` +
	"so the optimum is unknown and the error from it cannot be shown."

// Validate implements section.Validator.
func (t *task) Validate() error {
	if t.Target != nil && len(t.Target) != t.Dim {
		return section.Errorf("target", "want %d numbers, as dim says, not %d", t.Dim, len(t.Target))
	}
	return cmp.Or(t.Program.Validate(), t.needArrays(map[string]bool{"starts": t.Starts}))
}

func (t *task) Split(setting learn.Setting) (*learn.Problem, error) {
	if _, err := t.Load(setting.Files); err != nil {
		return nil, err
	}
	problem := &learn.Problem{Unproven: true, Curves: t.CurveNames, CurveEvery: t.CurveEvery}
	for k, name := range setting.Names {
		values := []float64{shardAgent: float64(k), shardAgents: float64(len(setting.Names)), shardExpects: 0}
		for _, char := range name {
			values = append(values, float64(char))
		}
		problem.Shards = append(problem.Shards, learn.Shard{Dim: t.Dim, Values: values, Target: t.Target})
	}
	if t.arrays() {
		var err error
		if problem.Notes, err = t.probe(problem.Shards); err != nil {
			return nil, section.Within("command", err)
		}
	}
	if !t.Optimum {
		return problem, nil
	}
	for _, shard := range problem.Shards {
		if steady, err := t.cost(shard).ignoresSeed(); !steady {
			problem.Notes = append(problem.Notes, noOptimum)
			return problem, section.Within("command", err)
		}
	}
	for _, shard := range problem.Shards {
		shard.Values[shardExpects] = 1
	}
	return problem, nil
}

func (t *task) Cost(shard learn.Shard) (learn.Cost, error) {
	if _, err := t.running(); err != nil {
		return nil, err
	}
	c := t.cost(shard)
	switch expects := shard.Values[shardExpects] == 1; {
	case expects && t.Starts:
		return struct {
			expecter
			starter
		}{expecter{c}, starter{c}}, nil
	case expects:
		return expecter{c}, nil
	case t.Starts:
		return struct {
			*cost
			starter
		}{c, starter{c}}, nil
	}
	return c, nil
}

// Close implements io.Closer.
func (t *task) Close() error {
	err := t.Program.Close()
	if unreported := t.unreported.Load(); unreported != nil {
		err = errors.Join(err, *unreported)
	}
	return err
}

type cost struct {
	task          *task
	agent, agents int
	name          string
}

func (t *task) cost(shard learn.Shard) *cost {
	var name []rune
	for _, char := range shard.Values[shardName:] {
		name = append(name, rune(char))
	}
	return &cost{t, int(shard.Values[shardAgent]), int(shard.Values[shardAgents]), string(name)}
}

func (c *cost) Gradient(s *learn.Step, w, out learn.Mat) error { return c.gradient(s, w, out, false) }

func (c *cost) gradient(s *learn.Step, w, out learn.Mat, expected bool) error {
	if c.task.arrays() {
		return c.task.do(c.gradientJob(s, w, out, expected))
	}
	return c.task.ask(s, "gradient", w.Dim,
		func(r *request) {
			r.Name = c.name
			r.Agents = c.agents
			r.Expected = &expected
			r.W = trialOf(w, r.Trial)
		},
		func(trial int, a answer) error { return store(out, trial, "gradient", a.Gradient) })
}

func (c *cost) job(s *learn.Step, op string) *job {
	j := newJob(s, op, c.agents)
	j.name = c.name
	return j
}

func (c *cost) gradientJob(s *learn.Step, w, out learn.Mat, expected bool) *job {
	j := c.job(s, "gradient")
	j.Expected = expected
	j.addStack("w", reads, w)
	j.addDraws(s, c.task.Draws)
	j.addStack("gradient", writes, out)
	return j
}

// ignoresSeed asks for the true gradient at one point with several seeds. A
// program that answers with samples would otherwise give a wrong optimum.
func (c *cost) ignoresSeed() (bool, error) {
	const seeds = 8
	w, out := learn.NewMat(c.task.Dim, seeds), learn.NewMat(c.task.Dim, seeds)
	for i := range w.V {
		w.V[i] = 1 / float64(2+i/seeds) // at zero, multiplicative noise would not show
	}
	if err := c.gradient(&learn.Step{Agent: c.agent, Lanes: seeds}, w, out, true); err != nil {
		return false, err
	}
	for d := range out.Dim {
		if slices.Min(out.Row(d)) != slices.Max(out.Row(d)) {
			return false, nil
		}
	}
	return true, nil
}

// starter makes a cost a learn.Starter.
type starter struct{ of *cost }

func (st starter) Start(s *learn.Step, w learn.Mat) error {
	j := st.of.job(s, "start")
	j.addDraws(s, Draws{Normals: w.Dim})
	common := s.Scratch(w.Dim)
	s.Common().Normals(common.V)
	j.addStack("common_normals", reads, common)
	j.addStack("w", writes, w)
	return st.of.task.do(j)
}

type expecter struct{ *cost }

func (e expecter) ExpectedGradient(w, out []float64) {
	single := func(v []float64) learn.Mat { return learn.Mat{Dim: len(v), Lanes: 1, V: v} }
	if err := e.gradient(&learn.Step{Agent: e.agent, Lanes: 1}, single(w), single(out), true); err != nil {
		e.task.unreported.Store(&err)
		for d := range out {
			out[d] = math.NaN()
		}
	}
}

// Costly implements learn.Costly.
func (*cost) Costly() {}
