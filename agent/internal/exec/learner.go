package exec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// arrayLearner is one agent's side of a strategy in the array encoding.
type arrayLearner struct {
	*strategy
	learn.Agent
	widths []int
	// links are the agents that it hears or that hear it, in rising order.
	// They are the second axis of every array that has something for each.
	links []int
	kept  []array

	// Between Send and SendTo, for a strategy that addresses its messages.
	messages learn.Mat
	sends    []float64
}

type addressingLearner struct{ *arrayLearner }

func (x *strategy) newArrayLearner(agent learn.Agent) *arrayLearner {
	l := &arrayLearner{strategy: x, Agent: agent, widths: x.Widths(agent.W.Dim)}
	l.links = slices.Compact(slices.Sorted(slices.Values(slices.Concat(agent.Neighbours, agent.Receivers))))
	lanes := agent.W.Lanes
	for _, name := range slices.Sorted(maps.Keys(x.Keeps)) {
		state := agent.Arena.Mat("state "+name, cmp.Or(x.Keeps[name], agent.W.Dim))
		l.kept = append(l.kept, array{"state." + name, updates, []int{state.Dim, lanes}, [][]float64{state.V}})
	}
	for _, name := range slices.Sorted(maps.Keys(x.LinkKeeps)) {
		size := cmp.Or(x.LinkKeeps[name], agent.W.Dim)
		state := agent.LinkState("link "+name, size)
		a := array{name: "link_state." + name, access: updates, shape: []int{len(l.links), size, lanes}}
		for _, other := range l.links {
			a.parts = append(a.parts, state[other].V)
		}
		l.kept = append(l.kept, a)
	}
	if x.Addressed {
		l.messages = learn.NewMat(len(l.links)*l.width(), lanes)
		l.sends = make([]float64, len(l.links))
	}
	return l
}

func (l *arrayLearner) width() int { return num.Sum(l.widths) }

// job has what every request to a strategy holds.
func (l *arrayLearner) job(s *learn.Step, op string) *job {
	j := newJob(s, op, l.Agents)
	j.StepSize = l.StepSizeOf(s)
	j.widths = l.widths
	j.addStack("w", updates, l.W)
	j.arrays = append(j.arrays, l.kept...)
	// Only agents with as many links share such a batch, so no array is padded.
	if l.EachNeighbour || l.Addressed || len(l.LinkKeeps) > 0 {
		links := make([]float64, len(l.links))
		for i, other := range l.links {
			links[i] = float64(other)
		}
		j.add("neighbours", reads, []int{len(links)}, links)
	}
	return j
}

func (l *arrayLearner) Send(s *learn.Step, out []learn.Mat) error {
	gradient, err := l.gradient(s, l.takesGradient(s.Exchange))
	if err != nil {
		return err
	}
	return l.do(l.sendJob(s, gradient, out))
}

// gradient is empty unless it is wanted.
func (l *arrayLearner) gradient(s *learn.Step, wanted bool) (gradient learn.Mat, err error) {
	if !wanted {
		return gradient, nil
	}
	at := l.W
	if l.GradientAt {
		at = s.Scratch(l.W.Dim)
		if err := l.do(l.pointJob(s, at)); err != nil {
			return gradient, err
		}
	}
	gradient = s.Scratch(l.W.Dim)
	return gradient, l.Direction(s, l.Cost, at, gradient)
}

func (l *arrayLearner) pointJob(s *learn.Step, at learn.Mat) *job {
	j := l.job(s, "gradient_at")
	j.addStack("point", writes, at)
	return j
}

func (l *arrayLearner) sendJob(s *learn.Step, gradient learn.Mat, out []learn.Mat) *job {
	s.Draw = 0 // local steps have moved it
	j := l.job(s, "send")
	j.addDraws(s, l.Draws)
	if gradient.V != nil {
		j.addStack("gradient", reads, gradient)
	}
	j.addStack("send", writes, out...)
	if l.Addressed {
		j.add("send_to", writes, []int{len(l.links), l.width(), s.Lanes}, l.messages.V)
		j.add("sends", writes, []int{len(l.links)}, l.sends)
	}
	return j
}

func (l addressingLearner) SendTo(_ *learn.Step, to int, out []learn.Mat) (bool, error) {
	link, _ := slices.BinarySearch(l.links, to)
	row := link * l.width()
	for _, m := range out {
		m.Copy(l.messages.Rows(row, row+m.Dim))
		row += m.Dim
	}
	return l.sends[link] != 0, nil
}

func (l *arrayLearner) Combine(s *learn.Step, in learn.Inbox) error {
	if l.Mixes {
		in.Mix(0, l.W)
		return nil
	}
	j, err := l.combineJob(s, in)
	if err != nil {
		return err
	}
	return l.do(j)
}

func (l *arrayLearner) combineJob(s *learn.Step, in learn.Inbox) (*job, error) {
	j := l.job(s, "combine")
	j.addDraws(s, l.Draws)
	own, mixed := make([]learn.Mat, len(l.widths)), make([]learn.Mat, len(l.widths))
	for slot, width := range l.widths {
		own[slot] = in.Own(slot)
		mixed[slot] = s.Scratch(width)
		in.Mix(slot, mixed[slot])
	}
	j.addStack("own", reads, own...)
	j.addStack("mixed", reads, mixed...)
	if !l.EachNeighbour {
		return j, nil
	}
	return j, l.addHeard(j, s, in)
}

// addHeard adds each link's message and weight. A link that is not heard has
// the agent's own message, and no weight.
func (l *arrayLearner) addHeard(j *job, s *learn.Step, in learn.Inbox) error {
	links, slots, dim := len(l.links), len(l.widths), l.W.Dim
	heard, weights := make([]float64, links), make([]float64, links)
	ages := s.Scratch(links)
	clear(ages.V)
	messages := make([][]float64, links*slots)
	for i := range messages {
		messages[i] = in.Own(i % slots).V
	}
	own := in.OwnWeight()
	blocks := slices.Repeat([][]float64{make([]float64, len(own.Block))}, links)
	for i := range in.Len() {
		link, _ := slices.BinarySearch(l.links, in.Neighbour(i))
		heard[link] = 1
		weights[link] = in.Weight(i).Scalar
		blocks[link] = in.Weight(i).Block
		for slot, width := range l.widths {
			v, age := in.From(i, slot)
			if v.Dim != width {
				return fmt.Errorf("`neighbours` needs agents of one size, but agent %d sent %d numbers and this one %d", in.Neighbour(i), v.Dim, width)
			}
			messages[link*slots+slot] = v.V
			for lane, rounds := range age {
				ages.Row(link)[lane] = float64(rounds)
			}
		}
	}
	j.add("messages", reads, []int{links, l.width(), s.Lanes}, messages...)
	j.add("ages", reads, []int{links, s.Lanes}, ages.V)
	j.add("heard", reads, []int{links}, heard)
	j.add("weights", reads, []int{links}, weights)
	j.add("own_weight", reads, nil, []float64{own.Scalar})
	if own.Block != nil {
		j.add("blocks", reads, []int{links, dim, dim}, blocks...)
		j.add("own_block", reads, []int{dim, dim}, own.Block)
	}
	return nil
}
