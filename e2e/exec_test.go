package e2e

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// pythonWorkspace holds a copy of the Python examples.
func pythonWorkspace(t *testing.T) *workspace {
	testkit.Program(t, "python3")
	w := newWorkspace(t)
	w.env = []string{"TMPDIR=" + t.TempDir()} // for the folder of a host that is killed
	testkit.NoError(t, os.CopyFS(w.path("python"), os.DirFS("../examples/python")))
	return w
}

func TestThePythonExamplesMatchTheBuiltInKinds(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	const builtIn = `
rounds: 25
graph: {kind: ring, agents: 6}
task: {kind: least-squares, data: {file: python/table.csv, label: y, agent_column: node}, batch: all}
strategy: {step_size: 0.1}
`
	for example, kind := range map[string]string{"task": "atc", "strategy": "gradient-tracking"} {
		want := w.run(kind, builtIn, "--set", "strategy.kind="+kind)
		// So early in the transient, a wrong recursion cannot hide behind the right limit.
		got := w.start("run", "python/"+example+".yaml", "--allow-exec", "--json", "--out", example,
			"--set", "rounds=25", "--set", "expect={msd_db: {max: 0}}").exits(0).summary()
		gap := furthestEstimate(w.table(example, "estimates.csv"), w.table(kind, "estimates.csv"))
		t.Logf("the %s is %.2g from the built-in one", example, gap)
		if !(gap <= 1e-12) || !(math.Abs(*got.MSD-*want.MSD) < 1e-6) {
			t.Errorf("the %s is %g from the built-in one, with an error of %v dB for %v", example, gap, *got.MSD, *want.MSD)
		}
	}
}

func TestAProgramsRunRecoversAndReplaysWithoutItsFiles(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	const scenario = `
rounds: 100
trials: 2
graph: {kind: ring, agents: 6}
task: {kind: exec, command: [python3], script: python/least_squares.py, files: [python/table.csv], dim: 3, params: {table: table.csv, batch: 2}}
strategy: {kind: exec, command: [python3, python/tracking.py], vectors: 2, state: 1}
faults: [{kind: loss, probability: 0.1}]
`
	w.startRun("refused", scenario).exits(2).says("--allow-exec")
	first := w.run("first", scenario, "--allow-exec")

	killed := w.startRun("killed", scenario, "--allow-exec", "--processes", "2", "--set", "pace=20ms", "--checkpoint-every", "100ms")
	w.awaitCheckpoint("killed")
	w.killChild("killed", "host 1")
	if s := killed.exits(0).summary(); *s.Recoveries == 0 || s.Digest != first.Digest {
		t.Errorf("after %d recoveries the digest is %s, not %s", *s.Recoveries, s.Digest, first.Digest)
	}

	testkit.NoError(t, os.RemoveAll(w.path("python")))
	w.start("replay", "first").exits(2).says("--allow-exec")
	w.start("replay", "first", "--allow-exec").exits(0)
	if again := w.start("run", "first/scenario.yaml", "--allow-exec", "--json").exits(0).summary(); again.Digest != first.Digest {
		t.Error("the run folder's scenario has another digest")
	}
}

func TestAProgramThatFailsMidRunShowsItsStderr(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	w.write("fragile.py", `
import json, sys
for line in sys.stdin:
    print(json.dumps([{"gradient": [r["w"][0] - 1 + 0 / (r["round"] - 7)]} for r in json.loads(line)]), flush=True)
`)
	const scenario = "{graph: {kind: ring, agents: 4}, task: {kind: exec, command: [python3], script: fragile.py, dim: 1}}"
	w.startRun("fails", scenario, "--allow-exec").exits(3).says("fragile.py", "exit status 1", "ZeroDivisionError")
}

func TestAProgramThatFailsInTheSearchForTheOptimumShowsItsStderr(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	w.write("tired.py", `
import json, sys
for count, line in enumerate(sys.stdin):
    assert count < 5, "tired"
    print(json.dumps([{"gradient": [r["w"][0] - 1]} for r in json.loads(line)]), flush=True)
`)
	const scenario = "{graph: {kind: ring, agents: 4}, task: {kind: exec, command: [python3, tired.py], dim: 1}}"
	w.startRun("fails", scenario, "--allow-exec").exits(2).says("AssertionError: tired")
}

func TestAProgramsCostNeedNotBeSmooth(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	w.write("absolute.py", `
import json, math, sys
for line in sys.stdin:
    print(json.dumps([{"gradient": [math.copysign(1, r["w"][0] - r["agent"] ** 2)]} for r in json.loads(line)]), flush=True)
`)
	// The sum of |w − k²| is least at the median, 1.
	const scenario = `
rounds: 500
graph: {kind: complete, agents: 3}
task: {kind: exec, command: [python3, absolute.py], dim: 1, target: [1]}
expect: {msd_target_db: {max: -40}}
`
	if s := w.run("skipped", scenario, "--allow-exec", "--set", "task.optimum=false"); s.MSD != nil {
		t.Errorf("an error of %v dB from an optimum that was not sought", *s.MSD)
	}
	w.start("check", "skipped.yaml", "--allow-exec", "--set", "graph.agents=5").exits(0).says("No unique minimiser")
	w.startRun("wrong", scenario, "--allow-exec", "--set", "task.dim=2").exits(2).says("task.target")
}

func TestACommandsFileIsFoundAsAnyOtherPathIs(t *testing.T) {
	t.Parallel()
	w := pythonWorkspace(t)
	const program = `
import json, sys
for line in sys.stdin:
    print(json.dumps([{"gradient": [r["w"][0] - %d]} for r in json.loads(line)]), flush=True)
`
	w.write("pull.py", fmt.Sprintf(program, 1))
	w.write("study/pull.py", fmt.Sprintf(program, 5))
	w.write("study/s.yaml", "{rounds: 60, graph: {kind: ring, agents: 3}, strategy: {step_size: 0.5}, "+
		"task: {kind: exec, command: [python3, pull.py], dim: 1}, expect: {msd_target_db: {max: -100}}}")
	w.start("run", "study/s.yaml", "--allow-exec", "--out=beside", "--set=task.target=[5]").exits(0)
	w.start("run", "study/s.yaml", "--allow-exec", "--out=flag", "--set=task.target=[1]", "--set=task.command=[python3, pull.py]").exits(0)
	w.start("replay", "beside", "--allow-exec").exits(0)
}
