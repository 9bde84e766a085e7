package score_test

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// found makes a result of three taps from the weights of a–b, a–c and b–c; those above 0.2 are links.
func found(ab, ac, bc float64) *estimate.Result {
	r := &estimate.Result{Names: []string{"=a", "b", "c"}, Samples: 100}
	for _, p := range []estimate.Pair{{To: 1, Weight: ab}, {To: 2, Weight: ac}, {From: 1, Weight: ab}, {From: 1, To: 2, Weight: bc}, {From: 2, Weight: ac}, {From: 2, To: 1, Weight: bc}} {
		p.Samples = 100
		p.Score = p.Weight
		p.Linked = p.Weight > 0.2
		p.StdError = 0.01
		r.Pairs = append(r.Pairs, p)
	}
	r.Granger = r.Estimate
	return r
}

func laplacian(t *testing.T, g *graph.Graph, rho float64) *weights.Matrix {
	t.Helper()
	m, err := (&weights.Laplacian{Rho: rho, Lambda: 1}).Build(t.Context(), weights.Setting{Graph: g})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestScoresOnAPathWorkedByHand(t *testing.T) {
	// The taps are the last three of a path of four, whose links weigh 0.3, and Np is 4 × 3/6.
	path := graph.New(graph.Numbered(4), []graph.Link{{From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3}}, false)
	r := score.Tomography(found(0.4, 0.25, 0.1), plan.Observer{Agents: []int{1, 2, 3}, Autoregressive: true}, laplacian(t, path, 0.9))
	for name, c := range map[string]struct {
		got  score.Figure
		want float64
	}{
		"true": {r.TrueLinks, 2}, "false": {r.FalseLinks, 1}, "missed": {r.MissedLinks, 1}, "wrong": {r.Wrong, 2.0 / 3},
		"auc": {r.AUC, 0.5}, "bias": {r.Bias, 0.5}, "gap": {r.Gap, 0},
		"weight error": {r.WeightError, math.Sqrt((0.01 + 0.0625 + 0.04) / 0.18)},
		"linked low":   {r.Margins.LinkedLow, 0.2}, "linked high": {r.Margins.LinkedHigh, 0.8}, "unlinked high": {r.Margins.UnlinkedHigh, 0.5},
	} {
		if !c.got.Known || math.Abs(c.got.Value-c.want) > 1e-12 {
			t.Errorf("%s is %+v, want %g", name, c.got, c.want)
		}
	}
	if r.Links != 2 || r.Theorem != (score.Theorem{}) {
		t.Errorf("%d links, and the theorem %+v on a path", r.Links, r.Theorem)
	}
	var links bytes.Buffer
	if err := r.WriteLinks(&links); err != nil {
		t.Fatal(err)
	}
	if want := "from,to,weight,std_error,p_value,linked,true_weight,score,granger_weight,lag\n'=a,b,0.4,0.01,0,true,0.3"; !strings.HasPrefix(links.String(), want) {
		t.Errorf("links.csv is\n%s", &links)
	}
}

func TestTiedScoresCountHalf(t *testing.T) {
	truth := graph.New(graph.Numbered(3), []graph.Link{{From: 0, To: 1}}, false)
	if r := score.AgainstGraph(found(0.3, 0.3, 0.1), truth, []int{0, 1, 2}); r.AUC.Value != 0.75 || r.WeightError.Known {
		t.Errorf("AUC %+v, weight error %+v", r.AUC, r.WeightError)
	}
}

func TestWhatDoesNotApplyIsLeftOut(t *testing.T) {
	empty := graph.New(graph.Numbered(3), nil, false)
	for absent, r := range map[string]*score.Report{
		"false_links": score.Tomography(found(0.3, 0, 0), plan.Observer{}, nil),
		"auc":         score.AgainstGraph(found(0.3, 0, 0), empty, []int{0, 1, 2}),
	} {
		if text, err := json.Marshal(r); err != nil || bytes.Contains(text, []byte(absent)) {
			t.Errorf("got %s, %v", text, err)
		}
	}
}

func TestTheTheoremIsNotClaimedForADenseRing(t *testing.T) {
	const agents, reach = 100, 20
	var links []graph.Link
	for k := range agents * reach {
		links = append(links, graph.Link{From: k % agents, To: (k%agents + 1 + k/agents) % agents})
	}
	m := laplacian(t, graph.New(graph.Numbered(agents), links, false), 0.9)
	if r := score.Tomography(found(0, 0, 0), plan.Observer{Agents: []int{0, 3, 50}, Autoregressive: true}, m); r.Theorem != (score.Theorem{}) {
		t.Errorf("got %+v", r.Theorem)
	}
}
