package weights

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/format"
)

// Shortfall says why a graph cannot carry a subspace, or only with too small a gap.
type Shortfall struct {
	Rank int `json:"rank"`
	// Weak are the agents whose neighbours are too few to determine their part of the subspace, weakest first.
	Weak []WeakAgent `json:"weak_agents,omitempty"`
	// Bottleneck names the agents that hold the rest back, where no one neighbourhood rules the gap out.
	Bottleneck []string `json:"bottleneck,omitempty"`
	// Apart are two agents that the subspace ties and no links join.
	Apart []string `json:"apart,omitempty"`
	// LargestRank is the largest lower rank that works, or 0 if none does or none was tried.
	LargestRank int `json:"largest_rank,omitempty"`
	// Bound is the most that the gap could be. It is 0 unless the search stopped early.
	Bound float64 `json:"gap_bound,omitempty"`

	directed bool
	unproven bool // only some weights were searched
}

// WeakAgent is an agent with too few neighbours.
type WeakAgent struct {
	Name       string `json:"name"`
	Neighbours int    `json:"neighbours"`
}

// Infeasible is the error for a graph and a subspace that have no weights.
type Infeasible struct{ Shortfall }

func (e *Infeasible) Error() string {
	verdict := fmt.Sprintf("no weights on this graph reach the subspace of rank %d: all that meet conditions (6), (12) and (13) have ‖A − P_U‖₂ of 1, to within %g", e.Rank, design.MinGap)
	if e.unproven {
		verdict = fmt.Sprintf("no weights were found on this graph for the subspace of rank %d; on a network this large only some are searched", e.Rank)
	} else if e.Bound > 0 {
		verdict = fmt.Sprintf("no weights were found on this graph for the subspace of rank %d: any that exist have a gap 1 − ‖A − P_U‖₂ below %.1g", e.Rank, e.Bound)
	}
	return verdict + "\n  " + strings.Join(e.causesAndRemedies(), "\n  ")
}

const maxNamedAgents = 8

func (s *Shortfall) causesAndRemedies() (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format+".", args...)) }
	if s.Apart != nil {
		say("The subspace ties agent %q to agent %q, but no path joins them through agents that are tied to them too", s.Apart[0], s.Apart[1])
	}
	if s.Weak != nil {
		var named []string
		for _, agent := range s.Weak[:min(len(s.Weak), maxNamedAgents)] {
			named = append(named, fmt.Sprintf("%q has %d", agent.Name, agent.Neighbours))
		}
		if more := len(s.Weak) - len(named); more > 0 {
			named = append(named, fmt.Sprintf("and %d more", more))
		}
		say("An agent needs about as many neighbours as the subspace has dimensions around it, and these have too few, or too alike: %s", strings.Join(named, ", "))
	}
	if s.Bottleneck != nil {
		say("There is a bottleneck around the agents %s", format.List(s.Bottleneck))
	}
	if s.LargestRank > 0 {
		say("The largest rank that works is %d", s.LargestRank)
	}
	if s.directed {
		say("More links would help")
	} else {
		say("More links would help: `psimesh weights --add-links` proposes a few")
	}
	return sentences
}

// explain finds out why a design has less than the needed gap.
func (s Setting) explain(ctx context.Context, d *designed, need float64) (*Shortfall, error) {
	shortfall := &Shortfall{Rank: s.Subspace.Rank(), Weak: s.weakAgents(d, need)}
	worst, solution := d.parts[d.worst], d.solutions[d.worst]
	shortfall.directed = worst.Directed
	shortfall.unproven = solution.Approximate
	if !solution.Converged {
		shortfall.Bound = solution.Bound
	}
	if pieces := worst.pieces(); len(pieces) > 1 {
		shortfall.Apart = []string{s.Graph.Names[worst.agents[pieces[0][0]]], s.Graph.Names[worst.agents[pieces[1][0]]]}
	} else if solution.Strain != nil {
		shortfall.Bottleneck = s.bottleneck(worst, solution)
	}
	if s.Quick {
		return shortfall, nil
	}
	for _, rank := range slices.Backward(s.Subspace.Ranks) {
		lower := s
		lower.Subspace = s.Subspace.Leading(rank)
		result, err := lower.design(ctx, design.Goal{Enough: need})
		if errors.Is(err, design.ErrTooLarge) {
			break
		} else if err != nil {
			return nil, err
		}
		if result.gap >= need {
			shortfall.LargestRank = rank
			break
		}
	}
	return shortfall, nil
}

// weakAgents lists the agents whose own neighbourhoods rule out the needed gap,
// and those of the worst part that have no more neighbours than it has dimensions.
func (s Setting) weakAgents(d *designed, need float64) []WeakAgent {
	worst := d.parts[d.worst]
	var weak []WeakAgent
	listed := make([]bool, s.Graph.Agents())
	for _, p := range d.parts {
		if len(p.rows) == 1 || p.CheckSizeFor(design.Goal{LeastError: true}) != nil {
			continue
		}
		for i, ceiling := range p.Ceilings() {
			degree := len(p.Neighbours[i])
			few := ceiling < need || p == worst && p.rank() > 1 && degree <= p.rank()
			if k := p.agents[i]; few && (degree > 0 || p.Directed) && !listed[k] {
				weak = append(weak, WeakAgent{Name: s.Graph.Names[k], Neighbours: len(s.Graph.Neighbours[k])})
				listed[k] = true
			}
		}
	}
	slices.SortStableFunc(weak, func(a, b WeakAgent) int { return a.Neighbours - b.Neighbours })
	return weak
}

// bottleneck names the few agents that are under most strain.
func (s Setting) bottleneck(p *part, solution *design.Solution) []string {
	strains, order := make([]float64, s.Graph.Agents()), slices.Compact(slices.Clone(p.agents))
	for i, strain := range solution.Strain {
		strains[p.agents[i]] += strain
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strains[b], strains[a]) })
	var names []string
	for _, k := range order[:min(len(order), 5)] {
		if strains[k] >= strains[order[0]]/4 || names == nil {
			names = append(names, s.Graph.Names[k])
		}
	}
	return names
}
