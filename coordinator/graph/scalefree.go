package graph

import "github.com/psimesh/psimesh/internal/random"

// ScaleFree is the Barabási–Albert graph. It grows from a star, and each new
// agent picks its neighbours in proportion to their degrees.
type ScaleFree struct {
	Size
	Attach int `json:"attach" doc:"the number of links that each new agent brings" min:"1"`
}

// Build implements Source.
func (s *ScaleFree) Build(setting Setting) (*Graph, error) {
	attach := min(s.Attach, s.Agents-1)
	if err := checkSize(s.Agents, float64(s.Agents)*float64(attach)); err != nil {
		return nil, err
	}
	r := random.NewKey(setting.Seed, "graph").Rand()
	links := starLinks(attach + 1)
	pickedBy := make([]int, s.Agents)
	for k := attach + 1; k < s.Agents; k++ {
		for old := len(links); len(links) < old+attach; {
			link := links[r.IntN(old)]
			if l := [2]int{link.From, link.To}[r.IntN(2)]; pickedBy[l] != k {
				pickedBy[l] = k
				links = append(links, Link{From: l, To: k})
			}
		}
	}
	return New(Numbered(s.Agents), links, false), nil
}
