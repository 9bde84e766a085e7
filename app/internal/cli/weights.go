package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// weightsFlags say which weights to design, and where to put them.
type weightsFlags struct {
	rank, rounds                 int
	rule, subspace               string
	dims                         []int
	addLinks                     bool
	largestComponent, undirected bool
	out, outGraph, outSubspace   string

	chosen weights.Rule // what rule names
}

// graphRules are the rules that need no more than a graph and a subspace.
var graphRules = []string{"optimal", "least-error", "metropolis", "laplacian", "uniform"}

func (a *app) weightsCommand() *cobra.Command {
	var f weightsFlags
	cmd := &cobra.Command{
		Use:   "weights GRAPH",
		Short: "Design combination weights for a graph and a subspace",
		Long: "Find weights A on a graph with AU = U and UᵀA = Uᵀ: those that minimise ‖A − P_U‖₂,\n" +
			"or with --rule least-error those that let the least gradient noise through.\n" +
			"Where there are none, say why and exit with 2.",
		Example: `  psimesh weights net.edges --out A.mtx                 # consensus
  psimesh weights net.edges --rank 3 --rule least-error --out A.mtx
  psimesh weights net.edges --subspace U.csv --json
  psimesh weights net.edges --rank 4 --add-links --out A.mtx --out-graph more.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one graph file, not %d; see `psimesh weights --help`", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.designWeights(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.rule, "rule", "optimal", "the `RULE`: "+strings.Join(graphRules, ", "))
	flags.IntVar(&f.rank, "rank", 1, "use the first `P` eigenvectors of the graph's Laplacian; 1 is consensus")
	flags.StringVar(&f.subspace, "subspace", "", "use the span of the columns of `FILE`, with a row for each agent or for each entry")
	flags.IntSliceVar(&f.dims, "dims", nil, "with --subspace, the `SIZES` of agents that differ, such as 2,3,2")
	flags.IntVar(&f.rounds, "rounds", 2000, "the `N` rounds within which the agents should reach the subspace")
	flags.BoolVar(&f.addLinks, "add-links", false, "if they cannot, propose links with which they can, and design for that graph")
	flags.BoolVar(&f.largestComponent, "largest-component", false, "keep the largest component of a graph that is not connected")
	flags.BoolVar(&f.undirected, "undirected", false, "take the links of a directed graph to go both ways")
	flags.StringVar(&f.out, "out", "", "write the weights to `FILE`, in Matrix Market form")
	flags.StringVar(&f.outGraph, "out-graph", "", "write the graph, with any added links, to `FILE` as a list of links")
	flags.StringVar(&f.outSubspace, "out-subspace", "", "write an orthonormal basis of the subspace to `FILE`, in Matrix Market form")
	cmd.MarkFlagsMutuallyExclusive("rank", "subspace")
	return cmd
}

func (a *app) designWeights(ctx context.Context, path string, f *weightsFlags) error {
	if err := f.check(path); err != nil {
		return err
	}
	if !slices.Contains(graphRules, f.rule) {
		return fmt.Errorf("--rule: %w", section.Unknown("rule", f.rule, graphRules))
	}
	rule, err := weights.Kinds.Choose(f.rule)
	if err != nil {
		return err
	}
	f.chosen = rule.Value
	s, err := f.read(path)
	if err != nil {
		return err
	}
	s.Progress = a.solveProgress()
	report := &weightsReport{Rule: f.rule, Notes: slices.Concat(s.Graph.Notes, s.Subspace.Notes)}
	if f.addLinks {
		var follow func(*graph.Graph) (*subspace.Subspace, error)
		if f.subspace == "" {
			follow = f.laplacian
		}
		proposal, err := weights.ProposeLinks(ctx, s, weights.NeededGap(f.rounds), follow)
		if err != nil {
			return err
		}
		s.Graph, s.Subspace = proposal.Graph, proposal.Subspace
		report.addLinks(proposal, follow != nil)
	}
	report.describe(s)

	m, err := f.chosen.Build(ctx, s)
	if infeasible, ok := errors.AsType[*weights.Infeasible](err); ok && a.json {
		report.Error, report.Shortfall = err.Error(), &infeasible.Shortfall
		return errors.Join(err, a.printJSON(report))
	} else if err != nil {
		return err
	}
	properties := weights.Inspect(m, s.Subspace)
	if err := properties.Err(); err != nil {
		return err
	}
	report.measure(m, properties)
	if gain, ok := weights.NoiseGain(m, s.Subspace); ok && properties.Perron == nil {
		report.NoiseGain = &gain
	}
	if err := f.write(m, s.Subspace); err != nil {
		return err
	}
	if f.outGraph != "" && m.Graph.Directed {
		report.Notes = append(report.Notes, "a list of links cannot say that they go one way, so read "+f.outGraph+" with directed: true")
	}
	if a.json {
		return a.printJSON(report)
	}
	report.print(a.stdout, f)
	return nil
}

// read returns the graph and the subspace that the flags name.
func (f *weightsFlags) read(path string) (s weights.Setting, err error) {
	source := &graph.File{File: section.File(path), Trim: graph.Trim{LargestComponent: f.largestComponent}}
	if f.undirected {
		source.Directed = new(false)
	}
	s.Rounds = f.rounds
	if s.Graph, err = graph.Build(source, graph.Setting{Files: scenario.Disk{}}); err != nil {
		return s, rewordForFlags(err)
	}
	if f.subspace == "" {
		s.Subspace, err = f.laplacian(s.Graph)
		return s, rewordForFlags(err)
	}
	basis, err := subspace.ReadMatrix(scenario.Disk{}, section.File(f.subspace))
	if err != nil {
		return s, err
	}
	dims, err := f.sizes(s.Graph.Agents(), basis)
	if err == nil {
		s.Subspace, err = subspace.FromMatrix(basis, subspace.Setting{Graph: s.Graph, Dims: dims})
	}
	if err != nil {
		return s, format.Errorf(f.subspace, 0, "%w", err)
	}
	return s, nil
}

func (f *weightsFlags) laplacian(g *graph.Graph) (*subspace.Subspace, error) {
	if err := weights.CheckLaplacianSize(g, f.rank, f.chosen); err != nil {
		return nil, err
	}
	return (&subspace.Laplacian{Rank: f.rank}).Build(subspace.Setting{Graph: g, Dims: slices.Repeat([]int{1}, g.Agents())})
}

// sizes returns each agent's size: as --dims says, or else an equal share of the basis's rows.
func (f *weightsFlags) sizes(agents int, basis *format.Matrix) ([]int, error) {
	switch {
	case f.dims == nil && basis.Rows > agents && basis.Rows%agents != 0:
		return nil, fmt.Errorf("its %d rows cannot be shared equally among %d agents; give their sizes with --dims", basis.Rows, agents)
	case f.dims == nil:
		return slices.Repeat([]int{max(1, basis.Rows/agents)}, agents), nil
	case slices.Min(f.dims) < 1 || slices.Max(f.dims) > format.MaxMatrixSide:
		return nil, fmt.Errorf("each size in --dims must be from 1 to %d", format.MaxMatrixSide)
	case len(f.dims) == 1:
		return slices.Repeat(f.dims, agents), nil
	case len(f.dims) != agents:
		return nil, fmt.Errorf("--dims has %d sizes, but the graph has %d agents", len(f.dims), agents)
	}
	return f.dims, nil
}

// rewordForFlags rewords an error about a scenario's keys for a command that has only flags.
func rewordForFlags(err error) error {
	if err == nil {
		return nil
	}
	if keyed, ok := errors.AsType[*section.Error](err); ok {
		err = keyed.Err
	}
	return errors.New(strings.NewReplacer("set largest_component: true", "use --largest-component", "set directed: false", "use --undirected").Replace(err.Error()))
}
