package launch

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/testkit/flaky"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

const observed = `
rounds: 150
trials: 3
graph: {kind: small-world, agents: 14}
observer: {agents: 6, from_round: 20}
`

func TestLostDoubledAndReorderedMessagesChangeNothing(t *testing.T) { runOnFlakyBuses(t, observed) }

func TestGroupsOfTrialsBearThemToo(t *testing.T) {
	runOnFlakyBuses(t, "{rounds: 60, trials: 27, trial_groups: 3, graph: {kind: small-world, agents: 14}, observer: {agents: 6, from_round: 20}}")
}

func runOnFlakyBuses(t *testing.T, text string) {
	clean := newAttempt(t, text)
	want, _ := clean.complete(Options{Transport: Memory})
	for seed, options := range []Options{{Transport: Memory, Hosts: 1}, {Transport: Memory, Hosts: 14}, {Transport: NATS, Hosts: 3}} {
		t.Run(fmt.Sprintf("%s, %d hosts, seed %d", options.Transport, options.Hosts, seed), func(t *testing.T) {
			t.Parallel()
			buses := uint64(0)
			options.CheckpointPeriod = time.Millisecond
			options.WrapBus = func(_ string, bus transport.Bus) transport.Bus {
				buses++
				return flaky.Wrap(bus, uint64(seed)<<32|buses, 0.04)
			}
			x := newAttempt(t, text)
			got, _ := x.complete(options)
			if got.Digest != want.Digest || got.Messages.Resent == 0 {
				t.Errorf("digest %s after %d resends, want %s after some", got.Digest, got.Messages.Resent, want.Digest)
			}
			x.sameAs(clean)
		})
	}
}

func TestLostLastFramesAreSentAgain(t *testing.T) {
	want, _ := newAttempt(t, observed).complete(Options{Transport: Memory})
	var lost sync.Map
	got, _ := newAttempt(t, observed).complete(Options{Hosts: 3, WrapBus: intercept(func(bus transport.Bus, subject string, data []byte) error {
		// Only one host loses any, so that the others stop while it is still wanted.
		if h, ok := frameHeader(subject, data); ok && h.Round == 150 && h.Agent < 4 {
			if _, before := lost.LoadOrStore(h.Agent, true); !before {
				return nil
			}
		}
		return bus.Publish(subject, data)
	})})
	if _, lostOne := lost.Load(0); !lostOne || got.Digest != want.Digest {
		t.Errorf("lost a frame: %v; digest %s, want %s", lostOne, got.Digest, want.Digest)
	}
}

func TestLargeFramesSurviveLostParts(t *testing.T) {
	const text = `{rounds: 6, trials: 3000, trial_groups: 1, graph: {kind: path, agents: 3}, task: {dim: 50}}`
	want, _ := newAttempt(t, text).complete(Options{Transport: Memory})
	got, _ := newAttempt(t, text).complete(Options{Hosts: 2, WrapBus: func(_ string, bus transport.Bus) transport.Bus { return flaky.Wrap(bus, 1, 0.08) }})
	if frame := got.Messages.Bytes / got.Messages.Published; frame <= 1<<20 || got.Digest != want.Digest {
		t.Errorf("frames of %d bytes gave digest %s, want %s", frame, got.Digest, want.Digest)
	}
}

// The estimates forget an early frame, and the digest must not.
func TestOneAlteredEarlyFrameChangesTheDigest(t *testing.T) {
	const text = `{rounds: 1500, graph: {kind: ring, agents: 5}, strategy: {step_size: 0.05}}`
	want, clean := newAttempt(t, text).complete(Options{Transport: Memory})
	got, altered := newAttempt(t, text).complete(Options{Transport: Memory, WrapBus: intercept(func(bus transport.Bus, subject string, data []byte) error {
		if h, ok := frameHeader(subject, data); ok && h.Round == 3 && h.Agent == 2 {
			data = slices.Clone(data)
			kernel.Floats(data[proto.HeaderSize:])[0] += 1e-9
		}
		return bus.Publish(subject, data)
	})})
	if got.Digest == want.Digest {
		t.Error("the digest did not change")
	}
	for k := range clean.Finals {
		if !slices.EqualFunc(clean.Finals[k].Estimate, altered.Finals[k].Estimate, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 }) {
			t.Errorf("agent %d has not forgotten the frame, so this test shows nothing", k)
		}
	}
}

func TestCheckpointRestoresMidRun(t *testing.T) {
	for name, sections := range map[string]string{
		"diffusion": "\ntrials: 2",
		"groups of trials under delay": `
trials: 27
trial_groups: 3
faults: [{kind: delay, rounds: [0, 2], to_round: 600}]`,
		"gradient tracking under loss and delay": `
trials: 2
strategy: {kind: gradient-tracking, step_size: 0.002}
faults: [{kind: loss, probability: 0.1, to_round: 600}, {kind: delay, rounds: 2, to_round: 600}]`,
		"a crash before the checkpoint": `
trials: 2
faults: [{kind: crash, agents: [3], from_round: 2, to_round: 4200}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := "rounds: 4501\ngraph: {kind: ring, agents: 8}\nobserver: {agents: 4, from_round: 3}" + sections
			whole := newAttempt(t, text)
			want, _ := whole.complete(Options{Transport: Memory})

			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			x := newAttempt(t, text)
			partial, _ := x.run(ctx, Options{Hosts: 2, WrapBus: intercept(func(bus transport.Bus, subject string, data []byte) error {
				if _, ok := frameHeader(subject, data); ok {
					interrupt()
				}
				return bus.Publish(subject, data)
			})})
			if partial.Status != result.Interrupted || partial.Rounds < 4 || partial.Rounds >= want.Rounds {
				t.Fatalf("the first part is %s at round %d", partial.Status, partial.Rounds)
			}

			var repeated atomic.Bool
			got, _ := x.complete(Options{Transport: Memory, Hosts: 3, WrapBus: intercept(func(bus transport.Bus, subject string, data []byte) error {
				if h, ok := frameHeader(subject, data); ok && h.Round <= partial.Rounds {
					repeated.Store(true)
				}
				return bus.Publish(subject, data)
			})})
			if got.Digest != want.Digest || repeated.Load() || got.Messages.Delivered != want.Messages.Delivered {
				t.Errorf("digest %s, want %s; rounds were repeated: %v; %+v, want %+v", got.Digest, want.Digest, repeated.Load(), got.Messages, want.Messages)
			}
			x.sameAs(whole)
		})
	}
}
