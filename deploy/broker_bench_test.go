package deploy

import (
	"fmt"
	"testing"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// BenchmarkTransportAlone is a round with no agents in it: each frame goes
// through the broker and back. No run on one core can be faster.
func BenchmarkTransportAlone(b *testing.B) {
	for _, work := range []struct{ agents, floats int }{{50, 5}, {50, 1000}, {100, 200}} {
		b.Run(fmt.Sprintf("%d frames of %d floats", work.agents, work.floats), func(b *testing.B) {
			broker, err := StartBroker(BrokerConfig{Secrets: NewSecrets(), Log: zap.NewNop()})
			if err != nil {
				b.Fatal(err)
			}
			defer broker.Close()
			bus, err := broker.Dial(Agent, zap.NewNop())
			if err != nil {
				b.Fatal(err)
			}
			defer bus.Close()
			run, _ := proto.NewSubjects("bench")
			subjects, frames := make([]string, work.agents), make(chan *transport.Message, work.agents)
			for k := range subjects {
				subjects[k] = run.Psi(k)
			}
			if _, err := bus.Subscribe(frames, subjects...); err != nil {
				b.Fatal(err)
			}
			frame, ballast := make([]byte, proto.HeaderSize+8*work.floats), make([]byte, 64<<20)
			for b.Loop() {
				for _, subject := range subjects {
					_ = bus.Publish(subject, frame)
				}
				for range subjects {
					<-frames
				}
			}
			ballast[0]++ // it spaces collections out, as a host's does
		})
	}
}
