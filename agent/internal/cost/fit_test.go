package cost

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
)

const (
	owned  = "node,x1,x2,y\na,1,2,3\nb,0,1,1\na,-1,0.5,2\n"
	byNode = `{"data":{"file":"d","agent_column":"node"}`
)

func TestLeastSquaresGradientByHand(t *testing.T) {
	// At w = (1, 2), a's residuals are 2 and −2, and b's is 1. Only a has rows enough to use its moments.
	_, costs := mustSplit(t, "least-squares", byNode+`}`, setting(owned, "a", "b"))
	near(t, "a", gradient(t, costs[0], 1, 2, 1, 2).V, []float64{2, 2, 1.5, 1.5}, 1e-15)
	near(t, "b", expected(costs[1], 1, 2), []float64{0, 1}, 1e-15)

	problem, costs := mustSplit(t, "least-squares", byNode+`,"ridge":0.5,"intercept":true}`, setting(owned, "a", "b"))
	near(t, "ridge and intercept", expected(costs[1], 1, 2, 4), []float64{0.5, 6, 5}, 1e-15)
	near(t, "loss", []float64{problem.Objective(1, []float64{1, 2, 4})["training_loss"]}, []float64{12.5 + 0.5*5/2}, 1e-15)
}

func TestTrialsKeepTheirOwnGradients(t *testing.T) {
	_, costs := mustSplit(t, "least-squares", byNode+`}`, setting(owned, "a", "b"))
	w, out := learn.Mat{Dim: 2, Lanes: 3, V: []float64{0, 0, 0, 2, 2, 5}}, learn.NewMat(2, 3)
	if err := costs[1].Gradient(&learn.Step{Lanes: 3}, w, out); err != nil || !slices.Equal(out.V, []float64{0, 0, 0, 1, 1, 4}) {
		t.Errorf("got %v, %v", out.V, err)
	}
}

func TestEmptyColumnsAreNotAnAgentsParameters(t *testing.T) {
	problem, costs := mustSplit(t, "least-squares", byNode+`}`, setting("node,x1,x2,y\na,1,2,3\nb,,4,1\n", "a", "b"))
	if problem.Shards[0].Dim != 2 || problem.Shards[1].Dim != 1 || len(problem.Notes) != 1 {
		t.Fatalf("got %+v", problem)
	}
	near(t, "b", expected(costs[1], 1), []float64{12}, 0)
}

func TestOneDataSetInManyForms(t *testing.T) {
	want, _ := mustSplit(t, "logistic", `{"data":{"file":"d"}}`, setting("a,b,y\n1,0,1\n0.5,2,-1\n0,3,1\n", "p", "q"))
	for text, keys := range map[string]string{
		"+1 1:1\n-1 1:0.5 2:2 # note\n1 qid:4 2:3\n":                    ``,
		"2 0:1\r\n1 0:.5 1:2\r\n2 1:3":                                  ``,
		";A;Remarks;B;Class\n0;1;ok;0;yes\n1;0,5;ok;2;no\n2;0;;3;yes\n": ``,
		"a,b,y\nTrue,false,TRUE\n0.5,2,FALSE\nFalse,3,TRUE\n":           ``,
		"1,1,0\n0,0.5,2\n1.0,0,3\n":                                     `,"label":"0"`,
		"b,c,a,y\n0,9,1,1\n2,9,0.5,0\n,9,1,1\n3,9,0,1\n":                `,"features":["a","b"],"incomplete_rows":"skip"`,
	} {
		if got, _ := mustSplit(t, "logistic", `{"data":{"file":"d"`+keys+`}}`, setting(text, "p", "q")); !reflect.DeepEqual(got.Shards, want.Shards) {
			t.Errorf("%q: got %v, want %v", text, got.Shards, want.Shards)
		}
	}
}

func TestNumberedAgentsTakeTheTablesNamesInOrder(t *testing.T) {
	for _, text := range []string{"node,x,y\n2,1,20\n1,1,10\n", "node,x,y\nz,1,10\na,1,20\n", "node,x,y\n1.0,1,20\n0.0,1,10\n"} {
		if problem, _ := mustSplit(t, "least-squares", byNode+`}`, setting(text, "0", "1")); problem.Describe(0)[1] != 10 {
			t.Errorf("%q: agent 0 has %v", text, problem.Describe(0))
		}
	}
}

func TestLogisticGradientIsTheLossesSlope(t *testing.T) {
	problem, costs := mustSplit(t, "logistic", `{"data":{"file":"d"},"batch":2}`, setting("a,b,y\n1,0,1\n0.5,2,0\n-4,3,1\n", "p"))
	at := func(a, b float64) float64 { return problem.Objective(0, []float64{a, b})["training_loss"] }
	near(t, "loss", []float64{at(1, 0)}, []float64{math.Log((1+math.Exp(-1))*(1+math.Exp(0.5))*(1+math.Exp(4))) / 3}, 1e-15)
	const h = 1e-6
	slope := []float64{(at(0.3+h, -1) - at(0.3-h, -1)) / (2 * h), (at(0.3, -1+h) - at(0.3, -1-h)) / (2 * h)}
	near(t, "full gradient", expected(costs[0], 0.3, -1), slope, 1e-8)
	g := gradient(t, costs[0], 1, 100_000, 0.3, -1)
	first, square := moments(g.Row(0))
	second, _ := moments(g.Row(1))
	near(t, "mean mini-batch gradient", []float64{first, second}, slope, 0.02)
	if square < first*first+0.1 {
		t.Error("the trials drew the same rows")
	}
}

func TestDecayMatchesExp(t *testing.T) {
	for x := 0.0; x < 699; x += 0.0137 {
		if got, want := decay(x), math.Exp(-x); !(math.Abs(got-want) <= 1e-15*want) {
			t.Fatalf("exp(−%v): got %v, want %v", x, got, want)
		}
	}
}

func TestStableStepIsTwoOverTheLargestCurvature(t *testing.T) {
	_, costs := mustSplit(t, "least-squares", `{"data":{"file":"d"},"ridge":1}`, setting("a,b,y\n3,3,0\n1,-1,0\n", "p"))
	near(t, "step", []float64{costs[0].(learn.StepLimiter).StableStep()}, []float64{2.0 / (9 + 1)}, 1e-6)
}

func TestScalingLooksOnlyAtTrainingRows(t *testing.T) {
	s := setting("", "p")
	s.Files = testkit.Files{"d": "a,same,y\n0,0.1,0\n-4,0.1,0\n", "e": "y,same,a\n0,0.1,8\n"}
	for scaling, want := range map[string][]float64{"standard": {0.5, 12.5}, "max": {0.25, 2}, "none": {4, 32}} {
		problem, _ := mustSplit(t, "least-squares", `{"data":{"file":"d","held_out_file":"e"},"scaling":"`+scaling+`"}`, s)
		figures := problem.Evaluate(0, []float64{1, 0})
		near(t, scaling, []float64{figures["local_loss"], figures["held_out_loss"]}, want, 1e-14)
	}
}

func TestSplitsUseEveryRowOnceAndLeaveNoAgentEmpty(t *testing.T) {
	text := "id,y\n"
	for i := range 400 {
		text += fmt.Sprintf("%d,%d\n", i+1, i%2)
	}
	for keys, wantSkew := range map[string]bool{`"even"`: false, `"dirichlet","alpha":1000`: false, `"dirichlet","alpha":0.1`: true, `"dirichlet","alpha":0.001`: true} {
		problem, _ := mustSplit(t, "logistic", `{"data":{"file":"d","held_out":0.25,"split":`+keys+`}}`, setting(text, graph.Numbered(15)...))
		var ids []float64
		skew := 0.0
		for k, shard := range problem.Shards {
			examples, _ := unpack(shard)
			for i := range examples.len() {
				ids = append(ids, examples.at(i).values[0])
			}
			skew += math.Abs(problem.Describe(k)[1]) / 15
		}
		slices.Sort(ids)
		if len(ids) != 300 || len(slices.Compact(ids)) != 300 || (skew > 0.6) != wantSkew {
			t.Errorf("%s: %d rows, skew %.2f", keys, len(ids), skew)
		}
		// A positive weight calls every row +1, and half of all rows are.
		right, figures := 0.0, problem.Evaluate(0, []float64{1})
		for _, id := range ids {
			right += float64((int(id) - 1) % 2)
		}
		near(t, "held-out accuracy", []float64{figures["held_out_accuracy"]}, []float64{(200 - right) / 100}, 1e-12)
	}
}

func TestBadTasksNameThePlaceAndCause(t *testing.T) {
	const plain = `{"data":{"file":"d"}}`
	for _, c := range [][4]string{
		{"lms", `{"dim":[1,2,3]}`, "", "dim: the list has 3 sizes for 2 agents"},
		{"lms", `{"dim":1000000000}`, "", "above the limit"},
		{"lms", `{"dim":0}`, "", "whole number from 1"},
		{"lms", `{"noise_variance":[-1,1]}`, "", "noise_variance: a variance cannot be negative"},
		{"least-squares", `{"batch":0}`, "", "want all, or a number"},
		{"least-squares", plain, "a,b\n1,2\n", `data.file: d: say with label: which column to predict; there are "a", "b"`},
		{"least-squares", `{"data":{"file":"d","label":"yy"}}`, owned, `did you mean "y"`},
		{"least-squares", plain, "a,y\n1,2\n", "too few for 2 agents"},
		{"least-squares", plain, "a,y\n", "no rows of data"},
		{"least-squares", plain, "a,y\n1,2\n,3\n", `d, line 3: the row has no value for "a"`},
		{"least-squares", plain, "a,y\n1,2\n2,x\n3,4\n", `line 3, column 2 ("y"): "x" is not a number`},
		{"least-squares", plain, "a,b,y\n1,5%,2\n2,7.5%,3\n", `"5%" is not a number`},
		{"least-squares", byNode + `}`, owned + "bb,1,1,1\n", `line 5: unknown agent "bb"; did you mean "b"?`},
		{"least-squares", byNode + `}`, "node,x,y\na,1,1\n", `no rows to train on for 1 agent: "b"`},
		{"logistic", plain, "a,y\n1,1\n1,2\n1,3\n", "want two classes, but the labels have 3"},
		{"logistic", plain, "1 1:1\n0 1:inf\n", "line 2, column 2: want index:value"},
		{"logistic", plain, "1 1:1\n0 1:1 1:2\n", "one index twice"},
		{"logistic", plain, "1 1:1\n0 99999999999:1\n", "past the limit"},
		{"series", plain, "a,b\n1,2\n", "set rounds: 1, or repeat: true"},
		{"series", plain, "a,c\n1,2\n", `no column of numbers for 1 agent: "b"`},
	} {
		if _, _, err := split(c[0], c[1], setting(c[2], "a", "b")); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s %s %q: got %v, want %s", c[0], c[1], c[2], err, c[3])
		}
	}
}

func FuzzDataFiles(f *testing.F) {
	f.Add(owned, uint8(1))
	f.Add("+1 1:1\n-1 1:0.5 2:2\n1 2:3\n", uint8(2))
	f.Add("a,b\n1,\n2,3\n4,5\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		c := [][2]string{
			{"least-squares", `{"data":{"file":"d","split":"dirichlet","incomplete_rows":"skip"}}`},
			{"least-squares", `{"data":{"file":"d","agent_column":"node","held_out":0.5},"scaling":"standard"}`},
			{"logistic", `{"data":{"file":"d","held_out_file":"d"},"scaling":"max","batch":1}`},
			{"series", `{"data":{"file":"d"}}`},
		}[choice%4]
		problem, costs, err := split(c[0], c[1], setting(text, "a", "b"))
		if err != nil && problem != nil {
			t.Fatalf("a host refused its shard: %v", err)
		}
		for k, c := range costs {
			gradient(t, c, 1, 2, make([]float64, problem.Shards[k].Dim)...)
		}
	})
}

func BenchmarkGradient(b *testing.B) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprint(&text, i%2)
		for j := range 21 {
			fmt.Fprintf(&text, " %d:1", 1+5*j+(i*j)%5)
		}
		text.WriteByte('\n')
	}
	for _, c := range []struct {
		kind, keys string
		lanes      int
	}{
		{"lms", `{}`, 200},
		{"logistic", `{"data":{"file":"d"}}`, 1},
		{"logistic", `{"data":{"file":"d"},"batch":4}`, 200},
		{"least-squares", `{"data":{"file":"d"},"batch":1}`, 200},
	} {
		b.Run(fmt.Sprint(c.kind, "/trials=", c.lanes), func(b *testing.B) {
			problem, costs := mustSplit(b, c.kind, c.keys, setting(text.String(), "a"))
			dim := problem.Shards[0].Dim
			s, w, out := &learn.Step{Lanes: c.lanes}, learn.NewMat(dim, c.lanes), learn.NewMat(dim, c.lanes)
			for b.Loop() {
				s.Reset()
				_ = costs[0].Gradient(s, w, out)
			}
		})
	}
}
