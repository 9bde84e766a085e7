package estimate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/observer/estimate"
)

// cutAndHeal takes one link among the taps away for a while, with Metropolis weights for what is left.
func cutAndHeal(t *testing.T, n *network, rho float64, cut, heal, end int) (graph.Link, *score.Report) {
	t.Helper()
	whole, links := n.truth, n.truth.Graph.Links()
	lost := links[0]
	tomograph := n.tomograph(t)
	n.runTo(cut-1, tomograph)
	n.truth = metropolis(graph.New(whole.Graph.Names, links[1:], false), whole.Dims[0], rho)
	n.runTo(heal-1, tomograph)
	n.truth = whole
	n.runTo(end, tomograph)
	return lost, n.score(tomograph)
}

func TestACutLinkIsSeenToVanishAndReturn(t *testing.T) {
	for _, c := range []struct {
		n                     *network
		rho                   float64
		cut, heal, end, slack int
	}{
		{newNetwork(1, sparse(1, 5, 1), 15, 10, false), 1, 1507, 1733, 6000, 20},
		{newNetwork(2, sparse(2, 5, 1), 15, 1, false), 1, 2030, 3050, 4000, 100},
		{newNetwork(3, sparse(3, 1, 0.9), 15, 200, true), 0.9, 507, 1033, 1500, 60},
	} {
		lost, r := cutAndHeal(t, c.n, c.rho, c.cut, c.heal, c.end)
		if len(r.Changes) != 2 {
			t.Errorf("%s: got %+v", r.Estimator, r.Changes)
			continue
		}
		for i, want := range []estimate.Change{{Kind: estimate.Vanished, Round: c.cut}, {Kind: estimate.Appeared, Round: c.heal}} {
			got := r.Result.Changes[i]
			if got.Kind != want.Kind || got.From != lost.From || got.To != lost.To || max(got.Round-want.Round, want.Round-got.Round) > c.slack {
				t.Errorf("%s: got %+v, want %v %s at round %d", r.Estimator, got, lost, want.Kind, want.Round)
			}
		}
	}
}

func TestASilentTapIsReportedAndKeepsItsLinks(t *testing.T) {
	n := newNetwork(1, sparse(1, 2, 1), 12, 10, false)
	n.spoil = func(round int, psi, w [][]float64) {
		if round >= 1400 && round < 1700 {
			psi[3], w[3] = nil, nil
		}
	}
	r := n.observe(t, 1000)
	wantExact(t, r)
	want := []score.Change{{Kind: estimate.Silent, Round: 1400, Agent: "3"}, {Kind: estimate.Returned, Round: 1700, Agent: "3"}}
	if !slices.Equal(r.Changes, want) {
		t.Errorf("got %+v", r.Changes)
	}
}

// Trials that repeat one another are fewer samples than they seem.
func TestDependentSamplesWidenTheErrors(t *testing.T) {
	n := newNetwork(4, sparse(4, 2, 1), 15, 20, false)
	n.spoil = func(_ int, psi, w [][]float64) {
		for _, taps := range [][][]float64{psi, w} {
			for tap, v := range taps {
				taps[tap] = slices.Concat(slices.Repeat(v[:1], 20), slices.Repeat(v[20:21], 20))
			}
		}
	}
	n.taps.Window = 200
	r := n.observe(t, 4000)
	wantExact(t, r)
	if len(r.Changes) > 0 {
		t.Errorf("got the changes %+v", r.Changes)
	}
}

func TestInnovationRemovesSharedNoise(t *testing.T) {
	n := newNetwork(5, sparse(5, 1, 0.9), 12, 50, true)
	n.taps.Taps, n.taps.Estimator = "state", "innovation"
	n.disturb = func() {
		common := slices.Clone(n.psi[29])
		kernel.AddScaled(common, common, -1, n.w[29])
		for _, psi := range n.psi {
			kernel.AddScaled(psi, psi, 0.5, common)
		}
	}
	r := n.observe(t, 2000)
	wantExact(t, r)
	if r.WeightError.Value > 0.03 {
		t.Errorf("the weights are off by %.3f", r.WeightError.Value)
	}
}

func TestLagDifferenceNoticesUnequalNoise(t *testing.T) {
	n := newNetwork(6, sparse(6, 1, 0.9), 12, 50, true)
	n.taps.Estimator = "lag-difference"
	n.disturb = func() {
		for k := 0; k < len(n.psi); k += 2 {
			kernel.AddScaled(n.psi[k], n.psi[k], -0.5, n.w[k])
			kernel.AddScaled(n.psi[k], n.psi[k], 1, n.psi[k])
		}
	}
	if r := n.observe(t, 500); r.Verdict != estimate.Inconclusive || !strings.Contains(r.Reason, "one variance") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
}

func TestAJumpOfTheTargetIsNoChangeOfALink(t *testing.T) {
	const text = `
rounds: 1500
trials: 6
graph: {kind: ring, agents: 10}
observer: {agents: [0, 1, 2, 4, 6, 7], from_round: 300}
faults: [{kind: drift, jump: 30, from_round: 800}]
`
	if r := observeScenario(t, text); len(r.Changes) > 0 {
		t.Errorf("got %+v", r.Changes)
	}
	r := observeScenario(t, text, "faults.1={kind: partition, agents: [0], from_round: 800}")
	if len(r.Changes) != 1 || r.Changes[0].Kind != estimate.Vanished || r.Changes[0].From != "0" || r.Changes[0].To != "1" {
		t.Errorf("with a cut: got %+v", r.Changes)
	}
}
