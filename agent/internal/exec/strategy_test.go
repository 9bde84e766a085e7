package exec

import (
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	builtin "github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

const medianScript = `#!/usr/bin/python3
import json, statistics, sys
def answer(r):
    if r["op"] == "send":
        return {"send": [[w - r["step_size"] * g for w, g in zip(r["w"], r["gradient"])]]}
    return {"w": [statistics.median(x) for x in zip(r["own"][0], *(n[0] for n in r["neighbours"]))]}
for line in sys.stdin:
    print(json.dumps([answer(r) for r in json.loads(line)]), flush=True)
`

// The hosts here get each script as cargo, and never see its file.
func TestPythonStrategiesMatchTheBuiltInOnes(t *testing.T) {
	python := testkit.Program(t, "/usr/bin/python3")
	for kind, keys := range map[string]string{
		"gradient-tracking": `"command": ["` + python + `"], "script": "../../../examples/python/tracking.py", "vectors": 2, "state": 1`,
		"median":            `"script": "rules/median.py", "neighbours": true`,
	} {
		t.Run(kind, func(t *testing.T) {
			run := func(strategy section.Packed) *lockstep.Network {
				return lockstep.New(t, lockstep.Setup{
					Kinds:  node.Kinds{Strategies: append(section.Table[learn.Strategy]{Strategy(true)}, builtin.Kinds...)},
					Shards: lockstep.Bowls(7, 3, 1), Weights: lockstep.Circulant(7, 2), Concurrent: true,
					Program: plan.Program{Trials: 2, Task: lockstep.Section("bowl", `{"noise": 0.2}`), Strategy: strategy},
				}).Run(30)
			}
			const options = `"step_size": 0.1, "schedule": "inverse"`
			mine := testkit.Must(section.Table[learn.Strategy]{Strategy(true)}.Unpack(lockstep.Section("exec", "{"+options+","+keys+"}")))
			got := run(testkit.Must(section.Choice[learn.Strategy]{Kind: "exec", Value: mine}.Pack(testkit.Files{"rules/median.py": medianScript})))
			if gap := lockstep.Distance(got.Estimates(1), run(lockstep.Section(kind, "{"+options+"}")).Estimates(1)); gap > 1e-12 {
				t.Errorf("%g apart", gap)
			}
			got.CheckRestores(3)
		})
	}
}

func TestAMisspeltStateIsRefused(t *testing.T) {
	for key, refused := range map[string]bool{"staet": true, "states": true, "state": false, "debug": false} {
		x := Strategy(true).New().(*strategy)
		x.Command = playing("say", `{"w": [1], "`+key+`": [[1]]}`)
		x.State = 1
		testkit.Must(x.Load(testkit.Files{}))
		l := testkit.Must(x.Learner(learn.Agent{W: madeUp(0, "w", 1), Arena: zeroArena{}}))
		err := l.Combine(probeStep(0), madeUpInbox{&arrayLearner{widths: []int{1}}})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), `did you mean "state"`) {
			t.Errorf("%s: %v", key, err)
		}
		testkit.Must(0, x.Close())
	}
}
