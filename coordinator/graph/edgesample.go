package graph

import (
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// edgeSample is the first rows of an edge list, without any {attributes}.
type edgeSample [][]string

func (s edgeSample) startsWithHeader() bool {
	first, rest := s[0], s[1:]
	if ends := usualEnds(first); ends != nil {
		// In u v, v w the first row is a link.
		names := slices.Concat(rest.column(ends[0]), rest.column(ends[1]))
		return !slices.Contains(names, first[ends[0]]) && !slices.Contains(names, first[ends[1]])
	}
	wordAboveNumbers := func(column int) bool {
		return column < len(first) && !format.IsNumber(first[column]) && !format.IsMissing(first[column]) && rest.numeric(column)
	}
	for column := 2; column < len(first); column++ {
		if weightHeading.MatchString(normaliseHeading(first[column])) || wordAboveNumbers(column) && !slices.ContainsFunc(first, format.IsNumber) {
			return true
		}
	}
	// pandas numbers the columns that have no names.
	if len(first) > 1 && len(rest) > 0 && slices.Equal(first, Numbered(len(first))) && !slices.ContainsFunc(slices.Concat(rest.column(0), rest.column(1)), format.IsNumber) {
		return true
	}
	return wordAboveNumbers(0) && wordAboveNumbers(1) || rest.countsRows() && (len(first) > 2 && first[0] == "" || rest.lacksCorner(first))
}

// repeatsFirstLink reports whether the same agents are linked without the first row.
func (s edgeSample) repeatsFirstLink(directed bool) bool {
	back := []string{s[0][1], s[0][0]}
	return len(s[0]) == 2 && slices.ContainsFunc(s[1:], func(row []string) bool {
		return slices.Equal(row, s[0]) || !directed && slices.Equal(row, back)
	})
}

// column returns the cells that are filled.
func (s edgeSample) column(column int) (cells []string) {
	for _, row := range s {
		if column < len(row) && row[column] != "" {
			cells = append(cells, row[column])
		}
	}
	return cells
}

func (s edgeSample) numeric(column int) bool {
	cells := slices.DeleteFunc(s.column(column), format.IsMissing)
	all := len(cells)
	return 2*len(slices.DeleteFunc(cells, format.IsNumber)) < all
}

func (s edgeSample) flags(column int) bool { return s.holdsOnly(column, "0", "1", "true", "false") }

func (s edgeSample) holdsOnly(column int, words ...string) bool {
	cells := s.column(column)
	return cells != nil && !slices.ContainsFunc(cells, func(cell string) bool { return !slices.Contains(words, strings.ToLower(cell)) })
}

func (s edgeSample) distinct(column int) int {
	return len(slices.Compact(slices.Sorted(slices.Values(s.column(column)))))
}

// overlap reports whether some cell is in both columns.
func (s edgeSample) overlap(a, b int) bool {
	others := s.column(b)
	return slices.ContainsFunc(s.column(a), func(cell string) bool { return slices.Contains(others, cell) })
}

// mayStartWithIndex reports whether the rows count from 0 before two columns that could both be agents.
// Those of a path or a ring count too, but there each agent is linked to the next.
func (s edgeSample) mayStartWithIndex() bool {
	if !s.countsRows() || s[0][0] != "0" || len(s.column(2)) < len(s) || len(s[0]) > maxBareColumns+1 || s.numeric(1) != s.numeric(2) {
		return false
	}
	if !s.numeric(1) {
		return s.overlap(1, 2) || s.distinct(2) == len(s)
	}
	chain := slices.Equal(s.column(0)[1:], s.column(1)[:min(len(s)-1, len(s.column(1)))])
	whole := !slices.ContainsFunc(s.column(2), func(cell string) bool { return !isInteger(cell) })
	return whole && !chain && !s.flags(2) && s.distinct(2) > 1
}

// listsNeighbours reports whether each agent has one row, and all in the third column are agents.
func (s edgeSample) listsNeighbours() bool {
	agents, thirds := s.column(0), s.column(2)
	return thirds != nil && s.column(3) == nil && format.Distinct(agents) && !slices.ContainsFunc(thirds, func(cell string) bool { return !slices.Contains(agents, cell) })
}

// lacksCorner reports whether the header is words, and one shorter than every row.
func (s edgeSample) lacksCorner(header []string) bool {
	return len(header) > 1 && !slices.ContainsFunc(header, format.IsNumber) && len(s.column(len(header))) == len(s) && s.column(len(header)+1) == nil
}

// countsRows reports whether the first column numbers the rows, from 0 or 1.
func (s edgeSample) countsRows() bool {
	cells := s.column(0)
	return len(s) > 1 && len(cells) == len(s) && format.CountsUp(cells)
}
