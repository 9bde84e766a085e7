package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

// rollCall makes agent k send the k-th unit vector, scaled by the round. Its
// estimate then shows whose ψ it has ever been handed, mixed or one by one.
type rollCall struct{ learn.Options }

func (*rollCall) Widths(dim int) []int { return []int{dim} }

func (*rollCall) Learner(a learn.Agent) (learn.Learner, error) { return rollCaller{a}, nil }

type rollCaller struct{ learn.Agent }

func (c rollCaller) Send(s *learn.Step, out []learn.Mat) error {
	clear(out[0].V)
	out[0].V[c.Index] = float64(s.Round)
	return nil
}

func (c rollCaller) Combine(s *learn.Step, in learn.Inbox) error {
	mixed := s.Scratch(c.W.Dim)
	in.Mix(0, mixed)
	c.W.AddScaled(c.W, 1, mixed)
	for i := range in.Len() {
		psi, _ := in.From(i, 0)
		if sent := slices.Max(psi.V); sent != float64(s.Round) {
			return fmt.Errorf("was handed the ψ of round %v", sent)
		}
		c.W.AddScaled(c.W, 1, psi)
	}
	return nil
}

func TestAgentsUseOnlyTheirNeighbours(t *testing.T) {
	for _, graph := range []string{"{kind: scale-free, agents: 12}", "{kind: ring, agents: 12, directed: true}"} {
		for _, hosts := range []int{1, 5} {
			weights := "metropolis"
			if strings.Contains(graph, "directed") {
				weights = "out-degree"
			}
			x := newAttempt(t, fmt.Sprintf("{rounds: 3, graph: %s, weights: %s, task: {dim: 12}, strategy: roll-call}", graph, weights))
			x.kinds.Strategies = append(slices.Clone(x.kinds.Strategies), section.Kind[learn.Strategy]{
				Name: "roll-call", New: func() learn.Strategy { return &rollCall{learn.DefaultOptions()} },
			})
			g := x.plan().Graph
			_, outcome := x.complete(Options{Hosts: hosts})
			for k, final := range outcome.Finals {
				for l, heard := range final.Estimate {
					if (heard != 0) != (k == l || g.Hears(k, l)) {
						t.Errorf("%s on %d hosts: agent %d holds %v of agent %d", graph, hosts, k, heard, l)
					}
				}
			}
		}
	}
}

// subscriptionSpy records the subjects that a role subscribes to.
type subscriptionSpy struct {
	transport.Bus
	record func(subjects []string)
}

func (w subscriptionSpy) Subscribe(queue chan *transport.Message, subjects ...string) (func(), error) {
	w.record(subjects)
	return w.Bus.Subscribe(queue, subjects...)
}

func TestObserverGetsOnlyItsTaps(t *testing.T) {
	const packetHeader, lastPart = 32, 1
	var mu sync.Mutex
	subscribed, tapped, orders := map[string]bool{}, map[int]bool{}, 0
	inspect := func(bus transport.Bus, subject string, data []byte) error {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case strings.Contains(subject, ".tap."):
			if err := proto.ReadTaps(kernel.Floats(slices.Clone(data[packetHeader:])), func(tap proto.Tap) { tapped[tap.Agent] = true }); err != nil {
				t.Error(err)
			}
		case strings.HasSuffix(subject, ".orders.observer") && data[0] == lastPart:
			order, err := proto.DecodeOrder(data[packetHeader:])
			orders++
			if err != nil || order.Start != nil && (order.Start.Agents != nil || order.Start.Program.Seed != 0) ||
				order.Advance != nil && order.Advance.Amendments != nil {
				t.Errorf("the observer is told too much: %+v, %v", order, err)
			}
		}
		return bus.Publish(subject, data)
	}
	const text = `
rounds: 60
graph: {kind: ring, agents: 10}
observer: {agents: [1, 2, 7], from_round: 1}
faults: [{kind: crash, agents: [4], from_round: 30}]`
	newAttempt(t, text).complete(Options{Hosts: 3, WrapBus: func(role string, bus transport.Bus) transport.Bus {
		if role != deploy.Observer {
			return interceptor{bus, inspect}
		}
		return subscriptionSpy{bus, func(subjects []string) {
			mu.Lock()
			defer mu.Unlock()
			for _, subject := range subjects {
				subscribed[strings.SplitN(subject, ".", 3)[2]] = true
			}
		}}
	}})
	if got := slices.Sorted(maps.Keys(tapped)); !slices.Equal(got, []int{1, 2, 7}) || orders == 0 {
		t.Errorf("taps of agents %v, after %d orders", got, orders)
	}
	want := []string{"orders.observer", "tap.host.0", "tap.host.2", "welcome.observer"}
	if got := slices.Sorted(maps.Keys(subscribed)); !slices.Equal(got, want) {
		t.Errorf("the observer subscribes to %q, want %q", got, want)
	}
}

func TestHostsSubscribeOnceToWhatTheyNeed(t *testing.T) {
	for graph, want := range map[string][]string{
		"{kind: path, agents: 6}": {"0 1 2 3", "2 3 4 5"},
		"{kind: star, agents: 4}": {"*", "0"}, // the hub's host needs every frame
	} {
		var mu sync.Mutex
		var lists []string
		newAttempt(t, "{rounds: 3, graph: "+graph+"}").complete(Options{Hosts: 2, WrapBus: func(_ string, bus transport.Bus) transport.Bus {
			return subscriptionSpy{bus, func(subjects []string) {
				var agents []string
				for _, subject := range subjects {
					if _, agent, ok := strings.Cut(subject, ".psi."); ok {
						agents = append(agents, agent)
					}
				}
				mu.Lock()
				defer mu.Unlock()
				if agents != nil {
					lists = append(lists, strings.Join(agents, " "))
				}
			}}
		}})
		slices.Sort(lists)
		if !slices.Equal(lists, want) {
			t.Errorf("%s: subscriptions %q, want %q", graph, lists, want)
		}
	}
}
