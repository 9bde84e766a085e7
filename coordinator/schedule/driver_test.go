package schedule_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/internal/theory"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// quadratic is the cost ‖w − target‖²/2, with white noise on its gradient.
type quadratic struct {
	Noise  float64
	target []float64
}

func (*quadratic) Split(learn.Setting) (*learn.Problem, error) { return nil, nil }

func (b *quadratic) Cost(s learn.Shard) (learn.Cost, error) {
	return &quadratic{b.Noise, s.Target}, nil
}

func (b *quadratic) Gradient(s *learn.Step, w, out learn.Mat) error {
	s.Normals(out.V)
	for i := range out.V {
		out.V[i] = b.Noise*out.V[i] + w.V[i] - b.target[i/w.Lanes]
	}
	return nil
}

func (b *quadratic) ExpectedGradient(w, out []float64) {
	for d := range w {
		out[d] = w[d] - b.target[d]
	}
}

// world is a small scenario. What it leaves out has a default.
type world struct {
	graph    *graph.Graph
	subspace subspace.Source
	rule     weights.Rule
	strategy string // JSON, like codec, coping and faults
	codec    string
	coping   string
	faults   string
	trials   int
	rounds   int
	dims     []int
	noise    float64
	target   func(agent, coordinate int) float64
	deadline bool
	pace     time.Duration
	files    texts
	groups   section.Groups
	lms      string // in place of the quadratic, with the strategy's own step size
}

var kinds = agent.AllKinds(agent.Kinds{
	Tasks: section.Table[learn.Task]{{Name: "quadratic", New: func() learn.Task { return &quadratic{} }}}, Strategies: section.Table[learn.Strategy]{spyKind},
}, false)

const stepSize = 0.1

// wheel is a ring on which each agent also hears the next but one.
func wheel(n int) *graph.Graph {
	var links []graph.Link
	for k := range n {
		links = append(links, graph.Link{From: k, To: (k + 1) % n}, graph.Link{From: k, To: (k + 2) % n})
	}
	return graph.New(graph.Numbered(n), links, false)
}

func choose[T any](table section.Table[T], text string) section.Choice[T] {
	var named struct{ Kind string }
	testkit.Must(0, json.Unmarshal([]byte(text), &named))
	return section.Choice[T]{Kind: named.Kind, Value: testkit.Must(table.Unpack(section.Packed{Kind: named.Kind, JSON: []byte(text)}))}
}

func parseFaults(text string) (faults []section.Choice[fault.Fault]) {
	var items []json.RawMessage
	testkit.Must(0, json.Unmarshal([]byte("["+text+"]"), &items))
	for _, item := range items {
		faults = append(faults, choose(fault.Kinds, string(item)))
	}
	return faults
}

func (w world) plan(t testing.TB) (schedule.Setting, plan.Program, []plan.Agent) {
	t.Helper()
	g := cmp.Or(w.graph, wheel(8))
	if w.files == nil {
		w.files = texts{"every-kind.csv": "from_round,for,agent,state,loss\n1,2,0,down,\n2,4,3,,0.5\n"}
	}
	if w.dims == nil {
		w.dims = slices.Repeat([]int{2}, g.Agents())
	}
	if w.target == nil {
		w.target = func(k, d int) float64 { return float64((k*k+3*d)%7) - 2.5 }
	}
	chosen := choose(kinds.Strategies, cmp.Or(w.strategy, `{"kind":"atc"}`))
	if w.lms == "" {
		chosen.Value.Common().StepSize = stepSize
	}
	s := schedule.Setting{Seed: 7, Rounds: w.rounds, Pace: w.pace, Period: w.pace, Files: w.files, Groups: w.groups, Trials: cmp.Or(w.trials, 1), Graph: g, Strategy: chosen.Value,
		Rule: cmp.Or[weights.Rule](w.rule, &weights.Metropolis{Rho: 1}), Faults: parseFaults(w.faults), Coping: fault.DefaultCoping()}
	testkit.NoError(t, json.Unmarshal([]byte(cmp.Or(w.coping, "{}")), &s.Coping))
	s.Subspace = testkit.Must(cmp.Or[subspace.Source](w.subspace, &subspace.Consensus{}).Build(subspace.Setting{Graph: g, Dims: w.dims}))
	s.Weights = testkit.Must(s.Rule.Build(t.Context(), weights.Setting{Graph: g, Subspace: s.Subspace}))
	s.Properties = weights.Inspect(s.Weights, s.Subspace)

	specs := make([]plan.Agent, g.Agents())
	for k := range specs {
		specs[k] = plan.Agent{Index: k, Shard: plan.Shard{Dim: w.dims[k]}, Neighbours: g.Neighbours[k], Row: s.Weights.Rows[k]}
		for d := range w.dims[k] {
			specs[k].Shard.Target = append(specs[k].Shard.Target, w.target(k, d))
		}
		for _, l := range g.Neighbours[k] {
			specs[k].NeighbourDims = append(specs[k].NeighbourDims, w.dims[l])
		}
	}
	task := section.Choice[learn.Task]{Kind: "quadratic", Value: &quadratic{Noise: w.noise}}
	if w.lms != "" {
		task = choose(kinds.Tasks, w.lms)
		for k, shard := range testkit.Must(task.Value.Split(learn.Setting{Seed: s.Seed, Names: g.Names, Neighbours: g.Neighbours})).Shards {
			specs[k].Shard = shard
		}
	}
	for _, spec := range specs {
		s.Costs = append(s.Costs, testkit.Must(task.Value.Cost(spec.Shard)))
	}
	s.Optimum = testkit.Must(theory.Optimum(t.Context(), s.Costs, s.Subspace))
	for k := range specs {
		specs[k].Optimum = s.Optimum[k]
	}
	p := plan.Program{Seed: s.Seed, Trials: s.Trials, Strategy: testkit.Must(chosen.Pack(nil)), Deadlines: w.deadline, Task: testkit.Must(task.Pack(nil))}
	if w.codec != "" {
		p.Compression = testkit.Must(choose(kinds.Codecs, w.codec).Pack(nil))
	}
	return s, p, specs
}

// run drives all machines in lockstep, as a host and a coordinator would.
type run struct {
	testing.TB
	setting  schedule.Setting
	program  plan.Program
	specs    []plan.Agent
	schedule *schedule.Schedule
	machines []*node.Node
	latest   map[int]plan.Change
	builder  *curve.Builder
	events   []schedule.Event
	changes  int
	round    int
	sent     [][][]float64           // ψ by round, from 1, and agent
	late     func(from, to int) bool // whether a frame misses its deadline
}

func (w world) start(t testing.TB) *run {
	t.Helper()
	r := &run{TB: t, latest: map[int]plan.Change{}, sent: [][][]float64{nil}}
	r.setting, r.program, r.specs = w.plan(t)
	r.builder = curve.NewBuilder(len(r.specs), r.setting.Trials, nil)
	r.boot()
	return r
}

// boot makes the schedule and the machines anew.
func (r *run) boot() {
	r.Helper()
	var err error
	r.schedule, err = schedule.New(r.setting)
	testkit.NoError(r, err)
	r.schedule.Install(&r.program)
	program := testkit.Must(node.Unpack(shipped(r.program), kinds))
	r.machines = nil
	for _, spec := range r.specs {
		r.machines = append(r.machines, testkit.Must(node.New(program, spec)))
	}
}

func shipped(p plan.Program) plan.Program {
	return testkit.Must(proto.DecodeOrder(proto.EncodeOrder(proto.Order{Start: &proto.Start{Program: p}}))).Start.Program
}

func (r *run) save(faults []section.Choice[fault.Fault]) error {
	r.setting.Faults = faults
	return nil
}

// resume saves every agent, and restores it in a fresh run of the faults as they now stand.
func (r *run) resume() *run {
	r.Helper()
	old := r.machines
	r.boot()
	through(r, r.schedule, r.round)
	for k, m := range r.machines {
		if change, ok := r.latest[k]; ok {
			m.Amend(change)
		}
		testkit.NoError(r, m.Restore(old[k].Save()))
	}
	return r
}

func through(t testing.TB, s *schedule.Schedule, round int) (amendments []plan.Amendment, events []schedule.Event) {
	t.Helper()
	testkit.NoError(t, s.Each(t.Context(), round, func(b schedule.Batch) error {
		amendments = append(amendments, b.Amendments...)
		events = append(events, b.Events...)
		return nil
	}))
	return amendments, events
}

// to runs up to a round, asking the schedule once.
func (r *run) to(last int) *run {
	r.Helper()
	amendments, events := through(r, r.schedule, last)
	r.events = append(r.events, events...)
	if amendments != nil {
		amendments = testkit.Must(proto.DecodeOrder(proto.EncodeOrder(proto.Order{Advance: &proto.Advance{Amendments: amendments}}))).Advance.Amendments
	}
	for r.round < last {
		r.round++
		if len(amendments) > 0 && amendments[0].Round == r.round {
			for _, change := range amendments[0].Changes {
				r.machines[change.Agent].Amend(change)
				r.latest[change.Agent] = change
				r.changes++
			}
			amendments = amendments[1:]
		}
		r.step()
	}
	if len(amendments) > 0 {
		r.Fatalf("an amendment for round %d came with those through %d", amendments[0].Round, last)
	}
	return r
}

func (r *run) step() {
	frames, sent := make([][]byte, len(r.machines)), make([][]float64, len(r.machines))
	for k, m := range r.machines {
		frames[k] = testkit.Must(m.Send(plan.Exchange{Round: r.round}))[proto.HeaderSize:]
		sent[k] = slices.Clone(m.Psi())
	}
	r.sent = append(r.sent, sent)
	payloads := make([][]byte, len(frames))
	var samples []float64
	for k, m := range r.machines {
		for _, l := range r.specs[k].Neighbours {
			payloads[l] = frames[l]
			if r.late != nil && r.late(l, k) {
				payloads[l] = nil
			}
		}
		testkit.NoError(r, m.Combine(plan.Exchange{Round: r.round}, payloads, r.specs[k].Neighbours))
		samples = m.AppendSample(samples, r.round)
	}
	r.builder.Add(samples)
	r.builder.Through(r.round)
}

// digest covers all that was sent, the estimates and the curve.
func (r *run) digest() string {
	var text bytes.Buffer
	for _, m := range r.machines {
		fmt.Fprintln(&text, m.Hash(), m.Estimate().V)
	}
	fmt.Fprint(&text, r.builder.Curve())
	return text.String()
}

func (r *run) tallies() (tallies []plan.Tally) {
	for _, m := range r.machines {
		tallies = append(tallies, m.Tally())
	}
	return tallies
}

func (r *run) report() *schedule.Report { return r.schedule.Measure(r.builder.Curve(), r.tallies()) }

// decibels returns the mean error over some rounds.
func (r *run) decibels(from, to int) float64 {
	msd, _ := r.builder.Curve().Mean(from, to)
	return curve.Decibels(msd)
}
