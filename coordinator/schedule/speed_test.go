package schedule_test

import (
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

var agentSide = map[string]string{
	"none":         "",
	"loss":         `{"kind":"loss","probability":0.3}`,
	"bursts":       `{"kind":"loss","probability":0.3,"burst":20}`,
	"delay":        `{"kind":"delay","rounds":3}`,
	"random-delay": `{"kind":"delay","rounds":[0,5]}`,
	"noise":        `{"kind":"noise","variance":0.01}`,
	"byzantine":    `{"kind":"byzantine","count":2}`,
	"others":       `{"kind":"privacy","variance":0.01},{"kind":"drift","wander":0.01},{"kind":"straggler","count":2},{"kind":"crash","count":1}`,
}

// bare returns a function that runs one more round, and does nothing else.
func (r *run) bare() func() {
	frames := make([][]byte, len(r.machines))
	return func() {
		r.round++
		for k, m := range r.machines {
			frames[k] = testkit.Must(m.Send(plan.Exchange{Round: r.round}))[proto.HeaderSize:]
		}
		for k, m := range r.machines {
			testkit.Must(0, m.Combine(plan.Exchange{Round: r.round}, frames, r.specs[k].Neighbours))
		}
	}
}

func TestARoundAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs with -short, makes pools drop what they hold")
	}
	for name, faults := range agentSide {
		if n := testing.AllocsPerRun(200, world{trials: 16, faults: faults}.start(t).to(30).bare()); n > 0 {
			t.Errorf("%s: %v allocations a round", name, n)
		}
	}
}

func TestFaultsOnAllLinksNeedNoAmendmentAndACrashOnlyLocalOnes(t *testing.T) {
	w := world{graph: wheel(1000), target: func(int, int) float64 { return 1 },
		faults: `{"kind":"loss","probability":0.1,"from_round":2},{"kind":"delay","rounds":1},{"kind":"crash","agents":["7"],"from_round":1000000000}`}
	amendments, _ := through(t, w.start(t).schedule, 2_000_000_000)
	if len(amendments) != 1 || len(amendments[0].Changes) != 5 {
		t.Errorf("got %d amendments, want one for the agent and its 4 neighbours", len(amendments))
	}
}

func BenchmarkRound(b *testing.B) {
	dims := []int{5, 5, 5, 5, 5, 5, 5, 5}
	for name, faults := range agentSide {
		for lanes, trials := range map[string]int{"1": 1, "200": 200} {
			b.Run(name+"/"+lanes, func(b *testing.B) {
				step := world{trials: trials, dims: dims, noise: 1, faults: faults}.start(b).to(30).bare()
				for b.Loop() {
					step()
				}
			})
		}
	}
}
