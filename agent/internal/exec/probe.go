package exec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// A batch holds whichever agents were waiting, so a program whose answer depends
// on it gives another digest in each run. The planner tries a few, and says so.
const (
	probedAgents = 4
	probedTrials = 2
)

const unrepeatable = "Runs of it will not repeat, recover or replay to the same digest."

// probe returns a note if the program's answer to a request varies. Each call
// of build must give the same job afresh.
func (c *child) probe(what string, agents int, build func(agent int) *job) (notes []string, err error) {
	var got [3][]float64
	for i, batch := range []int{1, 1, agents} {
		if got[i], err = c.answers(agents, batch, build); err != nil {
			return c.failedProbe(what, err)
		}
	}
	return varies(what, got[0], got[1], got[2]), nil
}

// answers submits a job for each agent, in batches, and returns all their numbers.
func (c *child) answers(agents, batch int, build func(agent int) *job) (numbers []float64, err error) {
	jobs := make([]*job, agents)
	for k := range jobs {
		jobs[k] = build(k)
	}
	for some := range slices.Chunk(jobs, batch) {
		if err := c.submit(some...); err != nil {
			return nil, err
		}
	}
	for _, j := range jobs {
		for _, a := range j.arrays {
			numbers = append(numbers, slices.Concat(a.parts...)...)
		}
	}
	return numbers, nil
}

// probeCarryOver returns a note if combine uses what the program kept from its
// last send, which in a run may have been for other agents.
func (c *child) probeCarryOver(agents int, send, combine func(agent int) *job) ([]string, error) {
	if agents < 2 {
		return nil, nil
	}
	// The batches are of one size, so that what is left behind has the shape that combine expects.
	batch := agents - 1
	others := func(k int) *job { return send(k + 1) }
	var got [3][]float64
	for i, before := range []func(int) *job{send, send, others} {
		_, err := c.answers(batch, batch, before)
		if err == nil {
			got[i], err = c.answers(batch, batch, combine)
		}
		if err != nil && c.ctx.Err() != nil {
			return nil, err
		}
		if err != nil {
			return nil, nil // the other probes tell of it
		}
	}
	// The other probes also tell of answers that vary by themselves.
	if largestGap(got[0], got[1]) != 0 || largestGap(got[0], got[2]) == 0 {
		return nil, nil
	}
	return []string{"The strategy's combine uses what its last send left behind, which may be another agent's. " +
		"Keep that in the agent's state, or take it from the agent's own message. " + unrepeatable}, nil
}

// failedProbe lets the run go on unless the program has ended, since the probe's numbers are made up.
func (c *child) failedProbe(what string, err error) ([]string, error) {
	if c.ctx.Err() != nil {
		return nil, err
	}
	lines := strings.Split(err.Error(), "\n")
	if _, raised := errors.AsType[refusal](err); !raised {
		return nil, nil // a NaN says nothing about numbers that are made up
	}
	return []string{fmt.Sprintf("The %s failed when it was tried on made-up numbers: %s", what, lines[len(lines)-1])}, nil
}

func varies(what string, alone, again, together []float64) []string {
	if gap := largestGap(alone, again); gap != 0 {
		return []string{fmt.Sprintf("The %s gave two answers to one request, %.2g apart: it keeps state of its own, "+
			"or draws random numbers that are not the engine's. %s", what, gap, unrepeatable)}
	}
	if gap := largestGap(alone, together); gap != 0 {
		return []string{fmt.Sprintf("The %s depends on the batch: its answer for an agent changed by %.2g beside others. "+
			"Treat agents apart, and index their data by the request's agents. %s", what, gap, unrepeatable)}
	}
	return nil
}

func largestGap(a, b []float64) (gap float64) {
	for i := range a {
		if math.Float64bits(a[i]) != math.Float64bits(b[i]) {
			gap = max(gap, math.Abs(a[i]-b[i]))
		}
	}
	return gap
}

func probeStep(agent int) *learn.Step {
	return &learn.Step{Agent: agent, Round: 1, Lanes: probedTrials}
}

// madeUp returns numbers between 0 and 1 that follow from the agent and the name.
func madeUp(agent int, name string, dim int) learn.Mat {
	m, s := learn.NewMat(dim, probedTrials), probeStep(agent)
	s.Stream = name
	s.Uniforms(m.V)
	return m
}

func (t *task) probe(shards []learn.Shard) ([]string, error) {
	child, err := t.running()
	if err != nil {
		return nil, err
	}
	return child.probe("task's gradient", min(len(shards), probedAgents), func(k int) *job {
		return t.cost(shards[k]).gradientJob(probeStep(k), madeUp(k, "w", t.Dim), learn.NewMat(t.Dim, probedTrials), false)
	})
}

// Probe returns notes on a strategy whose answers vary. It tries a few agents
// of the size dim, in a process of its own.
func (x *strategy) Probe(files section.Files, dim int, neighbours [][]int) ([]string, error) {
	if !x.arrays() {
		return nil, nil
	}
	if _, err := x.Load(files); err != nil {
		return nil, err
	}
	child, err := x.start()
	if err != nil {
		return nil, err
	}
	defer child.stop(errClosed) //nolint:errcheck // the probes have had its errors

	// Only agents with as many links are sure to share a batch.
	var agents []int
	degree := commonestDegree(neighbours)
	for k := range neighbours {
		if len(neighbours[k]) == degree && len(agents) < probedAgents {
			agents = append(agents, k)
		}
	}
	learner := func(i int) (*arrayLearner, *learn.Step, madeUpInbox) {
		k := agents[i]
		l := x.newArrayLearner(learn.Agent{
			Index: k, W: madeUp(k, "w", dim), Arena: zeroArena{},
			Neighbourhood: learn.Neighbourhood{Agents: len(neighbours), Neighbours: neighbours[k]},
		})
		return l, probeStep(k), madeUpInbox{l}
	}
	if x.ClockKind != "" {
		return child.probeAsynchronous(len(agents), learner)
	}
	send := func(i int) *job {
		l, s, in := learner(i)
		var gradient learn.Mat
		if x.takesGradient(0) {
			gradient = madeUp(l.Index, "gradient", dim)
		}
		out := make([]learn.Mat, len(l.widths))
		for slot := range out {
			out[slot] = in.Own(slot)
		}
		return l.sendJob(s, gradient, out)
	}
	combine := func(i int) *job {
		l, s, in := learner(i)
		j, _ := l.combineJob(s, in) // it fails only where sizes differ
		return j
	}
	sending, err := child.probe("strategy's send", len(agents), send)
	if err != nil || x.Mixes {
		return sending, err
	}
	combining, err := child.probeCarryOver(len(agents), send, combine)
	if err == nil && combining == nil {
		combining, err = child.probe("strategy's combine", len(agents), combine)
	}
	return append(sending, combining...), err
}

func commonestDegree(neighbours [][]int) (commonest int) {
	counts := map[int]int{}
	for _, others := range neighbours {
		counts[len(others)]++
		if counts[len(others)] > counts[commonest] {
			commonest = len(others)
		}
	}
	return commonest
}

type zeroArena struct{}

func (zeroArena) Mat(_ string, dim int) learn.Mat { return learn.NewMat(dim, probedTrials) }

// madeUpInbox hears every link, with equal weights.
type madeUpInbox struct{ l *arrayLearner }

func (in madeUpInbox) Len() int                { return len(in.l.links) }
func (in madeUpInbox) Neighbour(i int) int     { return in.l.links[i] }
func (in madeUpInbox) Weight(int) learn.Weight { return in.OwnWeight() }
func (in madeUpInbox) OwnWeight() learn.Weight { return learn.Weight{Scalar: 1 / float64(in.Len()+1)} }
func (in madeUpInbox) Own(slot int) learn.Mat  { return madeUp(in.l.Index, "sent", in.l.widths[slot]) }

func (in madeUpInbox) Mix(_ int, out learn.Mat) { out.Copy(madeUp(in.l.Index, "mixed", out.Dim)) }

func (in madeUpInbox) From(i, slot int) (learn.Mat, []int32) {
	return madeUp(in.Neighbour(i), "sent", in.l.widths[slot]), nil
}
