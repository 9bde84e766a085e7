package graph

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

// dotText matches strings and comments, in which braces mean nothing.
var dotText = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|/\*.*?\*/|//[^\n]*|(?m:^)#[^\n]*`)

// unsupportedDOT is valid DOT that gonum's parser refuses, as it looks once each string is "".
var unsupportedDOT = []struct {
	mark  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`""\s*\+\s*""`), "strings joined with +"},
	{regexp.MustCompile(`[{;\n][^\[\]=;\n]*[\w"]\s*,\s*[\w"]`), "lists of nodes with commas, as in a, b -- c"},
}

// dotGraph gathers the statements of a graph.
type dotGraph struct {
	builder
	file      *File
	subgraphs map[string][]int // the agents of those that have a name
}

func (f *File) readDOT(text []byte) (*builder, error) {
	// gonum's parser recurses without a bound.
	text = append(unixLines(text), '\n')
	bare := dotText.ReplaceAll(text, []byte(`""`))
	depth := 0
	for _, c := range bare {
		if c == '{' {
			depth++
		} else if c == '}' && depth > 0 {
			depth--
		}
		if depth > MaxNesting {
			return nil, f.errorf(0, "subgraphs nest deeper than the limit of %d", MaxNesting)
		}
	}
	file, err := dot.ParseBytes(text)
	if err != nil {
		if !utf8.Valid(text) {
			return nil, f.errorf(0, "the text is not UTF-8; save the file as UTF-8")
		}
		for _, feature := range unsupportedDOT {
			if feature.mark.Match(bare) {
				return nil, format.Unread(string(f.File), "DOT with "+feature.cause, "dot -Tcanon FILE > net.dot")
			}
		}
		return nil, f.errorf(0, "this is not valid DOT: %.300s", format.Printable(err.Error()))
	}
	if len(file.Graphs) != 1 {
		return nil, f.errorf(0, "the file holds %d graphs; keep one in each file", len(file.Graphs))
	}
	d := &dotGraph{builder: builder{directed: file.Graphs[0].Directed}, file: f, subgraphs: map[string][]int{}}
	if _, err := d.readStatements(file.Graphs[0].Stmts); err != nil {
		return nil, f.errorf(0, "%w", err)
	}
	return &d.builder, nil
}

// readStatements returns the agents that the statements mention.
func (d *dotGraph) readStatements(statements []ast.Stmt) (agents []int, err error) {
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

func (d *dotGraph) readChain(chain *ast.EdgeStmt) ([]int, error) {
	tails, err := d.readVertex(chain.From)
	mentioned := slices.Clone(tails)
	weight := math.NaN()
	for _, attribute := range chain.Attrs {
		if value, err := strconv.ParseFloat(unquoteDOT(attribute.Val), 64); err == nil && num.Finite(value) && d.file.isWeight(unquoteDOT(attribute.Key)) {
			weight = value
		}
	}
	if weight == 0 { // which to Graphviz is only a hint for the layout
		weight = math.NaN()
	}
	for edge := chain.To; edge != nil && err == nil; edge = edge.To {
		var heads []int
		heads, err = d.readVertex(edge.Vertex)
		if len(tails)*len(heads) > MaxLinks {
			return nil, fmt.Errorf("there are more than the limit of %d links", MaxLinks)
		}
		for _, tail := range tails {
			for _, head := range heads {
				err = cmp.Or(err, d.join(tail, head, weight))
			}
		}
		tails = heads
		mentioned = append(mentioned, heads...)
	}
	return mentioned, err
}

func (d *dotGraph) readVertex(vertex ast.Vertex) ([]int, error) {
	if subgraph, ok := vertex.(*ast.Subgraph); ok {
		agents, err := d.readStatements(subgraph.Stmts)
		if name := unquoteDOT(subgraph.ID); name != "" {
			agents = slices.Compact(slices.Sorted(slices.Values(append(agents, d.subgraphs[name]...))))
			d.subgraphs[name] = agents
		}
		return agents, err
	}
	k, err := d.agent(unquoteDOT(vertex.(*ast.Node).ID))
	return []int{k}, err
}

// unquoteDOT returns the text of an id, of which a, "a" and <a> are all one.
func unquoteDOT(id string) string {
	switch {
	case len(id) > 1 && id[0] == '"':
		return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
	case len(id) > 1 && id[0] == '<':
		return id[1 : len(id)-1]
	}
	return id
}
