package compare

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/curve"
)

func finished(name string, seed uint64, status string, msdDB float64, links int) Run {
	r := Run{Setting: Setting{Case: name}, Seed: seed}
	r.Record(&result.Summary{Status: status, Agents: 4, Links: links, MSD: &msdDB})
	return r
}

func near(t *testing.T, what string, got any, want float64) {
	t.Helper()
	if number, ok := got.(float64); !ok || !(math.Abs(number-want) < 1e-3) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestMeansAreOfCompletedRunsAndDecibelsOfPowers(t *testing.T) {
	c := &Comparison{Runs: []Run{
		finished("a", 1, result.Completed, -10, 4), finished("a", 2, result.Completed, -20, 8), finished("a", 3, result.Interrupted, 30, 99),
	}}
	c.Conclude()
	g := c.Means[0]
	if c.Status != result.Interrupted || g.Completed != 2 || g.Status() != "2 completed, 1 interrupted" {
		t.Errorf("%s; %d of %s", c.Status, g.Completed, g.Status())
	}
	near(t, "the mean of 4 and 8", g.Figures["links"].Value, 6)
	near(t, "its standard error", g.Figures["links"].StdError, 2)
	near(t, "the mean of 0.1 and 0.01", g.Figures["msd_db"].Value, -12.5964)
	near(t, "its standard error, 0.045 in 0.055", g.Figures["msd_db"].StdError, 3.5533)
	near(t, "Student's t for 5 seeds", figure.StudentT95(5), 2.7764)
}

func TestAMeanSaysHowManySeedsItIsOver(t *testing.T) {
	c := &Comparison{Runs: []Run{
		finished("a", 1, result.Completed, -10, 4), finished("a", 2, result.Completed, -11, 4),
		finished("b", 1, result.Completed, -20, 4), finished("b", 2, result.Diverged, 90, 4), finished("b", 3, result.Completed, -21, 4),
	}}
	c.Conclude()
	if notes := c.Sheet().Notes; !strings.Contains(notes[len(notes)-1].Text, "over 2 to 3 seeds") {
		t.Errorf("the notes are %q", notes)
	}
	if a, b := c.curveName(c.Means[0]), c.curveName(c.Means[1]); a != "a" || b != "b (2 of 3 seeds)" {
		t.Errorf("the curves are named %q and %q", a, b)
	}
	if caption := c.sweepFigure(c.Means, "msd_db").Caption; !strings.Contains(caption, "leave out seeds") {
		t.Errorf("the caption is %q", caption)
	}
}

func TestTheTableOfMeansCountsTheSeedsOfAFigureThatSomeRunsLack(t *testing.T) {
	c := &Comparison{Runs: []Run{
		finished("a", 1, result.Completed, -10, 4), finished("a", 2, result.Completed, -10, 4),
		finished("b", 1, result.Completed, -20, 4), finished("b", 2, result.Completed, -21, 4),
	}}
	c.Runs[3].Summary.MSD = nil
	c.Conclude()
	var text strings.Builder
	if err := c.writeMeans(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"completed,msd_db,msd_db_std_error,msd_db_seeds,agents,", "\na,completed,2,-10,0,2,4,", "\nb,completed,2,-20,,1,4,"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in\n%s", want, &text)
		}
	}
	if strings.Count(text.String(), "_seeds") != 1 {
		t.Errorf("figures that every run has are counted too:\n%s", &text)
	}
}

func TestSheetShowsWhatDiffers(t *testing.T) {
	c := &Comparison{Runs: []Run{
		finished("a\tb", 1, result.Completed, -10, 4), finished("c", 1, result.Completed, -20, 8), finished("d", 1, result.Diverged, 0, 8),
	}}
	sheet := c.Sheet()
	want := [][]string{{"case", "status", "msd_db", "links"}, {`a\tb`, "completed", "-10.00", "4"}, {"c", "completed", "-20.00", "8"}, {"d", "diverged", "–", "–"}}
	if !slices.EqualFunc(sheet.Rows, want, slices.Equal) || !strings.Contains(sheet.Notes[0].Text, "agents 4") {
		t.Errorf("%q\n%q", sheet.Rows, sheet.Notes)
	}
	if panels := sheet.Panels(26); len(panels) != 2 || !slices.Equal(panels[1][2], []string{"c", "8"}) {
		t.Errorf("%q", panels)
	}
}

func TestAGoalThatWasMissedForWantOfTimeIsToldApart(t *testing.T) {
	timed := func(name string, length, reached float64) Run {
		r := Run{Setting: Setting{Case: name}}
		goal := &result.Goal{Want: "msd_db ≤ -5", Reached: reached > 0, Seconds: reached}
		r.Record(&result.Summary{Status: result.Completed, Agents: 4, SimulatedSeconds: length, Goal: goal})
		return r
	}
	sheet := (&Comparison{Runs: []Run{timed("rounds", 4, 2), timed("ticks", 0.5, 0), timed("slow", 4, 0)}}).Sheet()
	if last := sheet.Notes[len(sheet.Notes)-1].Text; !strings.Contains(last, "ticks") || strings.Contains(last, "slow") || !strings.Contains(last, "one duration") {
		t.Errorf("%q", sheet.Notes)
	}
	if !slices.Contains(sheet.Rows[0], "simulated_seconds") {
		t.Errorf("%q", sheet.Rows)
	}
}

func TestLabelsTellSweptKeysApart(t *testing.T) {
	c := &Comparison{Swept: []string{"faults.0.probability", "graph.probability", "weights.rule", "task.dim"}}
	const want = "x, faults.0.probability=0.1, graph.probability=0.2, weights.rule=optimal, dim=3"
	if got := c.Label(Setting{"x", []string{"0.1", "0.2", "optimal", "3"}}); got != want {
		t.Error(got)
	}
}

func TestSweepHasALineForEachCaseInOrderOfValue(t *testing.T) {
	c := &Comparison{Swept: []string{"task.dim", "strategy.step_size"}}
	for i, name := range []string{"a", "b"} {
		for j, step := range []string{"0.1", "1e-3", "0.01"} {
			for seed := range 2 {
				r := finished(name, uint64(seed), result.Completed, 0, 10*i+j+2*seed)
				r.Values = []string{"5", step}
				c.Runs = append(c.Runs, r)
			}
		}
	}
	groups := c.Groups()
	series := c.sweepSeries(groups, c.xAxis(groups), "links")
	if b := series[1]; len(series) != 2 || b.Name != "b, dim 5" || !slices.Equal(b.X, []float64{0.001, 0.01, 0.1}) || !slices.Equal(b.Y, []float64{12, 13, 11}) {
		t.Fatalf("%+v", series)
	}
	near(t, "the top of the bar, by Student's t for 2 seeds", series[1].High[0], 12+12.7062)
}

func TestBandsOverSeedsAreStudents(t *testing.T) {
	mean := meanCurve([]curve.Curve{{{Round: 1, MSD: 1, StdError: 99}}, {{Round: 1, MSD: 2}}, {{Round: 1, MSD: 3}}})
	near(t, "the mean", mean[0].MSD, 2)
	near(t, "half the band", figure.Curve("", mean, 3, nil).High[0]-curve.Decibels(2), 10/math.Ln10*4.30265/math.Sqrt(3)/2)
}

func TestRemarksThatDifferInNumbersAreMadeOnce(t *testing.T) {
	c := &Comparison{}
	for i, note := range []string{"Run 50 rounds.", "Run 700 rounds.", "Run 50 rounds."} {
		r := finished(string(rune('a'+i)), 1, result.Completed, 0, 4)
		r.Summary.Notes = []string{note}
		c.Runs = append(c.Runs, r)
	}
	if rows := c.Remarks(); len(rows) != 2 || rows[1].Text != `"a", "c": Run 50 rounds. (and 1 more like this)` {
		t.Errorf("%q", rows)
	}
}

func TestNamesStayTextInLaTeX(t *testing.T) {
	for name, want := range map[string]string{
		`\input{a}_1`: `\textbackslash{}input\{a\}\_1`, "a---b": "a-{}-{}-b", "Δ=∞, ξ": `$\Delta$=$\infty$, $\xi$`,
	} {
		if got := escape(name); got != want {
			t.Errorf("%s is written %s, want %s", name, got, want)
		}
	}
}
