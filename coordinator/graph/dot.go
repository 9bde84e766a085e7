package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/psimesh/psimesh/internal/format"
)

func (f *File) readDOT(text []byte) (*draft, error) {
	// gonum's parser recurses without a bound.
	depth := 0
	for _, c := range text {
		if c == '{' {
			depth++
		} else if c == '}' && depth > 0 {
			depth--
		}
		if depth > MaxNesting {
			return nil, f.errorf(0, "subgraphs nest deeper than the limit of %d", MaxNesting)
		}
	}
	file, err := dot.ParseBytes(append(unixLines(text), '\n'))
	if err != nil {
		return nil, f.errorf(0, "this is not valid DOT: %.300s", format.Printable(err.Error()))
	}
	if len(file.Graphs) != 1 {
		return nil, f.errorf(0, "the file holds %d graphs; keep one in each file", len(file.Graphs))
	}
	d := &draft{directed: file.Graphs[0].Directed}
	if _, err := d.readStatements(file.Graphs[0].Stmts); err != nil {
		return nil, f.errorf(0, "%w", err)
	}
	return d, nil
}

// readStatements returns the agents that the statements mention.
func (d *draft) readStatements(statements []ast.Stmt) (agents []int, err error) {
	for _, statement := range statements {
		var mentioned []int
		switch statement := statement.(type) {
		case *ast.NodeStmt:
			mentioned, err = d.readVertex(statement.Node)
		case *ast.Subgraph:
			mentioned, err = d.readVertex(statement)
		case *ast.EdgeStmt:
			mentioned, err = d.readChain(statement)
		}
		if err != nil {
			return nil, err
		}
		agents = append(agents, mentioned...)
	}
	slices.Sort(agents)
	return slices.Compact(agents), nil
}

func (d *draft) readChain(chain *ast.EdgeStmt) ([]int, error) {
	tails, err := d.readVertex(chain.From)
	mentioned := slices.Clone(tails)
	for edge := chain.To; edge != nil && err == nil; edge = edge.To {
		var heads []int
		heads, err = d.readVertex(edge.Vertex)
		if len(tails)*len(heads) > MaxLinks {
			return nil, fmt.Errorf("there are more than the limit of %d links", MaxLinks)
		}
		for _, tail := range tails {
			for _, head := range heads {
				err = cmp.Or(err, d.join(tail, head))
			}
		}
		tails, mentioned = heads, append(mentioned, heads...)
	}
	return mentioned, err
}

func (d *draft) readVertex(vertex ast.Vertex) ([]int, error) {
	if subgraph, ok := vertex.(*ast.Subgraph); ok {
		return d.readStatements(subgraph.Stmts)
	}
	name := vertex.(*ast.Node).ID
	if len(name) > 1 && name[0] == '"' {
		name = strings.ReplaceAll(name[1:len(name)-1], `\"`, `"`)
	}
	k, err := d.agent(name)
	return []int{k}, err
}
