package compare

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/app/internal/figure"
)

// theoryOf names the prediction that is drawn beside a figure.
var theoryOf = map[string]string{
	"msd_db": "theory.msd_db", "msd_target_db": "theory.msd_target_db",
	"tomography.gap": "tomography.theorem.gap", "tomography.bias": "tomography.theorem.bias",
}

// xAxis is what figures are drawn against: a swept key, or else the cases.
type xAxis struct {
	swept   int // -1 for the cases
	label   string
	values  []string
	numbers []float64 // nil unless every value is one
}

// xAxis chooses the key whose best value is kept, or else the swept key with the most values, and the first of several.
func (c *Comparison) xAxis(groups []Group) xAxis {
	if i := c.bestKey(); i >= 0 {
		return xAxis{swept: i, label: axisLabel(c.Best)}.over(groups)
	}
	best := xAxis{swept: -1, label: "case"}.over(groups)
	for i, key := range c.Swept {
		if x := (xAxis{swept: i, label: axisLabel(key)}).over(groups); len(x.values) > 1 && (best.swept < 0 || len(x.values) > len(best.values)) {
			best = x
		}
	}
	return best
}

func (x xAxis) over(groups []Group) xAxis {
	for _, g := range groups {
		if value := x.of(g); !slices.Contains(x.values, value) {
			x.values = append(x.values, value)
			if number, err := strconv.ParseFloat(strings.ReplaceAll(value, "_", ""), 64); err == nil {
				x.numbers = append(x.numbers, number)
			}
		}
	}
	if x.swept < 0 || len(x.numbers) < len(x.values) {
		x.numbers = nil
	}
	return x
}

func (x xAxis) of(g Group) string {
	if x.swept < 0 {
		return g.Case
	}
	return g.Values[x.swept]
}

func (x xAxis) position(g Group) float64 {
	i := slices.Index(x.values, x.of(g))
	if x.numbers == nil {
		return float64(i)
	}
	return x.numbers[i]
}

// sweepFigure draws one figure of the summaries, or nothing if no group has it as a number.
func (c *Comparison) sweepFigure(groups []Group, key string) *figure.Figure {
	x := c.xAxis(groups)
	series := c.sweepSeries(groups, x, key)
	if len(series) == 0 || len(x.values) < 2 {
		return nil
	}
	top := slices.MinFunc(groups, c.bestFirst(groups))
	series, heading := thin(series, func(s figure.Series) bool { return s.Name == c.legend(top.Setting, x.swept) })
	categories := x.values
	if x.numbers != nil {
		categories = nil
	}
	chart := figure.Sweep(x.label, axisLabel(key), series, categories).With(c.Plot)
	chart.X, chart.Heading = chart.X.With(c.Plot.Swept), heading
	if key == c.mainFigure(groups) {
		chart.Y = chart.Y.With(c.Plot.Figure)
	}
	caption := ""
	if c.Repeated() {
		caption = "Bars are 95% confidence intervals of the mean over seeds."
	}
	if slices.ContainsFunc(groups, func(g Group) bool { return g.Completed == 0 }) {
		caption += " A run that diverged or did not complete has no point."
	}
	if slices.ContainsFunc(groups, func(g Group) bool { return g.Figures[key].Seeds > 0 && g.Figures[key].Seeds < len(g.Runs) }) {
		caption += " Some points leave out seeds that diverged, did not complete or lack this figure."
	}
	return chart.Figure("sweep-"+slug(key), chart.Y.Label+" against "+chart.X.Label, strings.TrimSpace(caption))
}

func (c *Comparison) sweepSeries(groups []Group, x xAxis, key string) []figure.Series {
	nameOf := func(g Group) string {
		if x.swept < 0 {
			return ""
		}
		return c.legend(g.Setting, x.swept)
	}
	var series []figure.Series
	for _, g := range groups {
		if name := nameOf(g); !slices.ContainsFunc(series, func(s figure.Series) bool { return s.Name == name }) {
			series = append(series, figure.Series{Name: name})
		}
	}
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int { return cmp.Compare(x.position(a), x.position(b)) }) {
		name, mean := nameOf(g), g.Figures[key]
		s := &series[slices.IndexFunc(series, func(s figure.Series) bool { return s.Name == name })]
		spread := math.NaN()
		if mean.Seeds > 1 {
			spread = figure.StudentT95(mean.Seeds) * mean.StdError
		}
		theory := g.Figures[theoryOf[key]].number()
		if g.Runs[0].hasFaults() {
			theory = math.NaN() // it is for a run without faults
		}
		s.AddInterval(x.position(g), mean.number(), spread)
		s.Theory = append(s.Theory, theory)
		s.Unsettled = append(s.Unsettled, g.unsettled())
	}
	for i := range series {
		if x.numbers == nil || !hasNumber(series[i].Theory) {
			series[i].Theory = nil
		}
	}
	return slices.DeleteFunc(series, func(s figure.Series) bool { return !hasNumber(s.Y) })
}

func hasNumber(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}

// number is NaN for a figure that is missing or is a word.
func (m Mean) number() float64 {
	if number, ok := m.Value.(float64); ok {
		return number
	}
	return math.NaN()
}
