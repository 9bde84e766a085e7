package graph

import (
	"math/rand/v2"
	"slices"

	"github.com/psimesh/psimesh/proto/section"
)

// Regular is a random graph in which all agents have one degree.
type Regular struct {
	Size
	Degree int `json:"degree" doc:"the number of neighbours that each agent has" min:"0"`
	Trim
}

// Build implements Source.
func (s *Regular) Build(setting Setting) (*Graph, error) {
	n := s.Agents
	if err := checkSize(n, float64(n)*float64(min(s.Degree, n))/2); err != nil {
		return nil, err
	}
	switch {
	case s.Degree >= n:
		return nil, section.Errorf("degree", "among %d agents the degree can be at most %d", n, n-1)
	case n*s.Degree%2 != 0:
		return nil, section.Errorf("degree", "no graph has %d agents of degree %d, since each link has two ends; make either number even", n, s.Degree)
	}
	return s.draw(setting, "raise degree to 2", func(r *rand.Rand) *Graph { return New(Numbered(n), s.links(r), false) })
}

func (s *Regular) links(r *rand.Rand) []Link {
	n := s.Agents
	if s.Degree == 2 { // only a single cycle is connected, and a pairing seldom gives one
		order, links := r.Perm(n), ringLinks(n, 1)
		for i, link := range links {
			links[i] = Link{From: order[link.From], To: order[link.To]}
		}
		return links
	}
	// Pairing jams on a dense graph, so there it draws the links to leave out.
	degree := min(s.Degree, n-1-s.Degree)
	links, ok := pairEnds(r, n, degree)
	for !ok {
		links, ok = pairEnds(r, n, degree)
	}
	if degree == s.Degree {
		return links
	}
	absent := New(Numbered(n), links, false)
	return slices.DeleteFunc(ringLinks(n, n/2), func(link Link) bool { return absent.Hears(link.From, link.To) })
}

// pairEnds joins the agents' loose ends at random. A pair that would make a
// loop or a repeat goes back, along with some good links to trade ends with.
func pairEnds(r *rand.Rand, agents, degree int) (links []Link, ok bool) {
	const maxPasses = 1000
	ends := make([]int, agents*degree)
	for i := range ends {
		ends[i] = i / degree
	}
	have := make(linkSet, len(ends)/2)
	for pass := 0; pass < maxPasses && len(ends) > 0; pass++ {
		r.Shuffle(len(ends), func(i, j int) { ends[i], ends[j] = ends[j], ends[i] })
		var loose []int
		for pair := range slices.Chunk(ends, 2) {
			if link := (Link{From: pair[0], To: pair[1]}); have.add(link) {
				links = append(links, link)
			} else {
				loose = append(loose, pair...)
			}
		}
		if len(loose) == len(ends) && len(links) > 0 {
			i, last := r.IntN(len(links)), len(links)-1
			have.remove(links[i])
			loose = append(loose, links[i].From, links[i].To)
			links[i], links = links[last], links[:last]
		}
		ends = loose
	}
	return links, len(ends) == 0
}

// linkSet holds undirected links.
type linkSet map[uint64]struct{}

func (l Link) key() uint64 { return uint64(min(l.From, l.To))<<32 | uint64(max(l.From, l.To)) }

// add reports whether the link was new, and no loop.
func (s linkSet) add(link Link) bool {
	before := len(s)
	if link.From != link.To {
		s[link.key()] = struct{}{}
	}
	return len(s) > before
}

func (s linkSet) remove(link Link) { delete(s, link.key()) }
