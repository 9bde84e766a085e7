package strategy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	agents, dim, trials = 12, 2, 3
	noise               = 0.3
)

func setup(kind, keys string, weights *mat.Dense, noise float64) lockstep.Setup {
	return lockstep.Setup{
		Kinds: node.Kinds{Strategies: Kinds}, Shards: lockstep.Bowls(agents, dim, 1), Weights: weights,
		Program: plan.Program{
			Seed: 5, Trials: trials,
			Task:     lockstep.Section("bowl", fmt.Sprintf(`{"noise":%v}`, noise)),
			Strategy: lockstep.Section(kind, fmt.Sprintf(`{"step_size":%v%s}`, mu, keys)),
		},
	}
}

// ringWithChords is directed, and only its columns sum to one.
func ringWithChords() *mat.Dense {
	a := mat.NewDense(agents, agents, nil)
	for from := range agents {
		hearers := []int{from, (from + 1) % agents}
		if from%4 == 0 {
			hearers = append(hearers, (from+5)%agents)
		}
		for _, to := range hearers {
			a.Set(to, from, 1/float64(len(hearers)))
		}
	}
	return a
}

// uneven gives agents from 2 to 11 neighbours.
func uneven() *mat.Dense {
	a := mat.NewDense(agents, agents, nil)
	for k := range agents {
		for step := range max(3, k+1) {
			a.Set(k, (k+step)%agents, 1)
		}
	}
	return a
}

// basis spans a subspace that couples agents and coordinates alike.
func basis() *mat.Dense {
	r := rand.New(rand.NewPCG(3, 4))
	u := mat.NewDense(agents*dim, 3, nil)
	u.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, u)
	return u
}

// blockWeights is 0.4 I + 0.6 P_U.
func blockWeights() *mat.Dense {
	identity := mat.DenseCopyOf(mat.NewDiagDense(agents*dim, slices.Repeat([]float64{1}, agents*dim)))
	var inverse, projector mat.Dense
	if err := inverse.Solve(basis(), identity); err != nil {
		panic(err)
	}
	projector.Mul(basis(), &inverse)
	return plus(identity, 0.6, plus(&projector, -1, identity))
}

// subspaceOptimum solves the weighted least-squares problem over the basis.
func subspaceOptimum(t *testing.T, shards []plan.Shard) *mat.Dense {
	root := func(i int) float64 { return math.Sqrt(shards[i/dim].Values[i%dim]) }
	u, target := basis(), mat.NewDense(agents*dim, 1, nil)
	u.Apply(func(i, _ int, v float64) float64 { return root(i) * v }, u)
	target.Apply(func(i, _ int, _ float64) float64 { return root(i) * shards[i/dim].Target[i%dim] }, target)
	var coefficients, optimum mat.Dense
	if err := coefficients.Solve(u, target); err != nil {
		t.Fatal(err)
	}
	optimum.Mul(basis(), &coefficients)
	return mat.NewDense(agents, dim, optimum.RawMatrix().Data)
}

func TestExactStrategiesReachTheOptimumWhereDiffusionDoesNot(t *testing.T) {
	for _, keys := range []string{"", `,"local_steps":4`, `,"schedule":"inverse-sqrt"`} {
		for _, kind := range []string{"exact-diffusion", "gradient-tracking", "atc"} {
			ring, blocks := setup(kind, keys, lockstep.Circulant(agents, 2), 0), setup(kind, keys, blockWeights(), 0)
			for name, gap := range map[string]float64{
				"consensus": lockstep.Distance(lockstep.New(t, ring).Run(900).Estimates(0), lockstep.Agreement(ring.Shards)),
				"subspace":  lockstep.Distance(lockstep.New(t, blocks).Run(900).Estimates(0), subspaceOptimum(t, blocks.Shards)),
			} {
				if kind == "atc" && gap < 1e-2 || kind != "atc" && gap > 1e-12 {
					t.Errorf("%s%s under %s ends %g from the optimum", kind, keys, name, gap)
				}
			}
		}
	}
}

// inRounds are the strategies that are not asynchronous.
var inRounds = slices.DeleteFunc(slices.Clone(Kinds), func(kind section.Kind[learn.Strategy]) bool { return learn.ClockOf(kind.New()) != learn.Synchronous })

func TestOnlyFragileStrategiesRememberAFault(t *testing.T) {
	for _, kind := range inRounds {
		if kind.Name == "krum" {
			continue // it conserves no sum, but what it picks gives it several fixed points
		}
		s := setup(kind.Name, "", lockstep.Circulant(agents, 2), 0)
		disturbed := lockstep.New(t, s)
		disturbed.Tamper = func(agent int, payload []byte) []byte {
			if agent == 0 && disturbed.Round == 20 {
				clear(payload)
			}
			return payload
		}
		remembers := lockstep.Distance(disturbed.Run(600).Estimates(0), lockstep.New(t, s).Run(600).Estimates(0)) > 1e-6
		fragile, ok := kind.New().(learn.Fragile)
		if says := ok && fragile.BrokenBy(learn.Staleness) != ""; says != remembers {
			t.Errorf("%s: remembers a lost frame: %v; says so: %v", kind.Name, remembers, says)
		}
	}
}

func TestRobustStrategiesBearAnyValue(t *testing.T) {
	for _, kind := range []string{"median", "trimmed-mean"} {
		for _, lie := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1e308} {
			s := setup(kind, "", lockstep.Circulant(agents, 2), 0)
			s.Shards = lockstep.Bowls(agents, dim, 0)
			network := lockstep.New(t, s)
			network.Tamper = func(agent int, payload []byte) []byte {
				if agent == 3 {
					return kernel.Bytes(slices.Repeat([]float64{lie}, dim*trials))
				}
				return payload
			}
			if gap := lockstep.Distance(network.Run(400).Estimates(1), lockstep.Agreement(s.Shards)); gap > 1e-6 {
				t.Errorf("%s ends %g from the optimum when one agent sends %v", kind, gap, lie)
			}
		}
	}
}

func TestStrategiesRefuseNetworksThatBreakTheirAssumptions(t *testing.T) {
	for _, c := range []struct {
		name    string
		change  func(*learn.Network)
		refuses string
	}{
		{"metropolis", func(*learn.Network) {}, ""},
		{"a leaf", func(n *learn.Network) { n.FewestNeighbours = 1 }, "trimmed-mean median clipped-gossip krum"},
		{"negative weights", func(n *learn.Network) { n.Signed, n.RowStochastic, n.ColumnStochastic = true, false, false }, "push-sum clipped-gossip"},
		{"top-k", func(n *learn.Network) { n.Compression = "top-k" }, "exact-diffusion extra"},
		{"the identity", func(n *learn.Network) { n.Alone = true }, "trimmed-mean median admm krum fedavg gossip ad-psgd gossip-learning"},
		{"a sink", func(n *learn.Network) { n.OneWay = true }, "push-sum"},
		{"a subspace", func(n *learn.Network) { n.Consensus, n.RowStochastic = false, false }, "push-sum trimmed-mean median admm clipped-gossip krum fedavg gossip ad-psgd gossip-learning"},
		{"columns only", func(n *learn.Network) { n.Symmetric, n.RowStochastic = false, false }, "exact-diffusion gradient-tracking extra"},
		{"rows only", func(n *learn.Network) { n.Symmetric, n.ColumnStochastic = false, false }, "exact-diffusion gradient-tracking push-sum extra"},
		{"no hub", func(n *learn.Network) { n.Hub = false }, "fedavg"},
		{"one-way links", func(n *learn.Network) { n.Directed = true }, "admm gossip ad-psgd"},
	} {
		network := learn.Network{FewestNeighbours: 4, Hub: true, Consensus: true, Symmetric: true, RowStochastic: true, ColumnStochastic: true}
		c.change(&network)
		var refused []string
		for _, kind := range Kinds {
			if checker, ok := kind.New().(learn.Checker); ok && checker.Check(network) != nil {
				refused = append(refused, kind.Name)
			}
		}
		if got := strings.Join(refused, " "); got != c.refuses {
			t.Errorf("%s: refused by %q, want %q", c.name, got, c.refuses)
		}
	}
	if (&TrimmedMean{Trim: 0.5}).Validate() == nil {
		t.Error("a trim of one half was accepted")
	}
}

// alone is the inbox of an agent with two neighbours that send what it does.
type alone []learn.Mat

func (a alone) Mix(slot int, out learn.Mat)           { out.Copy(a[slot]) }
func (a alone) Own(slot int) learn.Mat                { return a[slot] }
func (a alone) Neighbour(i int) int                   { return i + 1 }
func (a alone) Weight(int) learn.Weight               { return a.OwnWeight() }
func (a alone) OwnWeight() learn.Weight               { return learn.Weight{Scalar: 1.0 / 3} }
func (a alone) Len() int                              { return 2 }
func (a alone) From(_, slot int) (learn.Mat, []int32) { return a[slot], nil }
func (a alone) Mat(_ string, dim int) learn.Mat       { return learn.NewMat(dim, trials) }

func TestARoundAllocatesNothing(t *testing.T) {
	cost, _ := (&lockstep.Bowl{}).Cost(lockstep.Bowls(1, dim, 1)[0])
	for _, kind := range inRounds {
		strategy, sent := kind.New(), alone{}
		strategy.Common().LocalSteps = 2
		for _, width := range strategy.Widths(dim) {
			sent = append(sent, learn.NewMat(width, trials))
		}
		learner, err := strategy.Learner(learn.Agent{Neighbourhood: learn.Neighbourhood{Agents: 3, Neighbours: []int{1, 2}}, W: learn.NewMat(dim, trials), Cost: cost, Arena: sent})
		if err != nil {
			t.Fatal(err)
		}
		s, inbox := &learn.Step{Round: 1, Lanes: trials}, learn.Inbox(sent)
		if n := testing.AllocsPerRun(50, func() {
			s.Reset()
			if learner.Send(s, sent) != nil || learner.Combine(s, inbox) != nil {
				t.Fatal("the round failed")
			}
		}); n > 0 {
			t.Errorf("%s allocates %v times a round", kind.Name, n)
		}
	}
}

func BenchmarkRound(b *testing.B) {
	for _, kind := range Kinds {
		b.Run(kind.Name, func(b *testing.B) {
			s := setup(kind.Name, "", lockstep.Circulant(50, 8), noise)
			s.Shards, s.Program.Trials = lockstep.Bowls(50, 5, 1), 200
			network := lockstep.New(b, s)
			for b.Loop() {
				network.Run(1)
			}
		})
	}
}
