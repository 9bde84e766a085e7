package link

import (
	"bytes"
	"testing"
)

func TestEachReceiverFindsItsOwnMessage(t *testing.T) {
	for _, receivers := range [][]int{nil, {4}, {0, 3, 4, 9, 17}} {
		payload, want := NewAddressed(nil), map[int][]byte{}
		for _, to := range receivers {
			want[to] = bytes.Repeat([]byte{byte(to + 1)}, 11)
			payload.Begin(to)
			payload.Frame = append(payload.Frame, want[to]...)
			payload.End()
		}
		for agent := range 20 {
			got, err := MessageTo(agent, payload.Frame)
			if err != nil || !bytes.Equal(got, want[agent]) {
				t.Errorf("of the messages to %v, agent %d got %v and %v", receivers, agent, got, err)
			}
		}
		for size := range len(payload.Frame) {
			if _, err := MessageTo(4, payload.Frame[:size]); err == nil {
				t.Errorf("the messages to %v were taken when cut to %d bytes", receivers, size)
			}
		}
	}
}
