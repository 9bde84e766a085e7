package subspace

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// Laplacian is the span of the smoothest eigenvectors of the graph's Laplacian.
// A directed link counts as one both ways.
type Laplacian struct {
	Rank     int  `json:"rank" doc:"how many eigenvectors; 1 is consensus" min:"1" required:"true"`
	Weighted bool `json:"weighted,omitempty" doc:"use the weights that the graph's file gives its links; by default each counts as 1"`
}

// maxLaplacianWork bounds agents × rank², the cost of keeping the eigenvectors orthogonal.
const maxLaplacianWork = 1e9

// Build implements Source.
func (l *Laplacian) Build(s Setting) (*Subspace, error) {
	n := s.Graph.Agents()
	if l.Rank < 1 || l.Rank > n {
		return nil, section.Errorf("rank", "the rank is %d, but must be from 1 to the number of agents, %d", l.Rank, n)
	}
	if float64(n)*float64(l.Rank)*float64(l.Rank) > maxLaplacianWork {
		return nil, section.Errorf("rank", "rank %d on %d agents is past the limit of %g for agents × rank²; use a lower rank", l.Rank, n, maxLaplacianWork)
	}
	matrix, err := l.matrix(s.Graph.Undirected())
	if err != nil {
		return nil, section.Within("weighted", err)
	}
	_, parts := matrix.Parts()
	if parts == 1 && l.Rank == 1 {
		return (&Consensus{}).Build(s)
	}
	values, vectors, converged := linalg.Lowest(matrix, min(l.Rank+1, n))
	if !converged {
		return nil, section.Errorf("rank", "the Laplacian's first eigenvectors did not converge on this graph of %d agents; give the subspace as a file", n)
	}
	if l.Rank < n && tied(values[l.Rank-1], values[l.Rank]) {
		return nil, section.Within("rank", ambiguous(matrix, l.Rank))
	}
	if parts == 1 {
		vectors[0] = constant(n)
	}
	basis := linalg.Orthonormalise(vectors[:l.Rank], 0)
	u, err := s.perAgent(basis)
	if err != nil {
		return nil, err
	}
	u.Ranks = clearRanks(values[:l.Rank])
	if l.Weighted && s.Graph.Weights == nil {
		u.Notes = append(u.Notes, "the Laplacian is to be weighted, but every link of the graph has the weight 1")
	}
	return u, nil
}

func tied(low, high float64) bool { return high-low <= 1e-8*high+1e-12 }

// clearRanks lists the ranks that cut between two different values.
func clearRanks(values []float64) []int {
	return slices.DeleteFunc(ranksBelow(len(values)), func(r int) bool { return tied(values[r-1], values[r]) })
}

// ambiguous explains a rank that cuts between equal eigenvalues.
func ambiguous(matrix *linalg.Sparse, rank int) error {
	n := matrix.Size()
	count := min(rank+12, n)
	if n <= linalg.MaxDenseEigen {
		count = n
	}
	values, _, _ := linalg.Lowest(matrix, count)
	ranks := clearRanks(values)
	if len(values) == n || len(ranks) == 0 {
		ranks = append(ranks, n)
	}
	next, _ := slices.BinarySearch(ranks, rank)
	return fmt.Errorf("rank %d defines no one subspace, because eigenvalues %d and %d of this graph's Laplacian are equal; the nearest ranks that do are %v",
		rank, rank, rank+1, ranks[max(0, next-3):min(next+3, len(ranks))])
}

// matrix returns D − W. The weights are scaled to a mean of 1, which leaves the eigenvectors alone.
func (l *Laplacian) matrix(g *graph.Graph) (*linalg.Sparse, error) {
	weight := func(int, int) float64 { return 1 }
	if l.Weighted && g.Weights != nil {
		all := slices.Concat(g.Weights...)
		if len(all) > 0 && slices.Min(all) <= 0 {
			return nil, fmt.Errorf("a Laplacian needs weights above 0, but a link has %g", slices.Min(all))
		}
		mean := floats.Sum(all) / float64(len(all))
		weight = func(k, i int) float64 { return g.Weights[k][i] / mean }
	}
	matrix := linalg.NewSparse(0)
	for k, neighbours := range g.Neighbours {
		degree := 0.0
		for i := range neighbours {
			degree += weight(k, i)
		}
		below, _ := slices.BinarySearch(neighbours, k)
		for i := range below {
			matrix.Append(neighbours[i], -weight(k, i))
		}
		matrix.Append(k, degree)
		for i := below; i < len(neighbours); i++ {
			matrix.Append(neighbours[i], -weight(k, i))
		}
		matrix.EndRow()
	}
	return matrix, nil
}
