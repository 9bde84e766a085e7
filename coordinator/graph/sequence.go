package graph

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Sampling is the key that turns any graph into a random sequence.
type Sampling struct {
	Peers int `json:"peers,omitempty" min:"1" doc:"in each round an agent sends only to this many neighbours, drawn at random, and averages what came"`
}

func (s Sampling) peers() int { return s.Peers }

// inTurns returns the graph of all the links, which take turns.
func inTurns(names []string, turns [][]Link, directed bool) *Graph {
	g := New(names, slices.Concat(turns...), directed)
	g.Turns = turns
	return g
}

// Sequence is undirected graphs that take turns, over and over.
type Sequence struct {
	File section.File `json:"file" doc:"a table with the columns round, from and to: a row for each link of each graph" required:"true"`
}

// maxTurns bounds the graphs of a sequence, since each agent holds its weights in all of them.
const maxTurns = 10_000

// Build implements Source.
func (s *Sequence) Build(setting Setting) (*Graph, error) {
	rows, err := s.read(setting.Files)
	if err != nil {
		return nil, section.Within("file", err)
	}
	var names []string
	first, last := rows[0].round, rows[0].round
	for _, row := range rows {
		names = append(names, row.from, row.to)
		first, last = min(first, row.round), max(last, row.round)
	}
	slices.SortFunc(names, compareNumbersFirst)
	names = slices.Compact(names)
	if last-first >= maxTurns || (last-first+1)*len(names) > MaxLinks {
		return nil, section.Errorf("file", "it spans %d rounds of %d agents, and the limit is %d rounds, and %d of both multiplied", last-first+1, len(names), maxTurns, MaxLinks)
	}
	turns := make([][]Link, last-first+1)
	for _, row := range rows {
		from, _ := slices.BinarySearchFunc(names, row.from, compareNumbersFirst)
		to, _ := slices.BinarySearchFunc(names, row.to, compareNumbersFirst)
		turns[row.round-first] = append(turns[row.round-first], Link{From: from, To: to})
	}
	return inTurns(names, turns, false), nil
}

// compareNumbersFirst orders whole numbers by value, and other names after them.
func compareNumbersFirst(a, b string) int {
	value := func(name string) uint64 {
		n, err := strconv.ParseUint(name, 10, 63)
		if err != nil {
			return 1 << 63
		}
		return n
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b))
}

type timedLink struct {
	round    int
	from, to string
}

func (s *Sequence) read(files section.Files) (rows []timedLink, err error) {
	file, err := files.Open(s.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := format.NewTable(file, string(s.File), format.Options{})
	if err != nil {
		return nil, err
	}
	round, from, to := t.Find("round"), t.Find("from", "source"), t.Find("to", "target")
	if min(round, from, to) < 0 {
		return nil, format.Errorf(t.Name, 0, "want a header with the columns round, from and to; there are %s", format.List(t.Names()))
	}
	for t.Next() {
		number, err := strconv.ParseUint(t.Label(round), 10, 31)
		switch {
		case err != nil:
			return nil, t.Errorf(round, "want a round, which is a whole number")
		case t.Label(from) == "" || t.Label(to) == "":
			return nil, t.Errorf(-1, "the link lacks an end")
		case len(rows) == MaxLinks:
			return nil, t.Errorf(-1, "the sequence has more than the limit of %d links", MaxLinks)
		}
		rows = append(rows, timedLink{int(number), t.Label(from), t.Label(to)})
	}
	if t.Err() == nil && rows == nil {
		return nil, format.Errorf(t.Name, 0, "the file has no links")
	}
	return rows, t.Err()
}
