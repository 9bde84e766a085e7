package compare

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// headline lists the figures that come first in tables. One that ends in a dot stands for all below it.
var headline = []string{
	"msd_db", "theory.msd_db", "msd_target_db", "theory.msd_target_db", "settled", "evaluation.", "contraction",
	"tomography.estimator", "tomography.verdict", "tomography.samples", "tomography.links", "tomography.false_links",
	"tomography.missed_links", "tomography.auc", "tomography.gap", "tomography.bias",
	"agents", "links", "rounds", "trials", "messages.published", "messages.delivered", "messages.dropped", "messages.bytes",
}

// untabled are the parts of a summary that are lists of any length, or that a run has itself.
var untabled = []string{
	"format", "scenario", "seed", "status", "error", "notes.", "expect.", "tomography.history.", "tomography.changes.",
	"faults.actions.", "faults.notes.",
}

// judgements are the figures that hold for a diverged run too.
var judgements = []string{"expect_met", "replay.matches"}

// rank returns the place of a figure in a list such as headline, or the list's length.
func rank(list []string, figure string) int {
	for i, entry := range list {
		if figure == entry || strings.HasSuffix(entry, ".") && strings.HasPrefix(figure, entry) {
			return i
		}
	}
	return len(list)
}

func (c *Comparison) figuresOf(r *Run) map[string]any {
	if r.Summary == nil {
		return nil
	}
	figures := r.Summary.Figures()
	maps.DeleteFunc(figures, func(key string, value any) bool {
		return value == nil || rank(untabled, key) < len(untabled) && !slices.Contains(c.Figures, key)
	})
	if len(r.Summary.Expect) > 0 {
		figures["expect_met"] = r.Summary.Met()
	}
	return figures
}

// Group is the runs of one setting, over its seeds.
type Group struct {
	Setting
	// Completed counts the runs that the figures are taken from.
	Completed int             `json:"completed"`
	Figures   map[string]Mean `json:"figures"`
	Runs      []Run           `json:"-"`
}

// Mean is a figure over seeds. A figure in dB is averaged as a power.
type Mean struct {
	// Value is a number, or else each word with its count where they differ.
	Value any `json:"mean"`
	// StdError is that of the mean, in the figure's unit. It needs two seeds.
	StdError float64 `json:"std_error,omitempty"`
	Seeds    int     `json:"seeds"`
}

// Groups returns the settings in the order of their runs.
func (c *Comparison) Groups() []Group {
	var groups []Group
	for _, r := range c.Runs {
		if len(groups) == 0 || !groups[len(groups)-1].equal(r.Setting) {
			groups = append(groups, Group{Setting: r.Setting, Figures: map[string]Mean{}})
		}
		g := &groups[len(groups)-1]
		if g.Runs = append(g.Runs, r); r.Status == result.Completed {
			g.Completed++
		}
	}
	for _, g := range groups {
		values := map[string][]any{}
		for _, r := range g.Runs {
			for key, value := range c.figuresOf(&r) {
				// The figures of a part of a run would pass for those of the whole.
				if r.Status == result.Completed || r.Status == "" || r.Ended() && slices.Contains(judgements, key) {
					values[key] = append(values[key], value)
				}
			}
		}
		for key, all := range values {
			if key != "digest" || len(all) == 1 {
				g.Figures[key] = average(key, all)
			}
		}
	}
	return groups
}

// Status returns that of the group's runs, with counts where they differ.
func (g Group) Status() string {
	var words []any
	for _, r := range g.Runs {
		words = append(words, cmp.Or(r.Status, "valid"))
	}
	return fmt.Sprint(tally(words))
}

func tally(values []any) any {
	counts := map[string]int{}
	for _, value := range values {
		counts[fmt.Sprint(value)]++
	}
	if len(counts) == 1 {
		return values[0]
	}
	var parts []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[word], word))
	}
	return strings.Join(parts, ", ")
}

// inDecibels reports whether a figure is 10·log₁₀ of a power.
func inDecibels(figure string) bool { return strings.HasSuffix(figure, "_db") }

func average(figure string, values []any) Mean {
	var numbers []float64
	for _, value := range values {
		if number, ok := value.(float64); ok {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) < len(values) || slices.Min(numbers) == slices.Max(numbers) {
		return Mean{Value: tally(values), Seeds: len(values)}
	}
	if !inDecibels(figure) {
		mean, stdError := meanOf(numbers)
		return Mean{mean, stdError, len(numbers)}
	}
	top := slices.Max(numbers) // powers relative to it cannot overflow
	for i := range numbers {
		numbers[i] = math.Pow(10, (numbers[i]-top)/10)
	}
	mean, stdError := meanOf(numbers)
	return Mean{top + curve.Decibels(mean), 10 / math.Ln10 * stdError / mean, len(numbers)}
}

// meanOf needs two numbers.
func meanOf(numbers []float64) (mean, stdError float64) {
	n, squares := float64(len(numbers)), 0.0
	for _, x := range numbers {
		mean += x
	}
	mean /= n
	for _, x := range numbers {
		squares += (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(squares / (n - 1) / n)
}

// upperTail is where a 95% interval ends.
const upperTail = 0.975

// reach is how many standard errors a 95% interval extends each way, for a mean of n.
func reach(n int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(max(n-1, 1))}.Quantile(upperTail)
}

// columnsOf lists the keys of all the rows: the chosen figures, the headline, and the rest by name.
func columnsOf[V any](chosen []string, rows []map[string]V) []string {
	all, first := map[string]V{}, slices.Concat(chosen, headline)
	for _, row := range rows {
		maps.Copy(all, row)
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(rank(first, a)-rank(first, b), strings.Compare(a, b))
	})
}

// settingHeader marks a swept key that is a figure too, such as rounds, so that no two columns have one name.
func (c *Comparison) settingHeader(figures []string) []string {
	header := []string{"case"}
	for _, key := range c.Swept {
		if slices.Contains(figures, key) {
			key = "sweep." + key
		}
		header = append(header, key)
	}
	return header
}

func (c *Comparison) writeTable(w io.Writer) error {
	rows := make([]map[string]any, len(c.Runs))
	for i := range rows {
		rows[i] = c.figuresOf(&c.Runs[i])
	}
	columns := columnsOf(c.Figures, rows)
	table := format.NewWriter(w, slices.Concat(c.settingHeader(columns), []string{"seed", "status"}, columns, []string{"folder", "error"})...)
	for i, r := range c.Runs {
		table.Text(r.Case).Text(r.Values...).Text(strconv.FormatUint(r.Seed, 10), r.Status)
		for _, key := range columns {
			table.Text(cell(rows[i][key]))
		}
		table.Text(r.Folder, r.Error).EndRow()
	}
	return table.Flush()
}

func (c *Comparison) writeMeans(w io.Writer) error {
	var rows []map[string]Mean
	for _, g := range c.Means {
		rows = append(rows, g.Figures)
	}
	columns := columnsOf(c.Figures, rows)
	header := append(c.settingHeader(columns), "status", "completed")
	for _, key := range columns {
		header = append(header, key, key+"_std_error")
	}
	table := format.NewWriter(w, header...)
	for _, g := range c.Means {
		table.Text(g.Case).Text(g.Values...).Text(g.Status()).Int(g.Completed)
		for _, key := range columns {
			mean := g.Figures[key]
			if _, isNumber := mean.Value.(float64); !isNumber || mean.Seeds < 2 {
				mean.StdError = math.NaN()
			}
			table.Text(cell(mean.Value)).Float(mean.StdError)
		}
		table.EndRow()
	}
	return table.Flush()
}

// cell writes a figure at full precision, and a count without an exponent.
func cell(value any) string {
	if number, ok := value.(float64); ok && number == float64(int64(number)) {
		return strconv.FormatInt(int64(number), 10)
	} else if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
