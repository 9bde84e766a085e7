package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/random"
)

const (
	maxListedComponents = 4
	// A random graph is drawn again until it is connected, at most so often
	// and for at most so many agents and links in all.
	maxDraws    = 200
	maxDrawWork = 3_000_000
)

// Trim is the key of every kind that may come out disconnected.
type Trim struct {
	LargestComponent bool `json:"largest_component,omitempty" doc:"keep only the largest connected part, where the graph has several"`
}

func (t Trim) trims() bool { return t.LargestComponent }

// Build returns the connected graph that a section describes.
func Build(source Source, setting Setting) (*Graph, error) {
	g, err := source.Build(setting)
	if err != nil {
		return nil, err
	}
	if err := checkSize(g.Agents(), 0); err != nil {
		return nil, err
	}
	components := g.Components()
	if len(components) == 1 {
		return g, nil
	}
	if t, canTrim := source.(interface{ trims() bool }); !canTrim || !t.trims() {
		return nil, g.disconnected(components, "add links", canTrim)
	}
	largest := g.Restrict(components[0])
	largest.notef("kept the largest of %d components, with %d of the %d agents; left out %s",
		len(components), largest.Agents(), g.Agents(), format.List(g.namesOf(slices.Concat(components[1:]...))))
	return largest, nil
}

// draw returns the first connected draw of a random graph, or the very first
// if it is to be trimmed. The advice says how to make a connected one likely.
func (t Trim) draw(setting Setting, advice string, generate func(*rand.Rand) *Graph) (*Graph, error) {
	for draws, work := 1, 0; ; draws++ {
		g := generate(random.NewKey(setting.Seed, "graph").At(0, draws, 0).Rand())
		if t.LargestComponent {
			return g, nil
		}
		components := g.Components()
		if len(components) == 1 {
			if draws > 1 {
				g.notef("the graph is draw %d, the first that was connected", draws)
			}
			return g, nil
		}
		for _, neighbours := range g.Neighbours {
			work += 1 + len(neighbours)
		}
		if draws == maxDraws || work > maxDrawWork {
			return nil, fmt.Errorf("none of %d draws was connected. In the last, %w", draws, g.disconnected(components, advice, true))
		}
	}
}

func (g *Graph) disconnected(components [][]int, advice string, canTrim bool) error {
	var list strings.Builder
	for _, component := range components[:min(len(components), maxListedComponents)] {
		fmt.Fprintf(&list, "\n  %d of them: %s", len(component), format.List(g.namesOf(component)))
	}
	if rest := len(components) - maxListedComponents; rest > 0 {
		fmt.Fprintf(&list, "\n  and %d more", rest)
	}
	how := "connected"
	if g.Directed {
		how = "strongly connected"
		advice += ", set directed: false"
	}
	if canTrim {
		advice += ", or set largest_component: true to keep the largest"
	}
	return fmt.Errorf("the graph is not %s: its %d agents fall into %d components; %s%s",
		how, g.Agents(), len(components), advice, list.String())
}
