package learntest_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/learn/learntest"
	"github.com/psimesh/psimesh/agent/strategy"
)

func Example() {
	var t testing.T // in a test, its own
	exact := &strategy.ExactDiffusion{Options: learn.Options{StepSize: 0.1}}
	network := learntest.New(&t, learntest.Setup{Strategy: exact}).Run(500)
	fmt.Println(network.Error() < 1e-9)
	// Output: true
}

// scripted is a strategy of one vector, made of the test's own functions.
type scripted struct {
	learn.Options
	Script string
	Steps  int
}

var scripts = map[string]func(learn.Agent) learn.Learner{
	"twice":     func(a learn.Agent) learn.Learner { return mixer{a} },
	"addressed": func(a learn.Agent) learn.Learner { return addressed{mixer{a}} },
	"coins":     func(a learn.Agent) learn.Learner { return coins{mixer{a}} },
	"replacing": func(a learn.Agent) learn.Learner { return replacing{mixer{a}} },
	"forgetful": func(a learn.Agent) learn.Learner { return &forgetful{mixer: mixer{a}} },
}

func (*scripted) Widths(dim int) []int { return []int{dim} }

func (s *scripted) Exchanges() int { return max(s.Steps, 1) }

func (s *scripted) Learner(a learn.Agent) (learn.Learner, error) { return scripts[s.Script](a), nil }

// mixer starts at its own index, and averages by the weights that it is shown.
type mixer struct{ learn.Agent }

func (m mixer) Send(s *learn.Step, out []learn.Mat) error {
	if s.Round == 1 && s.Exchange == 0 {
		m.W.Fill(slices.Repeat([]float64{float64(m.Index)}, m.W.Dim))
	}
	out[0].Copy(m.W)
	return nil
}

func (m mixer) Combine(_ *learn.Step, in learn.Inbox) error {
	m.W.AddScaled(m.W, in.OwnWeight().Scalar-1, m.W)
	for i := range in.Len() {
		v, _ := in.From(i, 0)
		m.W.AddScaled(m.W, in.Weight(i).Scalar, v)
	}
	return nil
}

func TestSeveralExchangesAreSeveralRounds(t *testing.T) {
	directed := [][]float64{{0.5, 0.5, 0}, {0, 0.25, 0.75}, {0.125, 0, 0.875}}
	network := learntest.New(t, learntest.Setup{Strategy: &scripted{Script: "twice", Steps: 2}, Weights: directed}).Run(1)
	// A·(0, 1, 2) is (0.5, 1.75, 1.75).
	for k, want := range []float64{1.125, 1.75, 1.59375} {
		if got := network.Estimate(k, 0)[0]; got != want {
			t.Errorf("agent %d has %v, want %v", k, got, want)
		}
	}
}

// addressed sends 100·from + to, and only to the next agent up.
type addressed struct{ mixer }

func (a addressed) SendTo(_ *learn.Step, to int, out []learn.Mat) (bool, error) {
	out[0].V[0] = float64(100*a.Index + to)
	return to == a.Index+1, nil
}

func (a addressed) Combine(_ *learn.Step, in learn.Inbox) error {
	if want := min(a.Index, 1); in.Len() != want || a.Agents != 6 || len(a.Neighbours) != 2 {
		return fmt.Errorf("agent %d of %d hears %d of its neighbours %v", a.Index, a.Agents, in.Len(), a.Neighbours)
	}
	if in.Len() > 0 && in.Neighbour(0) != a.Index-1 {
		return fmt.Errorf("agent %d hears agent %d", a.Index, in.Neighbour(0))
	}
	in.Mix(0, a.W)
	return nil
}

func TestEachNeighbourGetsItsOwnMessageOrNone(t *testing.T) {
	network := learntest.New(t, learntest.Setup{Strategy: &scripted{Script: "addressed"}}).Run(1)
	for k, want := range []float64{0, (2 + 1) / 3.0, (4 + 102) / 3.0, (6 + 203) / 3.0} {
		if got := network.Estimate(k, 0)[0]; !(math.Abs(got-want) < 1e-12) {
			t.Errorf("agent %d has %v, want %v", k, got, want)
		}
	}
}

// coins sums the products of its own normal numbers with the gradient's, and with those that it draws as it combines.
type coins struct{ mixer }

func (c coins) Send(s *learn.Step, out []learn.Mat) error {
	gradient := s.Scratch(c.W.Dim)
	err := c.Cost.Gradient(s, learn.NewMat(c.W.Dim, s.Lanes), gradient)
	s.Normals(out[0].V)
	c.W.V[0] += out[0].V[0] * gradient.V[0]
	return err
}

func (c coins) Combine(s *learn.Step, in learn.Inbox) error {
	drawn := s.Scratch(c.W.Dim)
	s.Normals(drawn.V)
	c.W.V[1] += drawn.V[0] * in.Own(0).V[0]
	return nil
}

func TestAStrategysRandomNumbersAreItsOwn(t *testing.T) {
	const rounds, noise = 2500, 100
	sums := learntest.New(t, learntest.Setup{Strategy: &scripted{Script: "coins"}, Weights: [][]float64{{1}}, Noise: noise}).Run(rounds).Estimate(0, 0)
	// Each correlation would be 1 for the same numbers, and has a deviation of 0.02 for independent ones.
	if withTask, withCombine := sums[0]/rounds/noise, sums[1]/rounds; !(math.Abs(withTask) < 0.1 && math.Abs(withCombine) < 0.1) {
		t.Errorf("Send's numbers correlate by %.2f with the task's, and by %.2f with Combine's", withTask, withCombine)
	}
}

type forgetful struct {
	mixer
	calls float64
}

func (f *forgetful) Send(_ *learn.Step, out []learn.Mat) error {
	f.calls++
	out[0].Fill([]float64{f.calls, f.calls})
	return nil
}

// failing is a test that notes its failure, and does not pass it on.
type failing struct {
	*testing.T
	failed bool
}

func (f *failing) Fatalf(string, ...any) {
	f.failed = true
	runtime.Goexit()
}

func (f *failing) Fatal(...any) { f.Fatalf("") }

// fails reports whether use fails its test.
func fails(t *testing.T, use func(testing.TB)) bool {
	inner, done := &failing{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		use(inner)
	}()
	<-done
	return inner.failed
}

type replacing struct{ mixer }

func (r replacing) Send(_ *learn.Step, out []learn.Mat) error {
	out[0] = r.W
	return nil
}

func TestAVectorThatNeverReachesTheFrameIsFound(t *testing.T) {
	for script, want := range map[string]bool{"replacing": true, "twice": false} {
		got := fails(t, func(t testing.TB) { learntest.New(t, learntest.Setup{Strategy: &scripted{Script: script}}).Run(1) })
		if got != want {
			t.Errorf("%s failed: %v", script, got)
		}
	}
}

func TestStateOutsideTheArenaIsFound(t *testing.T) {
	learntest.New(t, learntest.Setup{Strategy: &scripted{Script: "twice", Steps: 3}, Loss: 0.3, Trials: 4}).Run(3).Cut(0, 1).Run(3).CheckRestores(5)

	if !fails(t, func(t testing.TB) {
		learntest.New(t, learntest.Setup{Strategy: &scripted{Script: "forgetful"}}).Run(3).CheckRestores(5)
	}) {
		t.Error("a counter in the learner's struct passed")
	}
}
