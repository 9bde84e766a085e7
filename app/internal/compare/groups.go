package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/curve"
)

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
		g.Runs = append(g.Runs, r)
		if r.Status == result.Completed {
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
			// A mean over only the seeds that reached the goal would be too good.
			censored := strings.HasPrefix(key, "goal.") && len(all) < g.Completed
			if !censored && (key != "digest" || len(all) == 1) {
				g.Figures[key] = average(key, all)
			}
		}
	}
	return groups
}

// partly reports whether only some of the completed runs have a figure.
func (g Group) partly(figure string) bool {
	seeds := g.Figures[figure].Seeds
	return seeds > 0 && seeds < g.Completed
}

// Status returns that of the group's runs, with counts where they differ.
func (g Group) Status() string {
	var axisLabel []any
	for _, r := range g.Runs {
		axisLabel = append(axisLabel, cmp.Or(r.Status, "valid"))
	}
	return fmt.Sprint(tally(axisLabel))
}

// verdict is Status, with a mark for a row whose figures are not the steady state's.
func (g Group) verdict() string {
	switch {
	case slices.ContainsFunc(g.Runs, func(r Run) bool { return r.Status == result.Completed && r.Summary.Trend == curve.Rising }):
		return g.Status() + ", not settled: growing"
	case g.unsettled():
		return g.Status() + ", not settled"
	}
	return g.Status()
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
