package psimesh_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Links that have only a latency take a shorter path through the code, which a boundless bandwidth turns off.
func TestNoAgentWaitsForAFrameThatWasNotSent(t *testing.T) {
	const text = "{graph: {kind: ring, agents: 6}, rounds: 60, network: {compute: 10ms, latency: {default: [1ms, 80ms]}}}"
	for _, keys := range []string{"faults=[{kind: straggler, agents: [near]}]", "graph.peers=1; faults=[{kind: delay, rounds: 3}]"} {
		assignments := append(strings.Split(keys, "; "), "groups={near: [0, 1, 3]}")
		got := runInMemory(t, text, assignments...).Summary.SimulatedSeconds
		want := runInMemory(t, text, append(assignments, "network.bandwidth=1000000Gbit/s")...).Summary.SimulatedSeconds
		if math.Abs(got-want) > 1e-6 {
			t.Errorf("%s takes %g s, want %g s", keys, got, want)
		}
	}
}

func TestASeriesThatRepeatsLastsForAnyDuration(t *testing.T) {
	file := filepath.Join(t.TempDir(), "series.csv")
	if err := os.WriteFile(file, []byte("0,1\n1,2\n3,4\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("{graph: {kind: path, agents: 2}, task: {kind: series, data: {file: %q}, repeat: true}, duration: 95ms, network: {latency: 10ms}}", file)
	if rounds := runInMemory(t, text).Summary.Rounds; rounds != 10 {
		t.Errorf("the run has %d rounds, want 10", rounds)
	}
}

func TestACompressedFrameTakesOneTimeWithAnyTrialsAndGroups(t *testing.T) {
	// A frame has a range of 16 bits, and a byte for its 5 cells. The uplink carries two.
	const text = "{graph: {kind: ring, agents: 4}, rounds: 10, compression: {kind: quantise, bits: 1}}"
	for network, want := range map[string]float64{"network.bandwidth=1kbit/s": 0.24, "network.uplink=1kbit/s": 0.48} {
		for _, keys := range []string{"trials=1", "trials=3", "trials=19; trial_groups=2"} {
			got := runInMemory(t, text, append(strings.Split(keys, "; "), network)...).Summary.SimulatedSeconds
			if math.Abs(got-want) > 1e-9 {
				t.Errorf("with %s and %s the run takes %g s, want %g s", network, keys, got, want)
			}
		}
	}
}
