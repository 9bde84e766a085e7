package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
)

// runningLearner is push-sum with the running sums of Hadjicostis, Vaidya and Domínguez-García.
// It broadcasts the total of all that it has handed over, and a receiver adds what
// is new in each frame that comes. A frame that is lost or late then only delays some mass.
type runningLearner struct {
	pushLearner
	// These stack x and u.
	total    learn.Mat
	counted  map[int]learn.Mat // each neighbour's total, as far as it has been added
	handed   learn.Mat         // in this round
	arrivals arrivals
	fresh    kernel.LaneSet // scratch
	// adrift is 1 for a link whose next frame only sets what is counted, since the
	// mass that is new in it was never meant for this agent, or was added before a restart.
	adrift map[int]learn.Mat
	begun  learn.Mat
}

func newRunningLearner(plain pushLearner) *runningLearner {
	agent, size := plain.Agent, plain.W.Dim+1
	return &runningLearner{
		pushLearner: plain, total: agent.Arena.Mat("total", size), counted: agent.LinkState("counted", size), handed: learn.NewMat(size, agent.W.Lanes),
		arrivals: newArrivals(agent), fresh: kernel.NewLaneSet(agent.W.Lanes),
		adrift: agent.LinkState("adrift", 1), begun: agent.Arena.Mat("begun", 1),
	}
}

// slotOf returns x or u.
func slotOf(stacked learn.Mat, slot int) learn.Mat {
	if slot == 0 {
		return stacked.Rows(0, stacked.Dim-1)
	}
	return stacked.Rows(stacked.Dim-1, stacked.Dim)
}

func (l *runningLearner) Send(s *learn.Step, out []learn.Mat) error {
	if l.begun.V[0] == 0 && s.Round > 1 {
		for _, from := range l.Neighbours {
			l.adrift[from].Fill([]float64{1})
		}
	}
	l.begun.V[0] = 1
	if err := l.pushLearner.Send(s, out); err != nil {
		return err
	}
	for slot, sent := range out {
		slotOf(l.handed, slot).Copy(sent)
		total := slotOf(l.total, slot)
		total.AddScaled(total, 1, sent)
		sent.Copy(total)
	}
	return nil
}

func (l *runningLearner) Combine(s *learn.Step, in learn.Inbox) error {
	sum := s.Scratch(l.total.Dim)
	clear(sum.V)
	sum.AddScaled(sum, in.OwnWeight().Scalar, l.handed)
	i := 0
	for _, from := range l.Neighbours {
		if i < in.Len() && in.Neighbour(i) == from {
			l.addNews(s, in, i, sum)
			i++
		} else { // the weights were repaired, so the sender keeps this share
			l.adrift[from].Fill([]float64{1})
		}
	}
	l.settle(slotOf(sum, 0), slotOf(sum, 1), slotOf(l.handed, 0), slotOf(l.handed, 1))
	return nil
}

func (l *runningLearner) addNews(s *learn.Step, in learn.Inbox, i int, sum learn.Mat) {
	from, weight := in.Neighbour(i), in.Weight(i).Scalar
	x, ages := in.From(i, 0)
	u, _ := in.From(i, 1)
	counted, adrift := l.counted[from].V, l.adrift[from].V
	l.arrivals.take(l.fresh, s, from, ages)
	for lane := range l.fresh.All() {
		massAt, share := len(x.V)+lane, weight
		if adrift[lane] != 0 || u.V[lane] < counted[massAt] { // the total falls only if the sender has restarted
			share = 0
		}
		adrift[lane] = 0
		for at := lane; at < len(x.V); at += s.Lanes {
			sum.V[at] += float64(share * (x.V[at] - counted[at]))
			counted[at] = x.V[at]
		}
		sum.V[massAt] += float64(share * (u.V[lane] - counted[massAt]))
		counted[massAt] = u.V[lane]
	}
}
