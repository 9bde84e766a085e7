package psimesh_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Boyd et al.: on a complete graph the mean squared disagreement falls by 1 − 1/(N − 1) in an exchange.
func TestGossipFallsAtItsRate(t *testing.T) {
	const seeds, want = 40, 1 - 1.0/19
	var first, last, exchanges float64
	for seed := range seeds {
		r := runInMemory(t, "{graph: {kind: complete, agents: 20}, task: average, strategy: gossip, rounds: 100, trials: 20}", fmt.Sprint("seed=", seed))
		// The first round's exchanges are only half done, as are the last one's.
		first += r.Curve[0].MSD
		last += r.Curve[len(r.Curve)-1].MSD
		exchanges += float64(r.Summary.Messages.Delivered) / 2 / seeds
	}
	rate := math.Pow(last/first, 1/exchanges)
	t.Logf("%.1f exchanges, at a rate of %.5f", exchanges, rate)
	if math.Abs(rate-want) > 0.005 {
		t.Errorf("the rate is %.5f, want %.5f", rate, want)
	}
	if math.Abs(exchanges/40-1) > 0.08 {
		t.Errorf("20 clocks fired %.1f times in 2 s, want 40", exchanges)
	}
}

func TestGossipFindsTheMeanOverAnyLatency(t *testing.T) {
	for _, keys := range []string{
		"network={compute: 10ms}; pace=2ms",
		"network={compute: [10ms, 50ms], latency: {default: [1ms, 400ms]}, jitter: 50ms}",
		"network={compute: 10ms, uplink: 10kbit/s, downlink: 20kbit/s, bandwidth: 5kbit/s}; pace=10ms",
		"network={compute: 10ms, latency: 30ms}; faults=[{kind: delay, rounds: [0, 40]}, {kind: straggler, count: 2}]",
	} {
		r := runInMemory(t, "{graph: {kind: ring, agents: 6}, task: average, strategy: gossip, clock: simulated, rounds: 12000}", strings.Split(keys, "; ")...)
		if got := r.Curve[len(r.Curve)-1].MSD; got > 1e-10 {
			t.Errorf("%s: the estimates end %g from the mean of the starts", keys, got)
		}
	}
}

func TestOneSlowAgentHoldsUpOnlySynchronousRounds(t *testing.T) {
	const slow = "{graph: {kind: ring, agents: 16, reach: 2}, trials: 8, rounds: 4000, network: {latency: 1ms, compute: {default: 10ms, 3: 100ms}}}"
	synchronous := secondsTo(t, runInMemory(t, slow, "rounds=500"), -15)
	for _, strategy := range []string{"ad-psgd", "gossip-learning"} {
		seconds := secondsTo(t, runInMemory(t, slow, "strategy.kind="+strategy), -15)
		t.Logf("atc takes %.2f s, and %s %.2f s", synchronous, strategy, seconds)
		if synchronous < 5*seconds {
			t.Errorf("%s is not 5 times sooner", strategy)
		}
	}
}

func TestAsynchronousAgentsLearnUnderEachFault(t *testing.T) {
	for _, strategy := range []string{"gossip", "ad-psgd", "gossip-learning"} {
		for _, fault := range []string{
			"{kind: loss, probability: 0.3, burst: 5}", "{kind: noise, variance: 1e-6}", "{kind: privacy, variance: 1e-6}",
			"{kind: crash, agents: [2], from_round: 100, to_round: 900, state: lose}", "{kind: partition, agents: [0, 1], to_round: 500}",
		} {
			r := runInMemory(t, ring, "rounds=2500", "strategy={kind: "+strategy+", step_size: 0.02}", "network={compute: 10ms, latency: 20ms}", "faults=["+fault+"]")
			if *r.Summary.MSD > -17 {
				t.Errorf("%s under %s ends at %.1f dB", strategy, fault, *r.Summary.MSD)
			}
		}
	}
}

// pinger has agent 0 send when its clock fires, and agent 1 note what reaches it.
type pinger struct{ learn.Options }

func (*pinger) Clock() learn.Clock   { return learn.Steady }
func (*pinger) Widths(dim int) []int { return []int{dim} }

func (*pinger) Learner(agent learn.Agent) (learn.Learner, error) {
	return &pingLearner{Agent: agent}, nil
}

type pingLearner struct {
	learn.NoRounds
	learn.Agent
}

func (l *pingLearner) Fire(s *learn.Step, out learn.Outbox) error {
	if l.Index == 1 {
		return nil
	}
	l.W.V[0] = float64(s.Firings)
	return out.Send(learn.Message{Peer: 1, Tag: s.Seconds, Values: l.W})
}

func (l *pingLearner) Receive(s *learn.Step, m learn.Message, _ learn.Outbox) error {
	l.W.V[0]++
	l.W.V[1] = s.Seconds - m.Tag
	return nil
}

func runPing(t *testing.T, s *psimesh.Scenario) *psimesh.Result {
	t.Helper()
	options := psimesh.Options{Transport: "memory"}
	options.Extensions.Strategies = section.Table[learn.Strategy]{{Name: "ping", New: func() learn.Strategy { return &pinger{learn.DefaultOptions()} }}}
	r, err := psimesh.Run(t.Context(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAStragglerKeepsItsShareOfTheFirings(t *testing.T) {
	// The clock would fire in every second tick, 400 times in all.
	const text = "{graph: {kind: path, agents: 2}, strategy: ping, clock: simulated, pace: 5ms, rounds: 800, network: {compute: 10ms}, faults: [{kind: straggler, agents: [0], every: 4}]}"
	for seed := range 4 {
		if firings := runPing(t, parse(t, text, fmt.Sprint("seed=", seed))).Estimates[0][0][0]; firings != 100 {
			t.Errorf("seed %d: it fired %g times, want 100", seed, firings)
		}
	}
}

func TestASlowdownLastsAsLongAsItsFault(t *testing.T) {
	const text = "{graph: {kind: path, agents: 2}, strategy: ping, duration: 4s, network: {compute: 100ms}}"
	for fault, want := range map[string]float64{
		"time: 1h, from: 1s, for: 1s":       30,
		"factor: 5, from: 1s, for: 1s":      32,
		"factor: 0.01, from: 1s, for: 20ms": 59.8, // for one tick, which is shorter than a gradient
	} {
		firings := runPing(t, parse(t, text, "faults=[{kind: compute, agents: [0], "+fault+"}]")).Estimates[0][0][0]
		if math.Abs(firings-want) >= 1 {
			t.Errorf("under %s it fired %g times, want %g", fault, firings, want)
		}
	}
}

func TestMessagesTakeTheirTimeAndAFullLinkDropsThem(t *testing.T) {
	// In 2 s, agent 0 sends 200 messages of 320 bits. At most 17 wait for a link.
	for network, want := range map[string]struct{ received, age float64 }{
		"latency: 100ms":                      {190, 0.1},
		"latency: 100ms, bandwidth: 64kbit/s": {189.5, 0.105},
		"bandwidth: 16kbit/s":                 {99.5, 0.355},
		"uplink: 16kbit/s":                    {99.5, 0.355},
		"downlink: 16kbit/s":                  {99.5, 0.355},
	} {
		s := parse(t, "{graph: {kind: path, agents: 2}, strategy: ping, clock: simulated, pace: 1ms, rounds: 2000, network: {compute: 10ms, "+network+"}}")
		r := runPing(t, s)
		sent, received, age := r.Estimates[0][0][0], r.Estimates[1][0][0], r.Estimates[1][0][1]
		if sent != 200 || math.Abs(received-want.received) > 0.5 || math.Abs(age/want.age-1) > 0.02 {
			t.Errorf("%s: of %g messages %g came, the last after %g s; want %+v", network, sent, received, age, want)
		}
		if dropped := r.Summary.Messages.Late; (dropped > 70) != (want.received < 100) {
			t.Errorf("%s: %d messages found the link full", network, dropped)
		}
	}
}

func TestTheObserverVouchesForNothingAmongAsynchronousAgents(t *testing.T) {
	const tapped = "{graph: {kind: ring, agents: 10}, trials: 4, rounds: 3500, network: {compute: 10ms, latency: 20ms}, observer: {agents: 10, from_round: 500}}"
	for _, strategy := range []string{"gossip", "ad-psgd", "gossip-learning"} {
		s := runInMemory(t, tapped, "strategy={kind: "+strategy+", step_size: 0.02}").Summary
		if found := s.Tomography; found.Verdict != "inconclusive" || len(found.Changes) > 0 || found.WeightError.Known || s.Contraction != nil {
			t.Errorf("%s: the verdict is %s, with the changes %v, a weight error of %v and a contraction of %v", strategy, found.Verdict, found.Changes, found.WeightError, s.Contraction)
		}
	}
}

func TestAnOutageCountsMessagesAndNotTicks(t *testing.T) {
	// Agent 0 sends 100 messages to agent 1 in the 500 ticks of the cut, and cannot know that they are lost.
	const pair = "{graph: {kind: path, agents: 2}, strategy: gossip-learning, rounds: 1000, network: {compute: 10ms}}"
	s := runInMemory(t, pair, "faults=[{kind: cut, agents: [0], direction: out, from_round: 201, to_round: 700}]", "coping.repair=off").Summary
	if got := s.Faults.Faults[0].Dropped; got != 100 || s.Messages.Dropped != 100 {
		t.Errorf("the cut dropped %g messages, and all faults %d; want 100", got, s.Messages.Dropped)
	}
}
