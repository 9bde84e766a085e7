package dryrun

import (
	"cmp"
	"maps"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
)

// Prediction is the time of a round without faults, once the rounds have found their rhythm.
type Prediction struct {
	Seconds float64 `json:"seconds"`
	// Bounds are the largest parts of it, on the chain of agents that wait for one another longest.
	Bounds []Bound `json:"bounds"`
}

// Bound is something that every round waits for.
type Bound struct {
	Kind    string   `json:"kind"`
	Agents  []string `json:"agents,omitempty"` // one, or the ends of a link
	Seconds float64  `json:"seconds"`          // of a round, on average
}

// The kinds of Bound.
const (
	Compute  = "compute"
	Link     = "link"
	Uplink   = "uplink"
	Downlink = "downlink"
	Pace     = "pace"
)

const (
	mostRounds, fewestRounds = 2000, 20
	// Work is counted in frames of a few numbers. The usual takes a fraction of a second.
	usualWork, mostWork = 3e6, 2e7
	mostBounds          = 3
)

// Predict returns nil for a network that is too large to try quickly.
func Predict(s Setting) (*Prediction, error) {
	work := s.workOfARound()
	if fewestRounds*work > mostWork {
		return nil, nil
	}
	n, err := New(s)
	if err != nil {
		return nil, err
	}
	half := int(min(max(usualWork/work, fewestRounds), mostRounds)) / 2
	var history [][]times // by exchange and agent, from the end of the first half
	var ends [2]float64
	for round := 1; round <= 2*half; round++ {
		if round == half {
			n.record = func(agent int, t times) {
				if agent == 0 {
					history = append(history, make([]times, len(n.nodes)))
				}
				history[len(history)-1][agent] = t
			}
		}
		end, err := n.Round(nil)
		if err != nil {
			return nil, err
		}
		ends[(round-1)/half] = end.Seconds()
	}
	p := &Prediction{Seconds: (ends[1] - ends[0]) / float64(half)}
	if p.Seconds <= s.Program.Timing.Period*(1+1e-6) {
		p.Bounds = []Bound{{Kind: Pace, Seconds: p.Seconds}}
	} else {
		p.Bounds = s.largest(s.criticalPath(history[n.program.Exchanges-1:]), half)
	}
	return p, nil
}

func (s Setting) workOfARound() (work float64) {
	const perAgent, numbersInAFrame = 4, 16
	shrunk := s.shrinks()
	for _, a := range s.Agents {
		size := 1
		if !shrunk {
			size += a.Shard.Dim / numbersInAFrame
		}
		work += float64(size * (perAgent + len(a.Neighbours)))
	}
	return work * float64(learn.Exchanges(s.Strategy))
}

// cause is a Bound without its time. Its agents are equal unless it is a link.
type cause struct {
	kind        string
	agent, peer int
}

// criticalPath goes back from the agent that ends last, each time to whom that waited for, and sums where the time went.
func (s Setting) criticalPath(history [][]times) map[cause]float64 {
	spent := map[cause]float64{}
	last := history[len(history)-1]
	k := 0
	for l := range last {
		if last[l].end > last[k].end {
			k = l
		}
	}
	for i := len(history) - 1; i > 0; i-- {
		now := history[i]
		awaited := now[k].awaited
		spent[cause{Compute, k, k}] += now[k].end - max(now[k].ready, awaited.At)
		if from := awaited.From; awaited.At > now[k].ready {
			took := awaited.At - now[from].ready
			place, _ := slices.BinarySearch(s.Agents[k].Neighbours, from)
			channel := s.Agents[k].Channels[place]
			// An access link is the bound where the frame took no longer than that did.
			if access := max(awaited.Upload, awaited.Download); access > 0 && took <= (channel.Latency+channel.Jitter+access)*(1+1e-6) {
				shared := cause{Uplink, from, from}
				if awaited.Download > awaited.Upload {
					shared = cause{Downlink, k, k}
				}
				spent[shared] += access
				took -= access
			}
			spent[cause{Link, min(from, k), max(from, k)}] += took
			k = from
		}
		spent[cause{Compute, k, k}] += now[k].ready - history[i-1][k].end
	}
	return spent
}

func (s Setting) largest(spent map[cause]float64, rounds int) (bounds []Bound) {
	causes := slices.SortedFunc(maps.Keys(spent), func(a, b cause) int {
		return cmp.Or(cmp.Compare(spent[b], spent[a]), cmp.Compare(a.kind, b.kind), a.agent-b.agent, a.peer-b.peer)
	})
	for _, c := range causes[:min(len(causes), mostBounds)] {
		if spent[c] > spent[causes[0]]/100 {
			bounds = append(bounds, Bound{Kind: c.kind, Agents: slices.Compact([]string{s.Names[c.agent], s.Names[c.peer]}), Seconds: spent[c] / float64(rounds)})
		}
	}
	return bounds
}
