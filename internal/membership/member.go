// Package membership is how hosts and the observer belong to a coordinator. A
// member joins it, keeps up a heartbeat, and runs one epoch after another; the
// coordinator's [Registry] admits members, and keeps a stream to each.
package membership

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/machine"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// ErrRefused means that the coordinator will not have this member.
var ErrRefused = errors.New("refused by the coordinator")

// Config is what a host and the observer have in common.
type Config struct {
	Bus      transport.Bus
	Subjects proto.Subjects
	Log      *zap.Logger
	// TakeLogs, if set, returns the JSON lines logged since it was last called.
	// They go to the run folder.
	TakeLogs func() []byte
	// Tune, if set, is told of the clock as each epoch begins.
	Tune func(lockstep bool)
}

type member struct {
	Config
	work    func(context.Context, *Epoch) error
	hello   proto.Hello
	waiting atomic.Pointer[[]proto.Wait]
	silence int // heartbeats since the coordinator last answered

	conn      *stream.Conn
	closeConn context.CancelFunc
	epoch     *Epoch
	backlog   []proto.Order // short: the coordinator orders more only as reports come
}

// Serve is a member until the coordinator announces an ending. It calls work
// for each epoch, and cancels it when the next begins. It outlasts the
// coordinator, whose successor may resume the run.
func Serve(ctx context.Context, config Config, id proto.Member, work func(context.Context, *Epoch) error) (*proto.Ending, error) {
	hostname, _ := os.Hostname()
	m := &member{Config: config, work: work, silence: proto.TakeoverBeats, closeConn: func() {}, hello: proto.Hello{
		Version: proto.Version, Member: id, Instance: rand.Uint64(), Process: fmt.Sprintf("%s, process %d", hostname, os.Getpid()),
		Build: machine.Build(), MemoryBytes: machine.Memory(),
	}}
	welcomes := make(chan *transport.Message, 64)
	unsubscribe, err := m.Bus.Subscribe(welcomes, m.Subjects.Welcome(id))
	if err != nil {
		return nil, err
	}
	defer unsubscribe()
	defer m.leave()
	return m.run(ctx, welcomes)
}

func (m *member) run(ctx context.Context, welcomes <-chan *transport.Message) (*proto.Ending, error) {
	heartbeat := time.NewTicker(proto.HeartbeatPeriod)
	defer heartbeat.Stop()
	err := m.sayHello()
	for err == nil {
		var messages <-chan []byte
		if m.conn != nil {
			messages = m.conn.Messages()
		}
		var orders chan<- proto.Order
		var next proto.Order
		if len(m.backlog) > 0 {
			orders, next = m.epoch.orders, m.backlog[0]
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-heartbeat.C:
			err = m.beat()
		case message := <-welcomes:
			var welcome proto.Welcome
			if json.Unmarshal(message.Data, &welcome) != nil || welcome.Instance != m.hello.Instance || !m.heeds(welcome) {
				continue
			}
			if welcome.Ending != nil {
				return welcome.Ending, nil
			}
			err = m.join(ctx, welcome)
		case message := <-messages:
			err = m.obey(ctx, message)
		case orders <- next:
			m.backlog = m.backlog[1:]
		}
	}
	return nil, err
}

// heeds keeps a member with a coordinator that still answers.
func (m *member) heeds(welcome proto.Welcome) bool {
	return welcome.Session == m.hello.Session || m.silence >= proto.TakeoverBeats
}

func (m *member) join(ctx context.Context, welcome proto.Welcome) (err error) {
	if welcome.Refusal != "" {
		return fmt.Errorf("%w: %s", ErrRefused, welcome.Refusal)
	}
	if welcome.Session == m.hello.Session {
		m.silence = 0
		return nil
	}
	m.hello.Session = 0
	m.endSession()
	ctx, m.closeConn = context.WithCancel(ctx)
	id := m.hello.Member
	if m.conn, err = stream.Open(ctx, m.Bus, m.Subjects.Reports(id), m.Subjects.Orders(id), welcome.Session); err != nil {
		return err
	}
	m.hello.Session = welcome.Session
	m.silence = 0
	m.Log.Info("joined the coordinator")
	return m.sayHello()
}

func (m *member) obey(ctx context.Context, message []byte) error {
	order, err := proto.DecodeOrder(message)
	switch {
	case err != nil:
		return fmt.Errorf("reading the coordinator's order: %w", err)
	case order.Start != nil:
		m.endEpoch()
		if m.Tune != nil {
			m.Tune(order.Start.Clock == nil)
		}
		m.epoch = m.startEpoch(ctx, order.Start)
	case m.epoch != nil:
		m.backlog = append(m.backlog, order)
	}
	return nil
}

func (m *member) beat() error {
	const beatsBetweenReminders = 40
	m.silence++
	if m.silence%beatsBetweenReminders == 2*proto.TakeoverBeats {
		m.Log.Info("waiting for the coordinator", zap.String("subject", m.Subjects.Hello(m.hello.Member)))
	}
	if m.conn != nil && m.silence < proto.TakeoverBeats {
		if logs := m.takeLogs(); len(logs) > 0 {
			m.conn.Post(proto.EncodeReport(proto.Report{Logs: logs}))
		}
	}
	return m.sayHello()
}

func (m *member) takeLogs() []byte {
	if m.TakeLogs == nil {
		return nil
	}
	return m.TakeLogs()
}

func (m *member) sayHello() error {
	m.hello.Served = m.silence < proto.TakeoverBeats
	m.hello.Waiting = nil
	if waiting := m.waiting.Load(); waiting != nil {
		m.hello.Waiting = *waiting
	}
	data, err := json.Marshal(m.hello)
	if err != nil {
		return err
	}
	return m.Bus.Publish(m.Subjects.Hello(m.hello.Member), data)
}

func (m *member) endSession() {
	m.endEpoch()
	m.closeConn()
}

func (m *member) leave() {
	m.endSession()
	m.hello.Leaving = true
	_ = m.sayHello() // a courtesy: the coordinator does not depend on it
}
