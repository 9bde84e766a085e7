package membership

import (
	"context"
	"fmt"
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

// maxRealtimeBacklog bounds the reports that wait while the coordinator is away.
const maxRealtimeBacklog = 512 << 20

// Report sends a report, and is then done with its slices. In lockstep it waits
// while the coordinator is far behind. On the wall clock it never waits, and
// fails once too much has piled up, since the run could no longer be replayed.
func (e *Epoch) Report(ctx context.Context, report proto.Report) error {
	report.Epoch = e.Epoch
	report.Logs = e.member.takeLogs()
	message := proto.EncodeReport(report)
	if e.Clock == nil {
		return e.conn.Send(ctx, message)
	}
	if report.Failure == "" && e.conn.Backlog() > maxRealtimeBacklog {
		return fmt.Errorf("the coordinator has not taken %d MiB of reports; resume the run from what it has", maxRealtimeBacklog>>20)
	}
	e.conn.Post(message)
	return nil
}

// Count returns the counters that the heartbeats carry.
func (e *Epoch) Count() *Counters { return e.member.Counters }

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

// sendHeartbeatsUntil waits for work that is slow to stop, and must not pass for dead meanwhile.
func (m *member) sendHeartbeatsUntil(done <-chan struct{}) {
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
		m.sendHeartbeatsUntil(m.epoch.done)
		m.epoch.SetWaiting(nil)
	}
	m.epoch, m.backlog = nil, nil
}
