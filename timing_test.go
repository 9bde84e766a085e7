package psimesh_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh"
)

func TestRoundsTakeTheTimeWorkedOutByHand(t *testing.T) {
	// A frame has 5 floats, which are 320 bits.
	const base = "{graph: {kind: ring, agents: 6}, groups: {a: [0..2], b: [3..5]}, rounds: 120, trials: 3}"
	for _, c := range []struct {
		millis float64
		keys   string
	}{
		{30, "network={latency: 20ms, compute: 10ms}"},
		{50, "network={latency: 20ms, compute: 10ms}; strategy.local_steps=3"},
		{70, "network={latency: 20ms, compute: 10ms}; strategy.exchanges=3"},
		{30, "network={latency: 20ms, compute: 10ms}; strategy.kind=cta"},
		{45, "network={latency: 20ms, compute: 10ms}; pace=45ms"},
		{100, "network={latency: 20ms, compute: {default: 10ms, 3: 100ms}}"},                   // its own loop
		{120, "network={latency: 100ms, compute: {default: 10ms, 3: 30ms}}"},                   // the mean of there and back
		{50, "network={latency: {within: 1ms, between: {a: {b: 80ms}, b: {a: 20ms}}}}"},        // likewise
		{70, "network={latency: {default: 1ms, between: {0: {3: 70ms}}}}; weights=projection"}, // a link that the ring lacks
		{32, "network={bandwidth: 10kbit/s}"},
		{64, "network={bandwidth: 10kbit/s}; strategy.kind=gradient-tracking"},
		{64, "network={bandwidth: 10kbit/s, uplink: 10kbit/s}"}, // two frames share it
		{128, "network={bandwidth: 10kbit/s, downlink: 5kbit/s}"},
		{32, "network={uplink: 10kbit/s}; graph={kind: exponential, agents: 8, one_peer: true}"},
		{1000, "network={bandwidth: 1MB/s, frame_bytes: 1e6}"},
		{2000, "network={bandwidth: 1MB/s, frame_bytes: 1e6}; strategy.kind=gradient-tracking"},
		{1000, "network={bandwidth: 1MB/s, frame_bytes: 1e6}; strategy.kind=push-sum"}, // its mass is nothing beside such a model
		{10 + 2*20 + 32 + 5*32, "network={latency: 20ms, compute: 10ms, uplink: 10kbit/s}; graph={kind: star, agents: 6}; strategy.kind=fedavg"},
		{30, "network={latency: 20ms, compute: {default: 10ms, 3: 100ms}}; faults=[{kind: crash, agents: [3], from_round: 10}]"},
		{1, "network={latency: {within: 1ms, default: 1s}}; faults=[{kind: partition, agents: [a], from_round: 10}]"},
	} {
		r := runInMemory(t, base, strings.Split(c.keys, "; ")...)
		if got := roundMillis(r); math.Abs(got-c.millis) > 1e-4 {
			t.Errorf("%s: a round takes %g ms, want %g", c.keys, got, c.millis)
		}
		if got := 1000 * predictRound(t, base, strings.Split(c.keys, "; ")...).Seconds; r.Summary.Faults == nil && math.Abs(got-c.millis) > 1e-4 {
			t.Errorf("%s: a round is predicted to take %g ms, want %g", c.keys, got, c.millis)
		}
		if last := r.Curve[len(r.Curve)-1].Seconds; r.Summary.SimulatedSeconds != last {
			t.Errorf("%s: the summary has %g s, and the curve %g", c.keys, r.Summary.SimulatedSeconds, last)
		}
	}
}

func TestALongRunKeepsItsTimeToTheNanosecond(t *testing.T) {
	r := runInMemory(t, "{graph: {kind: path, agents: 2}, duration: 1500s, network: {latency: 15ms, compute: 5ms}}")
	if s := r.Summary; s.Rounds != 75_000 || s.SimulatedSeconds != 1500 {
		t.Errorf("%d rounds of 20 ms took %v s", s.Rounds, s.SimulatedSeconds)
	}
}

func TestJitterSlowsRoundsAsInThePlainRecursion(t *testing.T) {
	const rounds = 4000
	random := rand.New(rand.NewPCG(1, 2))
	for _, agents := range []int{2, 10} {
		times := make([]float64, agents)
		for range rounds {
			before := slices.Clone(times)
			for k := range times {
				for l, ready := range before {
					if l != k {
						times[k] = max(times[k], ready+10+20*random.Float64())
					}
				}
			}
		}
		r := runInMemory(t, fmt.Sprintf("{graph: {kind: complete, agents: %d}, rounds: %d, network: {latency: 20ms, jitter: 10ms}}", agents, rounds))
		if got, want := roundMillis(r), times[0]/rounds; math.Abs(got/want-1) > 0.02 {
			t.Errorf("%d agents take %g ms a round, want %g", agents, got, want)
		}
	}
}

func TestWithoutADeadlineTheEstimatesAreThoseOfLockstep(t *testing.T) {
	const network = "network={latency: {default: [1ms, 40ms]}, jitter: 5ms, uplink: 1Mbit/s, compute: [1ms, 20ms]}"
	for _, keys := range []string{
		"seed=1", "strategy.kind=admm", "compression=quantise", "compression={kind: top-k, share: 0.4}", "graph.peers=1",
		"faults=[{kind: loss, probability: 0.3}, {kind: straggler, count: 2}, {kind: crash, count: 1, from_round: 50, to_round: 90}]",
	} {
		if simulated, lockstep := runInMemory(t, ring, keys, network), runInMemory(t, ring, keys); simulated.Summary.Digest != lockstep.Summary.Digest {
			t.Errorf("%s: the simulated clock changed the digest", keys)
		}
	}
}

func TestFramesThatMissTheDeadlineAreLateAsUnderADelay(t *testing.T) {
	for latency, rounds := range map[string]int{"20ms": 0, "21ms": 1, "70ms": 1, "71ms": 2} {
		r := runInMemory(t, ring, "clock=simulated", "pace=50ms", "deadline=30ms", "network={compute: 10ms, latency: "+latency+"}")
		delayed := runInMemory(t, ring, fmt.Sprintf("faults=[{kind: delay, rounds: %d}]", rounds))
		if r.Summary.Digest != delayed.Summary.Digest {
			t.Errorf("a latency of %s is not a delay of %d rounds", latency, rounds)
		}
		if late, want := r.Summary.Messages.Late, int64(min(rounds, 1)*200*12); late != want || r.Summary.SimulatedSeconds != 10 {
			t.Errorf("%s: %d frames were late in %g s, want %d in 10", latency, late, r.Summary.SimulatedSeconds, want)
		}
	}
}

func TestSignedWeightsAreDampedForASlowNetworkAsForADelay(t *testing.T) {
	const base = "{graph: {kind: ring, agents: 10, reach: 3}, subspace: {kind: laplacian, rank: 3}, weights: optimal, rounds: 100, deadline: 20ms, network: {compute: 5ms}}"
	for slow, delay := range map[string]string{
		"network.latency=30ms":                              "rounds: 1",
		"network.latency=90ms":                              "rounds: 4",
		"network.bandwidth=18kbit/s":                        "rounds: 1",
		"faults=[{kind: latency, time: 50ms, from: 400ms}]": "rounds: 2, from_round: 21",
	} {
		delayed := "faults=[{kind: delay, " + delay + "}]"
		got, want := runInMemory(t, base, slow).Summary.Digest, runInMemory(t, base, delayed).Summary.Digest
		if got != want || want == runInMemory(t, base, delayed, "coping.damping=off").Summary.Digest {
			t.Errorf("%s is not damped like a delay with %s", slow, delay)
		}
	}
}

func TestLateFramesAreSaidToBreakASum(t *testing.T) {
	const base = "{graph: {kind: ring, agents: 6}, rounds: 20, deadline: 20ms, strategy: gradient-tracking}"
	for latency, broken := range map[string]bool{"10ms": false, "30ms": true} {
		notes := runInMemory(t, base, "network.latency="+latency).Summary.Notes
		if strings.Contains(strings.Join(notes, " "), "trackers no longer sum") != broken {
			t.Errorf("%s gives the notes %q", latency, notes)
		}
	}
}

func TestUnderADeadlineNoLinkOrAgentDoesMoreThanItCan(t *testing.T) {
	for network, delivered := range map[string]int64{
		"{bandwidth: 10kbit/s}":              12 * 200 / 4, // a frame takes 32 ms
		"{compute: {default: 1ms, 0: 50ms}}": 10*200 + 2*200/5,
	} {
		if r := runInMemory(t, ring, "deadline=10ms", "network="+network); r.Summary.Messages.Delivered != delivered {
			t.Errorf("%s: %d frames were delivered, want %d", network, r.Summary.Messages.Delivered, delivered)
		}
	}
}

func TestFourBitsWinTimeOnSlowLinks(t *testing.T) {
	const slow = "{graph: {kind: ring, agents: 8}, task: {kind: lms, dim: 50}, rounds: 600, trials: 4, network: {bandwidth: 10kbit/s, latency: 5ms, compute: 5ms}}"
	full := secondsTo(t, runInMemory(t, slow), -10)
	short := secondsTo(t, runInMemory(t, slow, "compression={kind: quantise, bits: 4}"), -10)
	t.Logf("full precision takes %.1f s, and 4 bits %.1f s", full, short)
	if full < 4*short {
		t.Error("4 bits are not 4 times sooner")
	}
}

func TestGroupsOfTrialsShareOneClock(t *testing.T) {
	const base = "{graph: {kind: complete, agents: 6}, trials: 32, rounds: 60, network: {latency: {default: [5ms, 40ms]}, jitter: 5ms, uplink: 100kbit/s}}"
	for _, keys := range []string{"seed=1", "deadline=40ms", "graph.peers=2", "strategy={kind: fedavg, clients: 0.5}", "deadline=40ms; faults=[{kind: loss, probability: 0.3}]"} {
		whole := runInMemory(t, base, strings.Split(keys+"; trial_groups=1", "; ")...)
		grouped := runInMemory(t, base, strings.Split(keys+"; trial_groups=2", "; ")...)
		sameTime := func(a, b psimesh.Point) bool { return a.Seconds == b.Seconds }
		if got, want := grouped.Summary.Messages, whole.Summary.Messages; !slices.EqualFunc(grouped.Curve, whole.Curve, sameTime) || got.Late != want.Late {
			t.Errorf("%s: in groups the run takes %g s with %d late frames, and whole %g s with %d", keys, grouped.Summary.SimulatedSeconds, got.Late, whole.Summary.SimulatedSeconds, want.Late)
		}
	}
}

// The gradient of cta is taken after it combines, and so delays the frame of the agent's next round.
func TestASlowAgentsFramesAreAsLateUnderAnyOrderOfSteps(t *testing.T) {
	for _, strategy := range []string{"atc", "cta"} {
		r := runInMemory(t, ring, "strategy.kind="+strategy, "deadline=10ms", "network={latency: 4ms, compute: {default: 1ms, 0: 48ms}}")
		if late := r.Summary.Messages.Late; late < 2*(200/5-1) || late > 2*200/5 {
			t.Errorf("%s: %d frames were late, want those of agent 0", strategy, late)
		}
	}
}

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

func TestThePredictionNamesWhatBoundsARound(t *testing.T) {
	const base = "{graph: {kind: ring, agents: 6}, network: {latency: 5ms, compute: 10ms}}"
	for keys, want := range map[string]string{
		"network.compute={default: 10ms, 3: 100ms}":               "compute [3] 0.1",
		"network.latency={default: 5ms, between: {1: {2: 80ms}}}": "link [1 2] 0.08",
		"network.uplink={default: 1Gbit/s, 4: 1kbit/s}":           "uplink [4] 0.32", // two frames, in every other round
		"network.downlink={default: 1Gbit/s, 5: 1kbit/s}":         "downlink [5] 0.32",
		"pace=1s; clock=simulated":                                "pace [] 1",
	} {
		bound := predictRound(t, base, strings.Split(keys, "; ")...).Bounds[0]
		if got := fmt.Sprintf("%s %v %.4g", bound.Kind, bound.Agents, bound.Seconds); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}
