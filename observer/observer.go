// Package observer is the role that taps some agents and recovers their links.
// It is told which agents it taps, and nothing of the graph. It is not a
// supported API; package estimate is.
package observer

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/alarm"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

const (
	interimPeriod = 500 * time.Millisecond
	// interimShare keeps interim estimates to about 2% of the observer's time.
	interimShare = 50
)

// Serve is the observer until the coordinator announces an ending.
func Serve(ctx context.Context, config membership.Config) (*proto.Ending, error) {
	return membership.Serve(ctx, config, proto.Observer, func(ctx context.Context, epoch *membership.Epoch) error {
		return serveEpoch(ctx, config, epoch)
	})
}

func serveEpoch(ctx context.Context, config membership.Config, epoch *membership.Epoch) error {
	m, err := NewMachine(epoch.Start, func(r proto.Report) error { return epoch.Report(ctx, r) })
	if err != nil {
		return err
	}
	taps, err := listen(ctx, config, epoch.Start)
	if err != nil {
		return err
	}
	config.Log.Info("tapping", zap.Int("taps", len(epoch.Observer.Agents)), zap.Int("from_round", m.assembler.next))
	interim, due := time.NewTimer(interimPeriod), alarm.New()
	err = epoch.Report(ctx, proto.Report{})
	for err == nil {
		select {
		case message := <-taps:
			err = m.Receive(kernel.Floats(message.Data))
		case order := <-epoch.Orders():
			m.Obey(order)
		case <-interim.C:
			began := time.Now()
			err = m.ReportInterim()
			interim.Reset(max(interimPeriod, interimShare*time.Since(began)))
		case <-due.C:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			err = due.Set(m.Advance(time.Now()))
		}
	}
	return err
}

// listen merges the taps of all hosts that hold one. They come on streams in
// lockstep, and are sent once on the wall clock.
func listen(ctx context.Context, config membership.Config, start *proto.Start) (<-chan *transport.Message, error) {
	var hosts []proto.Member
	for _, agent := range start.Observer.Agents {
		hosts = append(hosts, start.Placement.Host(agent))
	}
	room := 0
	if start.Clock != nil {
		room = 64*len(start.Observer.Agents) + 1024
	}
	taps := make(chan *transport.Message, room)
	for _, host := range slices.Compact(hosts) {
		if start.Clock != nil {
			unsubscribe, err := config.Bus.Subscribe(taps, config.Subjects.Tap(host))
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, unsubscribe)
			continue
		}
		conn, err := stream.Open(ctx, config.Bus, config.Subjects.TapReceipt(host), config.Subjects.Tap(host), uint64(start.Epoch))
		if err != nil {
			return nil, err
		}
		go conn.Each(func(batch []byte) {
			select {
			case taps <- &transport.Message{Data: batch}:
			case <-ctx.Done():
			}
		})
	}
	return taps, nil
}
