package node

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// sequencer runs a learner on a sequence of graphs. In each exchange it sends only on
// the links of that graph, and weighs only what came on them. The graphs take turns, or are drawn.
type sequencer struct {
	learn.Learner
	turns     []plan.Turn
	peers     int
	exchanges int

	receivers, to []int // all of the agent's, and this exchange's
	row           []float64
}

func (q *sequencer) turn(s *learn.Step) *plan.Turn {
	return &q.turns[((s.Round-1)*q.exchanges+s.Exchange)%len(q.turns)]
}

func (q *sequencer) Send(s *learn.Step, out []learn.Mat) error {
	if q.turns != nil {
		q.to = q.turn(s).To
	} else {
		q.drawPeers(s)
	}
	return q.Learner.Send(s, out)
}

func (q *sequencer) drawPeers(s *learn.Step) {
	draws := learn.Step{Seed: s.Seed, Agent: s.Agent, Round: s.Round, Exchange: s.Exchange, Stream: "peers"}
	r := draws.Rand()
	q.to = q.to[:0]
	for i, to := range q.receivers {
		if r.IntN(len(q.receivers)-i) < q.peers-len(q.to) {
			q.to = append(q.to, to)
		}
	}
}

// SendTo implements learn.Addresser.
func (q *sequencer) SendTo(_ *learn.Step, to int, _ []learn.Mat) (bool, error) {
	_, found := slices.BinarySearch(q.to, to)
	return found, nil
}

// weigh gives the inbox the exchange's row. The weight of a link that is not heard stays with the agent.
func (q *sequencer) weigh(in *inbox) {
	q.row = append(q.row[:0], make([]float64, 1+len(in.neighbours))...)
	q.row[0] = 1
	for _, i := range in.faults.heard {
		weight := 1 / float64(1+len(in.faults.heard))
		if q.turns != nil {
			turn := q.turn(&in.scratch.Step)
			at, found := slices.BinarySearch(turn.From, in.neighbours[i])
			if !found {
				continue
			}
			weight = turn.Weights[at]
		}
		q.row[1+i] = weight
		q.row[0] -= weight
	}
	in.weigh(plan.Row{Values: q.row})
}
