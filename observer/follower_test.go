package observer_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

func tap(agent, round int) []byte {
	return kernel.Bytes(proto.Tap{Agent: agent, Round: round, Psi: []float64{float64(100*round + agent)}}.AppendTo(nil))
}

func TestAFollowerUsesExactlyTheWholeRoundsInOrder(t *testing.T) {
	taps := plan.Observer{Agents: []int{2, 5, 7}, Taps: plan.TapsPsi}
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var got, want []int
		f := observer.NewFollower(taps, func(round int, psi, _ [][]float64) {
			got = append(got, round)
			for i, agent := range taps.Agents {
				if psi[i][0] != float64(100*round+agent) {
					t.Fatalf("round %d holds %v", round, psi)
				}
			}
		})
		var messages [][]byte
		for _, from := range []int{10, 20, 45} {
			f.Expect(from, from+9)
			for round := from; round < from+10; round++ {
				whole := true
				for _, agent := range taps.Agents {
					copies := []int{0, 1, 1, 1, 1, 1, 2, 3}[rng.IntN(8)]
					messages = append(messages, slices.Repeat([][]byte{tap(agent, round)}, copies)...)
					whole = whole && copies > 0
				}
				if whole {
					want = append(want, round)
				}
			}
		}
		if f.Awaited() != 30 {
			t.Fatalf("%d rounds are awaited", f.Awaited())
		}
		rng.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		for _, message := range messages {
			if err := f.Add(message); err != nil {
				t.Fatal(err)
			}
		}
		f.GiveUp(54)
		if !slices.Equal(got, want) || f.Awaited() != 0 {
			t.Fatalf("seed %d: used %v, want %v; %d are awaited", seed, got, want, f.Awaited())
		}
	}
}

func TestAnUntappedAgentIsRefused(t *testing.T) {
	f := observer.NewFollower(plan.Observer{Agents: []int{2, 5}}, nil)
	f.Expect(1, 9)
	if f.Add(tap(3, 1)) == nil {
		t.Error("the state of an untapped agent was taken in")
	}
}
