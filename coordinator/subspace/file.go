package subspace

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/proto/section"
)

// File is the span of the columns of a matrix, which need not be orthonormal.
type File struct {
	File   section.File  `json:"file" doc:"a CSV or Matrix Market file with a row for each agent (U ⊗ I), or for each entry of each agent" required:"true"`
	Layout format.Layout `json:"layout,omitzero" doc:"overrides what is told from a table's first rows"`
}

const (
	// rounded is the share of a column that six saved digits may leave wrong.
	rounded = 1e-5
	// maxFileWork bounds rows × columns², the cost of making the columns orthonormal.
	maxFileWork = 2e10
)

// Build implements Source.
func (f *File) Build(s Setting) (*Subspace, error) {
	m, err := f.Matrix(s.Files)
	if err != nil {
		return nil, section.Within("file", err)
	}
	u, err := FromMatrix(m, s)
	if err != nil {
		return nil, section.Within("file", format.Errorf(string(f.File), 0, "%w", err))
	}
	return u, nil
}

// ReadMatrix reads a matrix whose layout is told from the file.
func ReadMatrix(files section.Files, name section.File) (*format.Matrix, error) {
	return (&File{File: name}).Matrix(files)
}

// Matrix reads the file.
func (f *File) Matrix(files section.Files) (*format.Matrix, error) {
	r, err := files.Open(f.File)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return f.Layout.ReadMatrix(r, string(f.File))
}

// FromMatrix returns the span of the columns of m.
func FromMatrix(m *format.Matrix, s Setting) (*Subspace, error) {
	agents, entries := s.Graph.Agents(), Offsets(s.Dims)[len(s.Dims)]
	if err := checkShape(m, agents, entries); err != nil {
		return nil, err
	}
	places, err := Places(m.RowNames, m.Rows, s.Graph, s.Dims)
	if err != nil {
		return nil, err
	}
	columns, err := zeros(m.Rows, m.Columns)
	if err != nil {
		return nil, err
	}
	for _, entry := range m.Entries {
		columns[entry.Column][places[entry.Row]] = entry.Value
	}
	numbered := m.RowNames == nil && m.Columns > 1 && namesAgents(columns[0], s.Graph)
	basis, notes, err := independent(columns)
	notes = slices.Concat(m.Notes, notes)
	if numbered {
		notes = append(notes, `the first column of the basis holds the agents' names, and was taken as a direction of the subspace; if it only labels the rows, head it "agent"`)
	}
	if err != nil {
		return nil, err
	}
	u := &Subspace{Dims: s.Dims, Basis: linalg.FromColumns(basis), Blocks: true}
	if m.Rows == agents {
		if u, err = s.perAgent(basis); err != nil {
			return nil, err
		}
	}
	u.Notes, u.Ranks = notes, ranksBelow(len(basis))
	if compact := u.compact(); compact != u {
		return compact, nil
	}
	if compact := u.compactWithin(rounded); compact != u {
		compact.Notes = append(compact.Notes, fmt.Sprintf("the subspace is of the form U ⊗ I to within %g, and was taken to be exactly so", rounded))
		return compact, nil
	}
	return u, nil
}

func checkShape(m *format.Matrix, agents, entries int) error {
	switch {
	case m.Rows != agents && m.Rows != entries:
		need := fmt.Sprintf("%d, one for each agent", agents)
		if entries != agents {
			need += fmt.Sprintf(", or %d, one for each entry of each agent", entries)
		}
		if m.Columns == agents || m.Columns == entries {
			need += "; its columns fit, so transpose it"
		}
		return fmt.Errorf("the basis has %d rows, but needs %s", m.Rows, need)
	case m.Columns < 1 || m.Columns > m.Rows:
		return fmt.Errorf("the basis has %d columns, but needs from 1 to its %d rows", m.Columns, m.Rows)
	case float64(m.Rows)*float64(m.Columns)*float64(m.Columns) > maxFileWork:
		return fmt.Errorf("a basis of %d rows and %d columns is past the limit of %g for rows × columns²", m.Rows, m.Columns, maxFileWork)
	}
	return nil
}

func namesAgents(column []float64, g *graph.Graph) bool {
	names := make([]string, len(column))
	for i, v := range column {
		names[i] = strconv.FormatFloat(v, 'f', -1, 64)
	}
	slices.Sort(names)
	return slices.Equal(names, slices.Sorted(slices.Values(g.Names)))
}

// independent makes columns of any scale orthonormal, and refuses them if they lack full rank.
func independent(columns [][]float64) (basis [][]float64, notes []string, err error) {
	for j, column := range columns {
		largest := max(slices.Max(column), -slices.Min(column))
		if largest == 0 {
			return nil, nil, fmt.Errorf("column %d of the basis is all zeros; take it out", j+1)
		}
		for i := range column {
			column[i] /= largest
		}
		linalg.Normalise(column)
		original := slices.Clone(column)
		basis = linalg.Extend(basis, column, negligible)
		if len(basis) == j {
			return nil, nil, fmt.Errorf("column %d of the basis is a mix of those before it, so the basis lacks full rank; take it out", j+1)
		}
		if fresh := linalg.Dot(original, column); fresh < rounded {
			notes = append(notes, fmt.Sprintf("only %.1g of column %d of the basis is not a mix of those before it; if that is rounding, take the column out", fresh, j+1))
		}
	}
	return basis, notes, nil
}

// Places returns where each of a file's rows belongs, given that there is one for
// each agent or for each entry. Labels that name agents decide it, and otherwise
// the rows are in order already.
func Places(labels []string, rows int, g *graph.Graph, dims []int) ([]int, error) {
	if rows == g.Agents() {
		dims = slices.Repeat([]int{1}, rows)
	}
	known := make(map[string]int, g.Agents())
	for k, name := range g.Names {
		known[name] = k
	}
	named, from0, from1 := 0, true, true
	for i, label := range labels {
		if _, found := known[label]; found {
			named++
		}
		from0 = from0 && label == strconv.Itoa(i)
		from1 = from1 && label == strconv.Itoa(i+1)
	}
	places, offsets := make([]int, rows), Offsets(dims)
	next := slices.Clone(offsets)
	for i := range places {
		if named == 0 || named < rows && (from0 || from1) {
			places[i] = i
			continue
		}
		k, err := g.Index(section.Name(labels[i]))
		if err != nil {
			return nil, fmt.Errorf("its labels name agents, but not all: %w", err)
		}
		if next[k] == offsets[k+1] {
			return nil, fmt.Errorf("the label %s comes more often than the %d that the agent needs", format.Quote(labels[i]), dims[k])
		}
		places[i] = next[k]
		next[k]++
	}
	return places, nil
}

// WriteMatrixMarket writes Basis at full precision, below any comments.
func (s *Subspace) WriteMatrixMarket(w io.Writer, comments ...string) error {
	out := &format.Matrix{Rows: s.Basis.RawMatrix().Rows, Columns: s.Rank()}
	copies := s.Copies()
	s.eachEntry(func(u float64, row, column, _ int) {
		out.Entries = append(out.Entries, format.Entry{Row: row / copies, Column: column / copies, Value: u})
	})
	return format.WriteMatrixMarket(w, out, comments...)
}
