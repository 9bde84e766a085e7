package schedule_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/testkit"
)

// draws returns how many worlds a property test draws. PSIMESH_DRAWS asks for more.
func draws(usual int) int {
	if n, err := strconv.Atoi(os.Getenv("PSIMESH_DRAWS")); err == nil {
		return n
	}
	return usual
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// spanOf is the subspace of some columns, each with a row for each agent.
type spanOf [][]float64

func (columns spanOf) Build(s subspace.Setting) (*subspace.Subspace, error) {
	copies := make([][]float64, len(columns))
	for j, column := range columns {
		copies[j] = slices.Clone(column)
	}
	return &subspace.Subspace{Dims: s.Dims, Basis: linalg.FromColumns(linalg.Orthonormalise(copies, 1e-10))}, nil
}

// lazily halves a rule's weights, which often leaves none negative.
type lazily struct{ weights.Rule }

func (l lazily) Build(ctx context.Context, s weights.Setting) (*weights.Matrix, error) {
	m, err := l.Rule.Build(ctx, s)
	if err != nil {
		return nil, err
	}
	return m.Lazy(), nil
}

// randomNetwork draws a graph, a subspace and a rule. It reports false if they have no weights.
func randomNetwork(t *testing.T, random *rand.Rand) (world, bool) {
	n := 6 + random.IntN(7)
	var links []graph.Link
	for k := range n {
		links = append(links, graph.Link{From: k, To: (k + 1) % n})
	}
	for range pick(random, 0, n/2, 3*n) {
		links = append(links, graph.Link{From: random.IntN(n), To: random.IntN(n)})
	}
	w := world{graph: graph.New(graph.Numbered(n), links, random.IntN(6) == 0), subspace: &subspace.Consensus{}}
	w.rule = pick[weights.Rule](random, &weights.Optimal{}, &weights.LeastError{}, lazily{&weights.Optimal{}})
	uneven := make([]float64, n)
	signed := make([]float64, n)
	front := make([]float64, n)
	back := make([]float64, n)
	for k := range n {
		uneven[k] = 1 + 0.3*random.Float64()
		signed[k] = random.NormFloat64()
		when(k < n/2, front, back)[k] = uneven[k]
	}
	switch random.IntN(6) {
	case 0:
		w.subspace = spanOf{uneven}
	case 1:
		w.subspace = spanOf{front, back}
	case 2:
		w.subspace = spanOf{uneven, signed}
	case 3, 4:
		w.rule = pick[weights.Rule](random, &weights.Metropolis{Rho: 1}, &weights.Laplacian{Rho: 1, Lambda: 1})
	}
	u := testkit.Must(w.subspace.Build(subspace.Setting{Graph: w.graph, Dims: slices.Repeat([]int{2}, n)}))
	_, err := w.rule.Build(t.Context(), weights.Setting{Graph: w.graph, Subspace: u})
	return w, err == nil
}

// randomOutage draws a fault that takes agents or links away, and reports whether it keeps changing.
func randomOutage(random *rand.Rand, n int) (fault string, restless bool) {
	k := random.IntN(n)
	choice := random.IntN(7)
	return []string{
		fmt.Sprintf(`{"kind":"crash","count":%d}`, 1+random.IntN(2)),
		fmt.Sprintf(`{"kind":"cut","links":[["%d","%d"]],"direction":"out"}`, k, (k+1)%n),
		fmt.Sprintf(`{"kind":"cut","agents":["%d"],"direction":%q}`, k, pick(random, "in", "out")),
		`{"kind":"partition"}`,
		fmt.Sprintf(`{"kind":"churn","probability":%g,"downtime":3}`, pick(random, 0.02, 0.2)),
		fmt.Sprintf(`{"kind":"time-varying","probability":%g,"every":%d}`, pick(random, 0.2, 0.7), pick(random, 1, 2, 30)),
		fmt.Sprintf(`{"kind":"time-varying","turns":%d}`, 2+random.IntN(3)),
	}[choice], choice >= 4
}

func TestEveryRepairMeetsTheConditions(t *testing.T) {
	for seed := range draws(120) {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		w, feasible := randomNetwork(t, random)
		if !feasible {
			continue
		}
		first, firstRestless := randomOutage(random, w.graph.Agents())
		second, secondRestless := randomOutage(random, w.graph.Agents())
		w.faults = first
		restless := firstRestless
		if random.IntN(2) == 0 {
			w.faults += "," + second
			restless = restless || secondRestless
		}
		w.coping = fmt.Sprintf(`{"repair":%q}`, pick(random, "auto", "auto", "local", "redesign"))
		r := w.start(t)
		for round := 1; round <= 4; round++ {
			a, u := r.to(round).applied()
			var right, left mat.Dense
			right.Mul(a, u)
			left.Mul(a.T(), u)
			// On a directed graph that keeps changing, the columns balance only over time.
			balanced := mat.EqualApprox(&left, u, 1e-10) || restless && !r.setting.Properties.Symmetric
			if !mat.EqualApprox(&right, u, 1e-10) || !balanced || linalg.DenseRadius(a) > 1+1e-9 {
				t.Fatalf("seed %d, round %d: under %s with %s the weights miss (12) or (13), or expand:\n%.3f", seed, round, w.faults, w.coping, mat.Formatted(a))
			}
		}
	}
}

func TestDefaultCopingNeverDivergesWhereRedesignDoesNot(t *testing.T) {
	const rounds, diverged = 300, 30 // dB; the error starts below 15
	for seed := range draws(16) {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		w, feasible := randomNetwork(t, random)
		if !feasible {
			continue
		}
		w.faults, _ = randomOutage(random, w.graph.Agents())
		w.faults += pick(random, "", "", `,{"kind":"delay","rounds":2}`, `,{"kind":"loss","probability":0.3,"burst":10}`)
		w.strategy = pick(random, `{"kind":"atc"}`, `{"kind":"cta"}`, `{"kind":"dgd","lazy":"always"}`, `{"kind":"gradient-tracking","lazy":"always"}`, `{"kind":"exact-diffusion"}`)
		if w.graph.Directed {
			w.strategy = `{"kind":"atc"}`
		}
		w.noise = 1
		byDefault := w.start(t).to(rounds).decibels(rounds-10, rounds)
		if byDefault < diverged {
			continue
		}
		w.coping = `{"repair":"redesign"}`
		if redesigned := w.start(t).to(rounds).decibels(rounds-10, rounds); redesigned < diverged-10 {
			t.Errorf("seed %d: %s under %s ends at %.1f dB, and at %.1f dB with redesign", seed, w.strategy, w.faults, byDefault, redesigned)
		}
	}
}

func TestARepairUsesALinkThatThePlanLeftIdle(t *testing.T) {
	// The weights run round the ring alone, which two crashes cut in two.
	ring := testkit.Must(graph.Build(&graph.Ring{Size: graph.Size{Agents: 8}, Reach: 1}, graph.Setting{}))
	w := world{rule: onSubgraph{ring}, faults: `{"kind":"crash","agents":["0","4"]}`, strategy: `{"kind":"exact-diffusion"}`}
	if got := w.start(t).to(2000).decibels(2000, 2000); !(got < -100) {
		t.Errorf("the survivors end %.0f dB from their optimum", got)
	}
}

// onSubgraph is the Metropolis rule, which on the whole graph gives weight only to some links.
type onSubgraph struct{ used *graph.Graph }

func (o onSubgraph) Build(ctx context.Context, s weights.Setting) (*weights.Matrix, error) {
	m, err := (&weights.Metropolis{Rho: 1}).Build(ctx, s)
	if s.Graph.Agents() < o.used.Agents() {
		return m, err
	}
	for k, neighbours := range s.Graph.Neighbours {
		for i, l := range neighbours {
			if values := m.Rows[k].Values; !o.used.Hears(k, l) {
				values[0] += values[1+i]
				values[1+i] = 0
			}
		}
	}
	return m, err
}

func TestPushSumBearsAgentsThatSendAndHearNobodyForLong(t *testing.T) {
	var links []graph.Link
	for k := range 8 {
		links = append(links, graph.Link{From: k, To: (k + 1) % 8})
	}
	w := world{graph: graph.New(graph.Numbered(8), links, true), rule: &weights.OutDegree{}, strategy: `{"kind":"push-sum"}`}
	for _, w.faults = range []string{`{"kind":"time-varying","turns":2,"every":50}`, `{"kind":"time-varying","probability":0.6}`} {
		r := w.start(t).to(2000)
		// No agent can be further from the optimum than the targets are apart.
		if worst := math.Max(*r.report().Faults[0].Peak, r.decibels(2000, 2000)); !(worst <= 15) {
			t.Errorf("under %s the error reaches %.0f dB", w.faults, worst)
		}
	}
}

func TestRepairsKeepThePerronVectorOfReversibleWeights(t *testing.T) {
	for seed := range draws(40) {
		random := rand.New(rand.NewPCG(uint64(seed), 3))
		w, _ := randomNetwork(t, random)
		w.graph = graph.New(w.graph.Names, w.graph.Links(), false)
		w.subspace, w.rule = &subspace.Consensus{}, &weights.Uniform{}
		w.faults, _ = randomOutage(random, w.graph.Agents())
		a, u := w.start(t).to(3).applied()
		// That of the uniform rule is the degrees, each counting the agent itself.
		var perron, right, left mat.Dense
		perron.Apply(func(i, _ int, v float64) float64 { return v * float64(1+len(w.graph.Neighbours[i/2])) }, u)
		right.Mul(a, u)
		left.Mul(a.T(), &perron)
		if !mat.EqualApprox(&right, u, 1e-12) || !mat.EqualApprox(&left, &perron, 1e-12) || mat.Min(a) < 0 {
			t.Fatalf("seed %d: under %s the weights are\n%.3f", seed, w.faults, mat.Formatted(a))
		}
	}
}
