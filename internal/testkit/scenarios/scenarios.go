// Package scenarios draws small random scenarios from the whole reference, for
// property tests. It leaves out what needs a user's program or the wall clock.
package scenarios

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Scenario is a scenario's text and its input files. A few that are drawn are
// refused by the planner, such as a subspace that the graph cannot reach.
type Scenario struct {
	YAML  string
	Files map[string]string // contents, by the names that YAML uses

	Agents, Rounds int
	// Faults lists the kinds of its faults. Their rounds do not depend on the
	// key rounds, so a longer run begins as the shorter one does.
	Faults []string
}

// Write stores the scenario and its files in dir, and returns the scenario's path.
func (s Scenario) Write(dir string) (string, error) {
	for name, text := range s.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, "drawn.yaml")
	return path, os.WriteFile(path, []byte(s.YAML), 0o666)
}

// Draw returns the scenario of a seed. About half have faults.
func Draw(seed uint64) Scenario {
	d := newDraft(seed)
	if d.chance(0.5) {
		d.faults(false)
		d.coping()
	}
	return d.Scenario
}

// DrawOutage returns a scenario in which agents or links go missing, and whose coping is the default.
func DrawOutage(seed uint64) Scenario {
	d := newDraft(seed)
	d.faults(true)
	return d.Scenario
}

// draft is a scenario that is being drawn.
type draft struct {
	Scenario
	*rand.Rand
	directed, placed, consensus bool
	dim                         int
}

func newDraft(seed uint64) *draft {
	d := newGraphAndTask(seed)
	d.subspace()
	d.strategy()
	return d
}

func newGraphAndTask(seed uint64) *draft {
	d := &draft{Rand: rand.New(rand.NewPCG(seed, 0x5ce7a210))}
	d.Files = map[string]string{}
	d.Agents = d.between(4, 14)
	d.Rounds = int(d.logUniform(300, 4000))
	d.line("seed: %d", seed)
	d.line("rounds: %d", d.Rounds)
	d.line("trials: %s", d.pick("1", "4", "8", "16", "16", "32"))
	d.graph()
	d.task()
	return d
}

func (d *draft) line(format string, args ...any) { d.YAML += fmt.Sprintf(format, args...) + "\n" }
func (d *draft) chance(p float64) bool           { return d.Float64() < p }
func (d *draft) between(low, high int) int       { return low + d.IntN(high-low+1) }
func (d *draft) pick(words ...string) string     { return words[d.IntN(len(words))] }

// logUniform draws a number whose logarithm is uniform.
func (d *draft) logUniform(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// table makes a file with a header and the given rows, and returns its name.
func (d *draft) table(name, header string, rows int, row func(i int) []float64) string {
	lines := []string{header}
	for i := range rows {
		var cells []string
		for _, value := range row(i) {
			cells = append(cells, fmt.Sprintf("%.4g", value))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	d.Files[name] = strings.Join(lines, "\n") + "\n"
	return name
}
