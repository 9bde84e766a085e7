package strategy

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/proto/plan"
)

func TestExtraMomentumAndExchangesFollowTheirRecursions(t *testing.T) {
	a, shards := lockstep.Circulant(agents, 1), lockstep.Bowls(agents, dim, 1)
	zero := mat.NewDense(agents, dim, nil)
	gradient := func(w *mat.Dense) *mat.Dense {
		var g mat.Dense
		g.Apply(func(k, d int, v float64) float64 { return shards[k].Values[d] * (v - shards[k].Target[d]) }, w)
		return &g
	}
	mix := func(x *mat.Dense) *mat.Dense {
		var mixed mat.Dense
		mixed.Mul(a, x)
		return &mixed
	}
	before, extra := zero, plus(zero, -mu, gradient(zero))
	heavy, velocity := zero, zero
	for round := range 30 {
		if round > 0 {
			next := plus(plus(extra, 1, mix(extra)), -0.5, plus(before, 1, mix(before)))
			before, extra = extra, plus(next, -mu, plus(gradient(extra), -1, gradient(before)))
		}
		velocity = plus(gradient(heavy), 0.8, velocity)
		heavy = mix(mix(mix(plus(heavy, -mu, velocity))))
	}
	for _, c := range []struct {
		kind, keys string
		want       *mat.Dense
	}{{"extra", "", extra}, {"atc", `,"momentum":0.8,"exchanges":3`, heavy}} {
		network := lockstep.New(t, setup(c.kind, c.keys, a, 0)).Run(30)
		if off := lockstep.Distance(network.Estimates(1), c.want); off > 1e-12 {
			t.Errorf("%s%s is off by %g", c.kind, c.keys, off)
		}
		network.CheckRestores(5)
	}
}

func everywhere(kind, keys string) plan.Fault {
	return plan.Fault{Name: kind, Section: lockstep.Section(kind, keys), From: 1, To: plan.Forever, Links: true}
}

// still returns agents that have no gradient, and start at the given values.
func still(starts ...float64) (shards []plan.Shard) {
	for _, start := range starts {
		shards = append(shards, plan.Shard{Dim: 1, Values: []float64{0}, Target: []float64{0}, Start: []float64{start}})
	}
	return shards
}

func TestADMMAndRunningSumsAreExactUnderLossAndDelay(t *testing.T) {
	var bowls []plan.Shard
	directed := mat.NewDense(10, 10, nil)
	for k := range 10 {
		bowls = append(bowls, plan.Shard{Dim: 1, Values: []float64{1 + float64(k)/10}, Target: []float64{float64(k)}})
		directed.Set(k, k, 0.5)
		directed.Set((k+1)%10, k, 0.5)
	}
	for _, fault := range []plan.Fault{everywhere("loss", `{"probability":0.3}`), everywhere("delay", `{"rounds":[0,2]}`)} {
		for _, c := range []struct {
			kind, keys  string
			least, most float64
		}{
			{"admm", `,"step_size":0.5,"local_steps":10`, 0, 1e-13}, {"admm", `,"step_size":0.2`, 0, 1e-13}, {"gradient-tracking", "", 0.01, math.Inf(1)},
			{"push-sum", `,"sums":"running"`, 0, 1e-11}, {"push-sum", "", 0.01, math.Inf(1)},
		} {
			s, want := setup(c.kind, c.keys, lockstep.Circulant(10, 1), 0), lockstep.Agreement(bowls)
			s.Shards, s.Program.Faults = bowls, []plan.Fault{fault}
			if c.kind == "push-sum" {
				s.Shards, s.Weights = still(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), directed
				want.Apply(func(_, _ int, _ float64) float64 { return 4.5 }, want)
			}
			network := lockstep.New(t, s).Run(20)
			network.CheckRestores(10)
			rounds := map[string]int{"loss": 1000, "delay": 1500}[fault.Name]
			off := lockstep.Distance(network.Run(rounds-network.Round).Estimates(0), want)
			t.Logf("%s%s under %s ends %.2g away", c.kind, c.keys, fault.Name, off)
			if off < c.least || off > c.most {
				t.Errorf("want from %g to %g", c.least, c.most)
			}
		}
	}
}

// attacked has 20 honest agents that are all linked, each with a liar of its own. Half start at 0 and half at 1.
func attacked(t *testing.T, kind, attack string, rounds int) (honest []float64) {
	const n = 20
	a, starts := mat.NewDense(2*n, 2*n, nil), make([]float64, 2*n)
	lies := plan.Fault{Name: "lies", Section: lockstep.Section("byzantine", `{"attack":"`+attack+`"}`), From: 1, To: plan.Forever}
	for k := range n {
		for l := range n {
			a.Set(k, l, 1.0/(n+1))
		}
		a.Set(k, n+k, 1.0/(n+1))
		a.Set(n+k, n+k, 1)
		starts[k] = float64(k % 2)
		lies.Targets = append(lies.Targets, plan.Target{Agent: k, Senders: []int{n + k}})
	}
	s := setup(kind, "", a, 0)
	s.Shards, s.Program.Faults = still(starts...), []plan.Fault{lies}
	return mat.Col(nil, 0, lockstep.New(t, s).Run(rounds).Estimates(0))[:n]
}

func TestOnlyClippingAgreesUnderDissensus(t *testing.T) {
	for kind, want := range map[string][2]float64{"atc": {0.999, 1.001}, "median": {0.92, 1.001}, "clipped-gossip": {0, 1e-28}} {
		left := stat.PopVariance(attacked(t, kind, "dissensus", 200), nil) / 0.25
		t.Logf("%s leaves %.3g of the variance", kind, left)
		if !(left >= want[0] && left <= want[1]) {
			t.Errorf("want %v", want)
		}
	}
}

func TestLiarsSendWhatTheirAttackSays(t *testing.T) {
	// The honest values have the mean and the deviation ½.
	for attack, lie := range map[string]float64{"little-is-enough": 0, "inner-product": -0.5} {
		if got := attacked(t, "atc", attack, 1)[3]; math.Abs(got-(10+lie)/21) > 1e-15 {
			t.Errorf("%s: the lie was %v, want %v", attack, 21*got-10, lie)
		}
	}
}

func TestKrumTakesTheVectorsNearestToTheOthers(t *testing.T) {
	for keys, want := range map[string]float64{"": 2, `,"keep":2`: 1.5, `,"keep":9`: 4} {
		s := setup("krum", keys, lockstep.Circulant(5, 2), 0)
		s.Shards = still(math.NaN(), 1, 2, 4, 9)
		if got := lockstep.New(t, s).Run(1).Estimates(2).At(4, 0); got != want {
			t.Errorf("krum%s gives %v, want %v", keys, got, want)
		}
	}
}

func TestFedAvgAveragesItsSampledClients(t *testing.T) {
	star := mat.NewDense(8, 8, nil)
	for k := range 8 {
		star.Set(0, k, 0.125)
		star.Set(k, 0, 0.125)
	}
	s := setup("fedavg", `,"step_size":1,"clients":0.5`, star, 0)
	s.Shards = nil
	for k := range 8 { // one step takes a client to its own bit
		s.Shards = append(s.Shards, plan.Shard{Dim: 1, Values: []float64{1}, Target: []float64{float64(int(1) << k)}})
	}
	network, times := lockstep.New(t, s), make([]int, 8)
	for range 200 {
		w := mat.Col(nil, 0, network.Run(1).Estimates(0))
		clients := 0
		for k := range times {
			times[k] += int(4*w[0]) >> k & 1
			clients += int(4*w[0]) >> k & 1
		}
		if clients != 4 || stat.Variance(w, nil) != 0 {
			t.Fatalf("after round %d the agents have %v", network.Round, w)
		}
	}
	for k, n := range times {
		if n < 70 || n > 130 {
			t.Errorf("agent %d was sampled in %d of 200 rounds", k, n)
		}
	}
}
