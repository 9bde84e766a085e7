package link

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func addPayload(payload []byte, values []float64) error {
	if len(payload) == 0 {
		return errors.New("empty")
	}
	values[0] = 3*values[0] + float64(payload[0])
	return nil
}

func TestLinksInStepShareOneCopyAndOneDecoding(t *testing.T) {
	var h History
	links, decodings := []*Shared{h.Keep([]float64{1}, 0), h.Keep([]float64{1}, 0), h.Keep([]float64{1}, 0)}, 0
	count := func(payload []byte, values []float64) error {
		decodings++
		return addPayload(payload, values)
	}
	const rounds = 20
	for round := range byte(rounds) {
		for i := range links {
			links[i], _ = links[i].Advance([]byte{round}, count)
		}
	}
	if decodings != rounds || links[0] != links[1] || links[0] != links[2] {
		t.Errorf("%d decodings in %d rounds, and the links hold %p, %p and %p", decodings, rounds, links[0], links[1], links[2])
	}
	if same, err := links[0].Advance(nil, count); err == nil || same != links[1] {
		t.Errorf("a bad payload gave %p and %v", same, err)
	}
}

// The links run at their own pace, now and then hear something else than the others, and keep values for a while.
func TestSharingNeverChangesWhatALinkHolds(t *testing.T) {
	var h History
	var links sync.WaitGroup
	for seed := range uint64(6) {
		links.Go(func() {
			r, want := rand.New(rand.NewPCG(seed, 0)), []float64{0}
			replica := h.Keep(want, 0)
			frame := []float64{0} // used again in each round
			var kept []*Shared
			for round := range 600 {
				payload := []byte{byte(round + r.IntN(200)/199)}
				_ = addPayload(payload, want)
				replica, _ = replica.Advance(payload, addPayload)
				frame[0] = float64(round)
				kept = append(kept, h.Keep(frame, int32(round)))
				if !slices.Equal(replica.Values, want) || kept[0].Values[0] != float64(round+1-len(kept)) {
					t.Errorf("round %d: the replica is %v, want %v; the oldest of %d frames is %v", round, replica.Values, want, len(kept), kept[0].Values)
					return
				}
				for len(kept) > 0 && r.IntN(2) == 0 {
					kept[0].Release()
					kept = kept[1:]
				}
			}
		})
	}
	links.Wait()
}

func TestARoundThatIsSentAgainIsKeptAgain(t *testing.T) {
	h, frame := History{Restarts: true}, []float64{1}
	first := h.Keep(frame, 7)
	frame[0] = 2
	if second := h.Keep(frame, 7); first.Values[0] != 1 || second.Values[0] != 2 {
		t.Errorf("it keeps %v and %v, want 1 and 2", first.Values, second.Values)
	}
}
