package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

const maxHosts = 4

var kinds = agent.AllKinds(agent.Kinds{Strategies: section.Table[learn.Strategy]{
	{Name: "chatty", New: func() learn.Strategy { return &chatty{learn.DefaultOptions()} }},
}}, false)

// experiment is what is run.
type experiment struct {
	text       string
	realtime   bool
	length     time.Duration // roughly
	joinWithin time.Duration
	sabotage   func(*proto.Order)
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func drawExperiment(r *rand.Rand, realtime bool) experiment {
	rounds, pace := 30+r.IntN(70), pick(r, 0, 10*time.Millisecond, 30*time.Millisecond)
	agents := 5 + r.IntN(4)
	lines := []string{pick(r,
		fmt.Sprintf("graph: {kind: ring, agents: %d}\nstrategy: {step_size: 0.05}", agents),
		fmt.Sprintf("graph: {kind: star, agents: %d}\nstrategy: {kind: gradient-tracking, step_size: 0.02}", agents),
		fmt.Sprintf("graph: {kind: ring, agents: %d, directed: true}\nstrategy: push-sum", agents),
		fmt.Sprintf("graph: {kind: ring, agents: %d}\nstrategy: chatty", agents),
		fmt.Sprintf("graph: {kind: path, agents: %d}\nstrategy: {step_size: %g}", agents, pick(r, 0.1, 2)), // which diverges
		"graph: {kind: complete, agents: 6}\nstrategy: "+pick(r, "extra", "admm", "krum", "clipped-gossip", "{kind: fedavg, clients: 0.5}", "{momentum: 0.5, exchanges: 2}"),
		pick(r, "graph: {kind: exponential, agents: 6, one_peer: true}", "graph: {kind: complete, agents: 6, peers: 2}"),
		"graph: {kind: ring, agents: 7, reach: 2}\nsubspace: {kind: laplacian, rank: 3}",
	)}
	switch {
	case realtime:
		pace = pick(r, 20*time.Millisecond, 50*time.Millisecond, 100*time.Millisecond)
		lines = append(lines, "clock: realtime")
	case r.IntN(4) == 0 && !strings.Contains(lines[0], "peer"):
		lines = append(lines, "compression: {kind: "+pick(r, "quantise", "qsgd")+", bits: 6}")
	}
	if pace > 0 {
		lines = append(lines, "pace: "+pace.String())
	}
	if r.IntN(2) == 0 {
		lines = append(lines, "observer: {agents: 3, from_round: 5}")
	}
	var faults []string
	for range r.IntN(3) {
		faults = append(faults, drawFault(r, rounds))
	}
	task := pick(r, "{dim: 2}", "{dim: 2}", "{dim: 2}", "{dim: 2}", "{kind: average, dim: 2}",
		"{kind: mlp, hidden: [3], batch: 4, data: {generate: {rows: 80, features: 2, classes: 3}, held_out: 0.2}}")
	if strings.Contains(task, "average") && strings.Contains(lines[0], "admm") {
		task = "{dim: 2}" // admm needs a cost
	}
	lines = append(lines, fmt.Sprintf("seed: %d\nrounds: %d\ntrials: %d\ntask: %s\nfaults: [%s]", r.IntN(1000), rounds, pick(r, 1, 2, 3, 19), task, strings.Join(faults, ", ")))
	return experiment{text: strings.Join(lines, "\n"), realtime: realtime, length: time.Duration(rounds) * max(pace, 5*time.Millisecond), joinWithin: time.Millisecond}
}

// drawFault gives it a window within the rounds, unless those are 0.
func drawFault(r *rand.Rand, rounds int) string {
	text := pick(r,
		"kind: loss, probability: 0.2", "kind: loss, probability: 0.3, burst: 4", "kind: delay, rounds: [0, 3]", "kind: noise, variance: 0.01",
		"kind: crash, count: 1", "kind: crash, count: 2, state: lose", "kind: cut, agents: [1]", "kind: partition",
		"kind: churn, probability: 0.03, downtime: 5, state: lose", "kind: time-varying, probability: 0.3", "kind: straggler, count: 1",
		"kind: byzantine, count: 1, attack: noise", "kind: byzantine, count: 1, attack: dissensus", "kind: privacy, variance: 0.01", "kind: drift, wander: 0.01",
	)
	if rounds > 0 {
		from := 1 + r.IntN(rounds/2)
		text += fmt.Sprintf(", from_round: %d, to_round: %d", from, from+r.IntN(rounds))
	}
	return "{" + text + "}"
}

// plan resolves the scenario, as far as the disk has not got it yet.
func (x experiment) plan(stored disk) (*planner.Plan, error) {
	d, err := scenario.Read(strings.NewReader(x.text), "simulated.yaml")
	if err != nil {
		return nil, err
	}
	s, err := d.Decode(kinds)
	if err != nil {
		return nil, err
	}
	if stored.faults != nil {
		s.Faults = stored.faults
	}
	return planner.Make(context.Background(), s, planner.Options{Stored: stored.plan})
}

// chatty uses all that a strategy can: several exchanges, a message for only some
// links, state for each link, and random numbers.
type chatty struct{ learn.Options }

func (*chatty) Widths(dim int) []int { return []int{dim} }

func (*chatty) Exchanges() int { return 3 }

func (c *chatty) Learner(a learn.Agent) (learn.Learner, error) {
	return &chattyLearner{c, a, a.LinkState("heard", a.W.Dim)}, nil
}

type chattyLearner struct {
	*chatty
	learn.Agent
	heard map[int]learn.Mat
}

func (l *chattyLearner) Send(s *learn.Step, out []learn.Mat) error {
	return l.Adapt(s, l.Cost, l.W, out[0])
}

func (l *chattyLearner) SendTo(s *learn.Step, to int, out []learn.Mat) (bool, error) {
	out[0].AddScaled(out[0], 0.01, l.heard[to])
	return s.Rand().IntN(4) > 0, nil
}

func (l *chattyLearner) Combine(_ *learn.Step, in learn.Inbox) error {
	in.Mix(0, l.W)
	for i := range in.Len() {
		v, _ := in.From(i, 0)
		l.heard[in.Neighbour(i)].AddScaled(v, -1, l.W)
	}
	return nil
}
