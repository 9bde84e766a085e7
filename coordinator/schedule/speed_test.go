package schedule_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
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

func TestATraceOfEveryAgentIsPlannedInLinearSpace(t *testing.T) {
	allocated := func(agents int) float64 {
		table := "from_round,to_round,agent,loss\n"
		for k := range agents {
			table += fmt.Sprintf("1,5,%d,0.1\n", k)
		}
		setting, _, _ := world{graph: wheel(agents), files: texts{"t": table}, faults: `{"kind":"trace","file":"t"}`}.plan(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testkit.Must(schedule.New(setting))
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := allocated(500), allocated(2000); large > 5*small {
		t.Errorf("500 agents take %.0f bytes, and 2,000 take %.0f", small, large)
	}
}
