package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/proto/plan"
)

// drawTimed draws a scenario with a network. Its agents wait for their frames, have a deadline, or are asynchronous.
func drawTimed(r *rand.Rand, realtime bool) experiment {
	rounds, pace := 40+r.IntN(80), pick(r, 20*time.Millisecond, 50*time.Millisecond)
	asynchronous := r.IntN(2) == 0
	lines := []string{"clock: simulated"}
	switch {
	case realtime:
		lines = []string{"clock: realtime", "pace: " + pace.String()}
	case !asynchronous:
		lines = append(lines, pick(r, "", "", "pace: 40ms", "deadline: 30ms", "pace: 50ms\ndeadline: 20ms"))
	}
	compute := pick(r, "5ms", "[1ms, 20ms]", "{default: 5ms, 2: 70ms}")
	if asynchronous {
		compute = pick(r, "60ms", "[50ms, 200ms]", "{default: 50ms, 2: 500ms}")
		lines = append(lines, pick(r,
			"graph: {kind: ring, agents: 6}\nstrategy: "+pick(r, "gossip", "ad-psgd", "{kind: ad-psgd, momentum: 0.5, schedule: inverse}"),
			"graph: {kind: complete, agents: 5}\nstrategy: "+pick(r, "gossip", "ad-psgd", "gossip-learning"),
			"graph: {kind: ring, agents: 7, reach: 2, directed: true}\nstrategy: gossip-learning",
		))
	} else {
		lines = append(lines, pick(r,
			"graph: {kind: ring, agents: 6}\nstrategy: "+pick(r, "atc", "cta", "gradient-tracking", "chatty", "{exchanges: 2}"),
			"graph: {kind: ring, agents: 7, directed: true}\nstrategy: push-sum",
			"graph: {kind: complete, agents: 6}\nstrategy: "+pick(r, "admm", "krum", "{kind: fedavg, clients: 0.5}"),
			"graph: {kind: complete, agents: 6, peers: 2}",
			"graph: {kind: ring, agents: 6}"+pick(r, "", map[bool]string{false: "\ncompression: quantise"}[realtime]),
		))
	}
	lines = append(lines, fmt.Sprintf("network: {compute: %s, latency: %s%s%s}", compute, pick(r, "10ms", "{default: [1ms, 120ms]}"),
		pick(r, "", ", jitter: 15ms"), pick(r, "", ", bandwidth: 4kbit/s", ", uplink: [1kbit/s, 40kbit/s], downlink: 20kbit/s")))
	if r.IntN(3) == 0 {
		lines = append(lines, "observer: {agents: 3, from_round: 5}")
	}
	var faults []string
	for range r.IntN(3) {
		// An attack that is fitted to its victim needs rounds.
		if fault := drawFault(r, rounds); !asynchronous || !strings.Contains(fault, "dissensus") {
			faults = append(faults, fault)
		}
	}
	if r.IntN(3) == 0 {
		faults = append(faults, fmt.Sprintf("{%s, from_round: 10, to_round: %d}", pick(r, "kind: latency, factor: 3, jitter: 5ms", "kind: bandwidth, rate: 2kbit/s",
			"kind: compute, agents: [1], factor: 4", "kind: access, agents: [0, 3], uplink: 2kbit/s"), 10+r.IntN(rounds)))
	}
	lines = append(lines, fmt.Sprintf("seed: %d\nrounds: %d\ntrials: %d\ntask: {dim: 2}\nfaults: [%s]", r.IntN(1000), rounds, pick(r, 1, 3, 19), strings.Join(faults, ", ")))
	if !realtime {
		pace = time.Millisecond // simulated time is not waited for
	}
	return experiment{text: strings.Join(lines, "\n"), realtime: realtime, length: time.Duration(rounds) * pace, joinWithin: time.Millisecond}
}

// The curves that are compared hold each point's time.
func TestNoTroubleChangesTheSimulatedClock(t *testing.T) {
	eachSeed(t, func(seed uint64) (*world, error) {
		w, err := matchUndisturbedRun(drawTimed(rand.New(rand.NewPCG(seed, 0)), false), seed, nil)
		if err == nil && w.outcome.Curve.Seconds() <= 0 {
			err = errors.New("the curve has no time axis")
		}
		return w, err
	})
}

func TestEveryNetworkOnTheWallClockReplays(t *testing.T) {
	eachSeed(t, func(seed uint64) (*world, error) {
		return matchReplay(drawTimed(rand.New(rand.NewPCG(seed, 0)), true), seed)
	})
}

func TestWithoutTroubleTheWallClockEqualsTheSimulatedOne(t *testing.T) {
	eachSeed(t, func(seed uint64) (*world, error) {
		x := drawTimed(rand.New(rand.NewPCG(seed, 0)), true)
		w := withoutFailures(x, seed)
		w.startCoordinator(1 + w.random.IntN(maxHosts))
		got, err := w.run()
		if err != nil || got.Status == result.Diverged {
			return w, err
		}
		clock := "clock: simulated"
		if timing := w.disk.plan.Program.Timing; timing.Mode == plan.Deadline {
			clock += fmt.Sprintf("\ndeadline: %gs", timing.Deadline)
		}
		x.text = strings.Replace(x.text, "clock: realtime", clock, 1)
		simulated := withoutFailures(x, seed)
		simulated.startCoordinator(1)
		want, err := simulated.run()
		switch {
		case err != nil:
		case result.Digest(got.Finals) != result.Digest(want.Finals):
			err = errors.New("the digest differs")
		case got.Timing.MissedFrames > 0:
			err = errors.New("the hosts are blamed for the network's late frames")
		}
		return w, err
	})
}
