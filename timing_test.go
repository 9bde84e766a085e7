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
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func runInMemory(t *testing.T, text string, assignments ...string) *psimesh.Result {
	t.Helper()
	r, err := psimesh.Run(t.Context(), parse(t, text, assignments...), psimesh.Options{Transport: "memory"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// roundMillis is the mean length of a round in the second half of a run.
func roundMillis(r *psimesh.Result) float64 {
	middle, last := r.Curve[len(r.Curve)/2-1], r.Curve[len(r.Curve)-1]
	return 1000 * (last.Seconds - middle.Seconds) / float64(last.Round-middle.Round)
}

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

// The figures are those of Marfoq et al. for their 11 data centres.
func TestRoundTimesOnGaia(t *testing.T) {
	path := testkit.Shared(t, "data/graphs/gaia.gml")
	gaia, err := (&graph.File{File: section.File(path), Weight: "distance"}).Read(scenario.Disk{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		links    []graph.Link
		directed bool
		millis   float64
	}{{spanningTree(gaia), false, 138.1}, {shortestTour(gaia), true, 118.1}} {
		text := "source,target\n"
		for _, link := range c.links {
			text += gaia.Names[link.From] + "," + gaia.Names[link.To] + "\n"
		}
		edges := filepath.Join(t.TempDir(), "overlay.csv")
		if err := os.WriteFile(edges, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		text = fmt.Sprintf(`{graph: {file: %q, directed: %t}, weights: uniform, rounds: 440, network: {
			latency: {file: %q, default: 4ms, per_km: 8.5us}, compute: 25.4ms, frame_bytes: 5620215,
			bandwidth: 1Gbit/s, uplink: 10Gbit/s, downlink: 10Gbit/s}}`, edges, c.directed, path)
		predicted := predictRound(t, text)
		t.Logf("it is bound by %+v", predicted.Bounds)
		for how, got := range map[string]float64{"measured": roundMillis(runInMemory(t, text)), "predicted": 1000 * predicted.Seconds} {
			t.Logf("a round takes %.2f ms, %s", got, how)
			if math.Abs(got/c.millis-1) > 0.01 {
				t.Errorf("a round takes %.1f ms, %s, want %g", got, how, c.millis)
			}
		}
	}
}

func spanningTree(g *graph.Graph) (links []graph.Link) {
	for inTree := map[int]bool{0: true}; len(inTree) < g.Agents(); {
		best, shortest := graph.Link{}, math.Inf(1)
		for from := range inTree {
			for to := range g.Agents() {
				if !inTree[to] && g.Weight(to, from) < shortest {
					best, shortest = graph.Link{From: from, To: to}, g.Weight(to, from)
				}
			}
		}
		links = append(links, best)
		inTree[best.To] = true
	}
	return links
}

func shortestTour(g *graph.Graph) (best []graph.Link) {
	shortest := math.Inf(1)
	var extend func(links []graph.Link, at, visited int, length float64)
	extend = func(links []graph.Link, at, visited int, length float64) {
		for to := range g.Agents() {
			closes, further := to == 0 && len(links) == g.Agents()-1, length+g.Weight(to, at)
			switch {
			case further >= shortest:
			case closes:
				best, shortest = append(append(best[:0], links...), graph.Link{From: at, To: 0}), further
			case visited&(1<<to) == 0:
				extend(append(links, graph.Link{From: at, To: to}), to, visited|1<<to, further)
			}
		}
	}
	extend(nil, 0, 1, 0)
	return best
}

// secondsTo returns when the error first falls to a level.
func secondsTo(t *testing.T, r *psimesh.Result, db float64) float64 {
	t.Helper()
	for _, p := range r.Curve {
		if curve.Decibels(p.MSD) <= db {
			return p.Seconds
		}
	}
	t.Fatalf("the error never fell to %g dB", db)
	return 0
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
