package link

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// BenchmarkRound takes a round's frames through a fault on each link of a network. It also
// reports the first decile of the rounds, which other work on the machine disturbs least.
func BenchmarkRound(b *testing.B) {
	const agents, degree, dim = 50, 16, 5
	for _, passer := range []fault.Passer{&fault.Loss{Probability: 0.2}, &fault.Delay{Rounds: &section.Range{High: 4}}} {
		for _, trials := range []int{1, 104, 200} {
			b.Run(fmt.Sprintf("%T/%d trials", passer, trials), func(b *testing.B) {
				sent, histories, receivers := learn.NewMat(agents*dim, trials), make([]History, agents), make([]Receiver, agents*degree)
				frame, scratch, key := fault.Frame{Tally: &plan.FaultTally{}}, kernel.NewLaneSet(trials), fault.KeyOf(1, "")
				var times []time.Duration
				for round := 1; b.Loop(); round++ {
					sent.Fill(slices.Repeat([]float64{float64(round)}, sent.Dim))
					began := time.Now()
					for i := range receivers {
						r, from := &receivers[i], i*7%agents
						r.Reserve(dim*trials, trials)
						frame.Reset(sent.Rows(from*dim, (from+1)*dim))
						frame.Key = key.At(from, i, round)
						passer.Pass(&frame)
						r.Accept(&frame, int32(round), &histories[from], scratch)
						r.Deliver(int32(round), scratch)
					}
					times = append(times, time.Since(began))
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/10].Microseconds()), "µs/quick-round")
			})
		}
	}
}
