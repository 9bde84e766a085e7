package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/session"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// reportFloats is how many floats of samples make a report due before its time.
const reportFloats = 64 << 10

// host is the one goroutine that stands between the bus and the actors.
type host struct {
	Config
	epoch  *session.Epoch
	actors []*actor
	first  int // the index of actors[0]
	sources
	// inTime is what actors combine, by the round's parity. In lockstep that is all the payloads.
	inTime       [2][][]byte
	header       proto.Header     // what all its frames share
	lender       transport.Lender // or nil
	frames       chan *transport.Message
	wants        chan *transport.Message
	observer     *stream.Conn // nil on the wall clock, where taps are sent once and not awaited
	observerAway bool

	done []int // the latest round that each actor is known to have combined
	// missing counts the frames that each actor lacks, by the round's parity. It is
	// touched for every link, so it is kept apart from the actors, in few cache lines.
	missing  [2][]int32
	horizon  int
	due      sweep // actors that may be able to take a turn
	ready    []*actor
	finished finished
	busy     int // actors in a turn
	awaiting int // actors that have sent a round and not yet begun to combine it
	resender

	taps               []float64
	samples            []float64
	report             proto.Report
	reported           int // the round of the latest report
	resent, overflowed int64
	part               []byte
}

func newHost(config Config, epoch *session.Epoch) *host {
	header := proto.Header{Epoch: epoch.Epoch}
	if epoch.Program.Compression.Kind != "" {
		header.Encoding = proto.EncodingCompressed
	}
	if epoch.Clock != nil {
		header.Incarnation = epoch.Clock.Incarnation
	}
	// In lockstep a frame outlasts its use by every neighbour, so it can be lent.
	lender, _ := config.Bus.(transport.Lender)
	if epoch.Clock != nil {
		lender = nil
	}
	return &host{
		Config: config, epoch: epoch, first: epoch.Agents[0].Index, header: header, lender: lender,
		done: slices.Repeat([]int{epoch.Round}, len(epoch.Agents)), due: newSweep(len(epoch.Agents)), horizon: epoch.Round, reported: epoch.Round,
		wants:    make(chan *transport.Message, 256),
		finished: finished{signal: make(chan struct{}, 1)}, overflowed: config.Bus.Overflowed(),
	}
}

// actor returns nil for an agent that lives elsewhere.
func (h *host) actor(agent int) *actor {
	if i := agent - h.first; i >= 0 && i < len(h.actors) {
		return h.actors[i]
	}
	return nil
}

// run goes on after the agents have stopped, since others may still want frames.
func (h *host) run(ctx context.Context) error {
	tick := time.NewTicker(h.Tick)
	defer tick.Stop()
	err := h.epoch.Report(ctx, proto.Report{Round: h.horizon})
	for err == nil {
		select {
		case message := <-h.frames:
			h.receive(message.Data)
			for range len(h.frames) {
				h.receive((<-h.frames).Data)
			}
		case <-h.finished.signal:
			err = h.collect(ctx)
		case order := <-h.epoch.Orders():
			h.obey(order)
		case message := <-h.wants:
			err = h.resend(message.Data)
		case <-tick.C:
			err = h.tick(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
		h.wake()
	}
	return err
}

func (h *host) tick(ctx context.Context) error {
	// One slow actor must not keep back the frames of the others.
	if err := h.collect(ctx); err != nil {
		return err
	}
	if err := h.askForOverdue(); err != nil {
		return err
	}
	return h.flush(ctx)
}

// collect publishes the frames of all finished actors back to back, so that
// they leave in one write.
func (h *host) collect(ctx context.Context) error {
	for _, a := range h.finished.take() {
		if err := h.unload(a); err != nil {
			return err
		}
		h.endTurn(a)
	}
	h.wake()
	switch {
	case h.busy+h.awaiting == 0 || len(h.samples) >= max(reportFloats, 2*len(h.actors)):
		return h.flush(ctx)
	case h.tapsAreDue():
		return h.sendTaps(ctx)
	}
	return nil
}

// unload takes what an actor made in its turn.
func (h *host) unload(a *actor) error {
	if a.err != nil {
		return fmt.Errorf("agent %q, round %d: %w", a.name, a.sent, a.err)
	}
	if a.frame != nil {
		a.held[a.sent&1], a.frame = a.frame, nil
		if err := h.publish(a, a.sent, true); err != nil {
			return err
		}
	}
	h.samples, a.samples = append(h.samples, a.samples...), a.samples[:0]
	h.report.Saves, a.saves = append(h.report.Saves, a.saves...), nil
	return h.collectTaps(a)
}

func (h *host) setTrace(trace *proto.Trace) {
	if trace != nil {
		h.actor(trace.Agent).traced.Store(trace)
	}
}

// publish sends a frame. Only the first time does it write to the actor's own
// copy, which a lending bus has handed on since.
func (h *host) publish(a *actor, round int, first bool) error {
	const largestPart = 512 << 10
	frame := a.held[round&1]
	payload, partBytes := frame[proto.HeaderSize:], min(h.Bus.MaxPayload()-proto.HeaderSize, largestPart)
	header := h.header
	header.Agent, header.Round, header.Parts, header.Size = a.index, round, 1, len(payload)
	if first && len(payload) <= partBytes {
		if header.Put(frame); h.lender != nil {
			h.lender.Lend(a.subject, frame)
			return nil
		}
		return h.Bus.Publish(a.subject, frame)
	}
	header.Parts = max((len(payload)+partBytes-1)/partBytes, 1)
	for ; header.Part < header.Parts; header.Part++ {
		header.Offset = header.Part * partBytes
		h.part = append(append(h.part[:0], frame[:proto.HeaderSize]...), payload[header.Offset:min(header.Offset+partBytes, len(payload))]...)
		header.Put(h.part)
		if err := h.Bus.Publish(a.subject, h.part); err != nil {
			return err
		}
	}
	return nil
}

// flush sends the taps and the report, if there is any news.
func (h *host) flush(ctx context.Context) error {
	if err := h.sendTaps(ctx); err != nil {
		return err
	}
	h.report.Round = slices.Min(h.done)
	if h.report.Round == h.reported && len(h.samples)+len(h.report.Saves) == 0 {
		return nil
	}
	h.report.Samples, h.report.Traffic = kernel.Bytes(h.samples), h.takeTraffic()
	err := h.epoch.Report(ctx, h.report)
	h.reported, h.report, h.samples = h.report.Round, proto.Report{}, h.samples[:0]
	return err
}

func (h *host) takeTraffic() proto.Traffic {
	overflowed := h.Bus.Overflowed()
	traffic := proto.Traffic{Resent: h.resent, Overflowed: overflowed - h.overflowed}
	h.resent, h.overflowed = 0, overflowed
	return traffic
}
