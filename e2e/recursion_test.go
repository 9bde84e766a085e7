package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/testkit"
)

// blockProblem is least squares on a path of agents of different sizes.
type blockProblem struct {
	dims, offsets []int
	size          int
	basis         *mat.Dense // U
	weights       *mat.Dense // A
	hessian       *mat.Dense // ∇J(w) = hessian·w − pull
	pull          *mat.VecDense
	table         string
}

// newBlockProblem draws constraints that each bind two neighbours. U spans what
// meets them all, and A = I − CᵀC/c then has true blocks and meets (12) and (13).
func newBlockProblem(random *rand.Rand, dims []int) *blockProblem {
	p := &blockProblem{dims: dims}
	for _, dim := range dims {
		p.offsets, p.size = append(p.offsets, p.size), p.size+dim
	}
	const perLink = 2
	constraints := mat.NewDense(perLink*(len(dims)-1), p.size, nil)
	for row := range constraints.RawMatrix().Rows {
		k := row / perLink
		for column := range dims[k] + dims[k+1] {
			constraints.Set(row, p.offsets[k]+column, random.NormFloat64())
		}
	}
	var svd mat.SVD
	svd.Factorize(constraints, mat.SVDFull)
	var v mat.Dense
	svd.VTo(&v)
	p.basis = mat.DenseCopyOf(v.Slice(0, p.size, constraints.RawMatrix().Rows, p.size))
	p.weights = &mat.Dense{}
	p.weights.Mul(constraints.T(), constraints)
	largest := svd.Values(nil)[0]
	p.weights.Apply(func(i, j int, value float64) float64 {
		if i == j {
			return 1 - value/(largest*largest)
		}
		return -value / (largest * largest)
	}, p.weights)
	p.drawData(random)
	return p
}

func (p *blockProblem) drawData(random *rand.Rand) {
	p.hessian, p.pull, p.table = mat.NewDense(p.size, p.size, nil), mat.NewVecDense(p.size, nil), "node,y,x0,x1,x2,x3\n"
	for k, dim := range p.dims {
		rows := 6 + k
		for range rows {
			x, y, cells := make([]float64, dim), random.NormFloat64(), make([]string, 4)
			for d := range x {
				x[d] = random.NormFloat64()
				cells[d] = fmt.Sprint(x[d])
			}
			p.table += fmt.Sprintf("%d,%v,%s\n", k, y, strings.Join(cells, ","))
			for i, xi := range x {
				row := p.offsets[k] + i
				p.pull.SetVec(row, p.pull.AtVec(row)+xi*y/float64(rows))
				for j, xj := range x {
					p.hessian.Set(row, p.offsets[k]+j, p.hessian.At(row, p.offsets[k]+j)+xi*xj/float64(rows))
				}
			}
		}
	}
}

// optimum is equation (48).
func (p *blockProblem) optimum(t *testing.T) *mat.VecDense {
	var reduced mat.Dense
	var right, z, w mat.VecDense
	reduced.Product(p.basis.T(), p.hessian, p.basis)
	right.MulVec(p.basis.T(), p.pull)
	testkit.NoError(t, z.SolveVec(&reduced, &right))
	w.MulVec(p.basis, &z)
	return &w
}

func denseCSV(m *mat.Dense) string {
	var text strings.Builder
	for i := range m.RawMatrix().Rows {
		text.WriteString(strings.ReplaceAll(strings.Trim(fmt.Sprint(m.RawRowView(i)), "[]"), " ", ",") + "\n")
	}
	return text.String()
}

func denseMatrixMarket(m *mat.Dense) string {
	rows, columns := m.Dims()
	text := fmt.Sprintf("%%%%MatrixMarket matrix array real general\n%d %d\n", rows, columns)
	for i := range rows * columns {
		text += fmt.Sprintln(m.At(i%rows, i/rows))
	}
	return text
}

func (p *blockProblem) write(w *workspace, rounds int) string {
	w.write("d.csv", p.table)
	w.write("U.csv", denseCSV(p.basis))
	w.write("A.mtx", denseMatrixMarket(p.weights))
	return fmt.Sprintf(`
rounds: %d
trials: 2
graph: {kind: path, agents: %d}
task: {kind: least-squares, data: {file: d.csv, label: y, agent_column: node}, batch: all}
subspace: {file: U.csv}
weights: {file: A.mtx}
strategy: {step_size: 0.05}`, rounds, len(p.dims))
}

func TestBlockWeightsMatchTheDenseRecursion(t *testing.T) {
	t.Parallel()
	const rounds, step = 120, 0.05
	for _, dims := range [][]int{{4, 4, 4, 4}, {3, 4, 2, 4, 3}} {
		p, w := newBlockProblem(rand.New(rand.NewPCG(7, 0)), dims), newWorkspace(t)
		w.run("out", p.write(w, rounds))

		estimate, optimum, worst := mat.NewVecDense(p.size, nil), p.optimum(t), 0.0
		for _, point := range w.table("out", "curves.csv") {
			var psi, miss mat.VecDense
			psi.MulVec(p.hessian, estimate)
			psi.SubVec(&psi, p.pull)
			psi.AddScaledVec(estimate, -step, &psi)
			estimate.MulVec(p.weights, &psi)
			miss.SubVec(estimate, optimum)
			if want := mat.Dot(&miss, &miss) / float64(len(dims)); !(math.Abs(point.number("msd")/want-1) < 1e-9) {
				t.Fatalf("sizes %v, round %s: msd %s, want %v", dims, point["round"], point["msd"], want)
			}
		}
		rows := w.table("out", "estimates.csv")
		for _, r := range rows {
			k := int(r.number("agent"))
			for d := range dims[k] {
				worst = math.Max(worst, math.Abs(r.number(fmt.Sprint("w", d))-estimate.AtVec(p.offsets[k]+d)))
			}
		}
		t.Logf("sizes %v: the estimates differ by at most %.1e", dims, worst)
		if len(rows) != 2*len(dims) || !(worst < 1e-12) {
			t.Errorf("%d rows, which differ by %g", len(rows), worst)
		}
	}
}

func TestFailedConditionIsNamed(t *testing.T) {
	t.Parallel()
	const text = "{graph: {kind: path, agents: 3}, weights: {file: A.csv}}"
	for condition, weights := range map[string]string{
		"(6)":  "0.5,0.25,0.25\n0.25,0.5,0.25\n0.25,0.25,0.5\n",
		"(12)": "0.5,0.25,0\n0.5,0.5,0.5\n0,0.25,0.5\n",
		"(13)": "1.1,-0.1,0\n0.25,0.5,0.25\n0,0.5,0.5\n", // only weights that are not negative are exempt
		"(10)": "0,1,0\n1,-1,1\n0,1,0\n",
	} {
		w := newWorkspace(t)
		w.write("A.csv", weights)
		w.start("check", w.write("s.yaml", text)).exits(2).says(condition, "s.yaml:1:")
	}
}

func TestOneAgentAloneIsPlainLMS(t *testing.T) {
	t.Parallel()
	const rounds, dim, step = 400, 3, 0.02
	w := newWorkspace(t)
	w.run("out", fmt.Sprintf("{seed: 5, rounds: %d, graph: {kind: complete, agents: 1}, task: {dim: %d}, strategy: {step_size: %v}}", rounds, dim, step))

	agent := w.table("out", "plan", "agents.csv")[0]
	var estimate, u [dim]float64
	for round := 1; round <= rounds; round++ {
		var draws [dim + 1]float64 // the regressor, then the noise
		(&learn.Step{Seed: 5, Round: round}).Normals(draws[:])
		residual := math.Sqrt(agent.number("noise_variance")) * draws[dim]
		for d := range u {
			u[d] = math.Sqrt(agent.number("regressor_variance")) * draws[d]
			residual += u[d] * (agent.number(fmt.Sprint("target", d)) - estimate[d])
		}
		for d := range u {
			estimate[d] += step * u[d] * residual
		}
	}
	for d, want := range estimate {
		if got := w.table("out", "estimates.csv")[0].number(fmt.Sprint("w", d)); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("w%d is %v, want %v", d, got, want)
		}
	}
}
