package session

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/proto"
)

// Epoch is a stretch of a run between two rollbacks, as one member sees it.
type Epoch struct {
	*proto.Start
	member *member
	conn   *stream.Conn
	orders chan proto.Order
	cancel context.CancelFunc
	done   chan struct{}
}

// Orders delivers what the coordinator orders after the Start.
func (e *Epoch) Orders() <-chan proto.Order { return e.orders }

// Report sends a report, and waits while the coordinator is far behind.
func (e *Epoch) Report(ctx context.Context, report proto.Report) error {
	report.Epoch, report.Logs = e.Epoch, e.member.takeLogs()
	return e.conn.Send(ctx, proto.EncodeReport(report))
}

// SetWaiting sets what the heartbeats say of stuck agents.
func (e *Epoch) SetWaiting(waiting []proto.Wait) { e.member.waiting.Store(&waiting) }

func (m *member) startEpoch(ctx context.Context, start *proto.Start) *Epoch {
	ctx, cancel := context.WithCancel(ctx)
	e := &Epoch{Start: start, member: m, conn: m.conn, orders: make(chan proto.Order), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(e.done)
		if err := m.work(ctx, e); err != nil && ctx.Err() == nil {
			m.Log.Error("failed", zap.Error(err))
			_ = e.Report(ctx, proto.Report{Failure: err.Error()}) // fails only once the epoch is over
		}
	}()
	return e
}

// keepBeatingUntil waits for work that is slow to stop, and must not pass for dead meanwhile.
func (m *member) keepBeatingUntil(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(proto.HeartbeatPeriod):
			_ = m.sayHello() // a dead bus also fails the next regular heartbeat
		}
	}
}

func (m *member) endEpoch() {
	if m.epoch != nil {
		m.epoch.cancel()
		m.keepBeatingUntil(m.epoch.done)
		m.epoch.SetWaiting(nil)
	}
	m.epoch, m.backlog = nil, nil
}
