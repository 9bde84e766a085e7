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

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// headline lists the figures that come first in tables. One that ends in a dot stands for all below it.
var headline = []string{
	"goal.seconds", "goal.round", "goal.kept", "msd_db", "theory.msd_db", "msd_target_db", "theory.msd_target_db", "theory.round.seconds", "measured_agents", "settled",
	"faults.during_db", "faults.peak_db", "faults.cost_db", "faults.recovery_rounds", "faults.recovered", "evaluation.", "contraction",
	"tomography.estimator", "tomography.verdict", "tomography.samples", "tomography.links", "tomography.false_links",
	"tomography.missed_links", "tomography.auc", "tomography.gap", "tomography.bias",
	"agents", "links", "rounds", "simulated_seconds", "trials",
	"messages.link_bytes", "messages.published", "messages.delivered", "messages.dropped", "messages.bytes",
}

// omitted are the parts of a summary that are lists of any length, or that a run has itself.
var omitted = []string{
	"format", "scenario", "seed", "status", "error", "notes.", "expect.", "tomography.history.", "tomography.changes.",
	"theory.round.bounds.", "faults.actions.", "faults.notes.",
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
		_, ofOneFault := result.FaultIn(key)
		return value == nil || (ofOneFault || rank(omitted, key) < len(omitted)) && !slices.Contains(c.Figures, key)
	})
	c.addWholeFigures(r, figures)
	if s := r.Summary; s.MeasuredAgents == nil && s.Settled != nil && slices.ContainsFunc(c.Runs, Run.measuresSome) {
		figures["measured_agents"] = float64(s.Agents)
	}
	if len(r.Summary.Expect) > 0 {
		figures["expect_met"] = r.Summary.Met()
	}
	return figures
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
		if best := c.Runs[i].Best; best != nil && rows[i] != nil {
			rows[i]["best"] = *best
		}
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
	counted := map[string]bool{}
	for _, key := range columns {
		header = append(header, key, key+"_std_error")
		counted[key] = slices.ContainsFunc(c.Means, func(g Group) bool { return g.partly(key) })
		if counted[key] {
			header = append(header, key+"_seeds")
		}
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
			if counted[key] {
				table.Int(mean.Seeds)
			}
		}
		table.EndRow()
	}
	return table.Flush()
}

// cell writes a figure at full precision, and a count without an exponent.
func cell(value any) string {
	if value == nil {
		return ""
	}
	if number, ok := value.(float64); ok && number == float64(int64(number)) {
		return strconv.FormatInt(int64(number), 10)
	}
	return fmt.Sprint(value)
}
