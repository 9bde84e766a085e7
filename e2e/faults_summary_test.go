package e2e

import (
	"math"
	"strings"
	"testing"
)

func TestFedAvgIsNotSettledWithoutItsServer(t *testing.T) {
	t.Parallel()
	const star = "graph: {kind: star, agents: 6}\nstrategy: fedavg\nrounds: 3000\ntrials: 16\nfaults: "
	w := newWorkspace(t)
	for name, c := range map[string]struct{ fault, doubt string }{
		"server": {"{kind: crash, agents: [0], from_round: 50}", `its server, agent "0", is down`},
		"cut":    {"{kind: partition, agents: [2], from_round: 50}", `does not reach agent "2"`},
		"client": {"{kind: crash, agents: [2], from_round: 50}", ""},
	} {
		s := w.run(name, star+c.fault, inMemory)
		if *s.Settled != (c.doubt == "") || !strings.Contains(strings.Join(s.Notes, " "), c.doubt) {
			t.Errorf("under %s, settled is %v, with the notes %q", c.fault, *s.Settled, s.Notes)
		}
	}
}

func TestOnlyARunThatCombinesWithTheWeightsHasAContraction(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("s.yaml", "graph: {kind: complete, agents: 8}")
	for set, has := range map[string]bool{
		"strategy=atc": true, "strategy=clipped-gossip": true, "strategy=median": false, "strategy=trimmed-mean": false, "strategy=krum": false,
		"strategy=admm": false, "strategy=fedavg": false, "weights=adaptive": false, "graph.peers=2": false,
	} {
		if s := w.start("check", "s.yaml", "--json", "--set", set).exits(0).summary(); (s.Contraction != nil) != has {
			t.Errorf("with %s the contraction is %v", set, s.Contraction)
		}
	}
}

func TestAnAverageIsMeasuredFromTheStartsThatWereMixedIn(t *testing.T) {
	t.Parallel()
	const text = "graph: {kind: complete, agents: 4}\ntask: {kind: average, dim: 1}\nstrategy: {start: {file: starts.csv}}\nrounds: 200\nfaults: "
	w := newWorkspace(t)
	w.write("starts.csv", "agent,w0\n0,1\n1,2\n2,3\n3,10\n")
	for name, c := range map[string]struct {
		fault string
		limit float64
	}{
		"late":  {"{kind: crash, agents: [3], from_round: 100}", 4},
		"never": {"{kind: crash, agents: [3]}", 2},
		"joins": {"{kind: join, agents: [3], from_round: 50}", 4},
	} {
		s := w.run(name, text+c.fault, inMemory)
		if got := w.table(name, "estimates.csv")[0].number("w0"); math.Abs(got-c.limit) > 1e-12 || *s.MSD > -200 {
			t.Errorf("under %s agents end at %v, want %v, and the error is %.1f dB", c.fault, got, c.limit, *s.MSD)
		}
	}
}

func TestErrorsOverSomeAgentsSaySo(t *testing.T) {
	t.Parallel()
	const ring = "graph: {kind: ring, agents: 8}\nrounds: 100\n"
	const crash = "faults: [{kind: crash, agents: [1], from_round: 91}, {kind: byzantine, agents: [2], scale: -1}]"
	w := newWorkspace(t)
	if s := w.run("crash", ring+crash, inMemory); s.MeasuredAgents == nil || *s.MeasuredAgents != 6.5 {
		t.Errorf("got %v measured agents, want 6.5", s.MeasuredAgents)
	}
	w.start("resume", "crash").exits(0).says("over only the 6.5 of 8 agents")
	w.write("both.yaml", ring+"cases: {clean: , hit: {"+crash+"}}")
	w.start("run", "both.yaml", inMemory).exits(0).says("measured_agents", `in "hit" the errors are over only the agents that are up and honest`)
}
