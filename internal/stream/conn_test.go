package stream

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/testkit/flaky"
	"github.com/psimesh/psimesh/internal/transport"
)

func open(t *testing.T, bus transport.Bus, sendOn, receiveOn string, session uint64) *Conn {
	t.Helper()
	c, err := Open(t.Context(), bus, sendOn, receiveOn, session)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestMessagesArriveOnceAndInOrder(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.NewChaCha8([32]byte{byte(seed)})
				messages := make([][]byte, 100)
				for i := range messages {
					messages[i] = make([]byte, []int{0, 1, 1000, maxPacketBytes, 3*maxPacketBytes + 5}[random.Uint64()%5])
					_, _ = random.Read(messages[i])
				}
				broker := &deploy.MemoryBroker{}
				near := open(t, flaky.Wrap(broker.Connect(), seed, 0.1), "there", "here", 1)
				for _, message := range messages {
					near.Post(message) // before the other end opens
				}
				open(t, broker.Connect(), "there", "here", 2).Post([]byte("of another session"))
				far := open(t, flaky.Wrap(broker.Connect(), seed+100, 0.1), "here", "there", 1)
				go far.Each(far.Post)
				for i, want := range messages {
					if got := <-near.Messages(); !bytes.Equal(got, want) {
						t.Fatalf("message %d came back with %d bytes, want %d", i, len(got), len(want))
					}
				}
			})
		})
	}
}

type countingBus struct {
	transport.Bus
	bytes chan int
}

func (b countingBus) Publish(subject string, data []byte) error {
	b.bytes <- <-b.bytes + len(data)
	return b.Bus.Publish(subject, data)
}

func TestStalledReaderHoldsTheWriterBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker := &deploy.MemoryBroker{}
		bus := countingBus{broker.Connect(), make(chan int, 1)}
		bus.bytes <- 0
		reader := open(t, broker.Connect(), "here", "there", 1)
		writer := open(t, bus, "there", "here", 1)
		synctest.Wait() // an end that opens asks for all that came before
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		sent := 0
		for writer.Send(ctx, make([]byte, maxPacketBytes)) == nil {
			sent++
		}
		synctest.Wait()
		published := <-bus.bytes
		bus.bytes <- 0
		if sent > 2*window+1 || published > (window+2)*maxPacketBytes {
			t.Errorf("%d messages were taken and %d bytes published, with a window of %d", sent, published, window)
		}
		for range sent {
			<-reader.Messages()
		}
	})
}

// limitedBus loses what is over its limit.
type limitedBus struct {
	transport.Bus
	limit *atomic.Int64
}

func (b limitedBus) MaxPayload() int { return int(b.limit.Load()) }

func (b limitedBus) Publish(subject string, data []byte) error {
	if len(data) > b.MaxPayload() {
		return nil
	}
	return b.Bus.Publish(subject, data)
}

func TestQueuedMessagesOutliveAFallOfTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker := &deploy.MemoryBroker{}
		bus := limitedBus{flaky.Wrap(broker.Connect(), 1, 0.01), &atomic.Int64{}}
		bus.limit.Store(1 << 20)
		want := make([]byte, 5*maxPacketBytes+7)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		open(t, bus, "there", "here", 1).Post(want)
		synctest.Wait()
		bus.limit.Store(16 << 10)
		select {
		case got := <-open(t, broker.Connect(), "here", "there", 1).Messages():
			if !bytes.Equal(got, want) {
				t.Errorf("got %d bytes that differ from the %d sent", len(got), len(want))
			}
		case <-time.After(time.Hour):
			t.Error("the message never came")
		}
	})
}

// narrowBus delivers so many bytes a second. Like a broker, it drops all that waits once that is too much.
type narrowBus struct {
	transport.Bus
	queue   chan transport.Message
	waiting *atomic.Int64
}

const narrowRate, narrowRoom = 100 << 10, 1 << 20

func (b narrowBus) Publish(subject string, data []byte) error {
	b.waiting.Add(int64(len(data)))
	b.queue <- transport.Message{Subject: subject, Data: bytes.Clone(data)}
	return nil
}

func (b narrowBus) deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-b.queue:
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(len(m.Data)) * time.Second / narrowRate):
			}
			if b.waiting.Add(-int64(len(m.Data))) <= narrowRoom {
				_ = b.Bus.Publish(m.Subject, m.Data)
				continue
			}
			for range len(b.queue) {
				b.waiting.Add(-int64(len((<-b.queue).Data)))
			}
		}
	}
}

func TestAStreamFitsItselfToANarrowLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 16 << 20
		broker := &deploy.MemoryBroker{}
		bus := narrowBus{broker.Connect(), make(chan transport.Message, 1<<16), &atomic.Int64{}}
		go bus.deliver(t.Context())
		far := open(t, broker.Connect(), "here", "there", 1)
		open(t, bus, "there", "here", 1).Post(make([]byte, size))
		select {
		case <-far.Messages():
		case <-time.After(3 * size / narrowRate * time.Second / 2):
			t.Error("the message took over one and a half times what the link needs")
		}
	})
}
