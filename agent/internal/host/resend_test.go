package host

import (
	"bytes"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

func TestALostFrameIsAskedForOnceAndFromItsFirstMissingByte(t *testing.T) {
	l := &lockstep{Machine: &Machine{program: &node.Program{}, sources: newSources(1, 0, [][]int{{0}})}}
	l.program.Exchanges = 1
	s, payload := &l.awaited[0], []byte("a frame that travels in parts of ten bytes, and then of four")
	deliver := func(offset, room int, lost ...int) (whole []byte) {
		for message := range (proto.Header{Exchange: plan.Exchange{Round: 1}, Offset: offset}).Split(payload, proto.HeaderSize+room) {
			var h proto.Header
			if h.Read(message) && !slices.Contains(lost, h.Part) && whole == nil {
				_, whole = s.accept(1, &h, message[proto.HeaderSize:])
			}
		}
		return whole
	}
	if deliver(0, 10, 3, 5) != nil {
		t.Fatal("the frame is whole without two of its parts")
	}
	// The answers to three probes have queued up, and the host probes on as they come.
	for range 3 {
		s.probed = 1
		l.noticeLoss(s, 1, 0)
	}
	if len(l.wanted) != 1 || l.wanted[0].Offset != 30 {
		t.Fatalf("the host asks for %+v", l.wanted)
	}
	if whole := deliver(l.wanted[0].Offset, 4); !bytes.Equal(whole, payload) {
		t.Errorf("the frame is %q", whole)
	}
}
