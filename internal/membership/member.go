// Package membership is how hosts and the observer belong to a coordinator. A
// member joins it, keeps up a heartbeat, and runs one epoch after another; the
// coordinator's [Registry] admits members, and keeps a stream to each.
package membership

import (
	"cmp"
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
	// Counters, if set, lets others read what the heartbeats carry.
	Counters *Counters
}

// Counters are what a host's work tells its heartbeats. None is touched for a frame that arrives.
type Counters struct {
	FramesLost, FramesResent atomic.Int64
	HeldByObserver           atomic.Bool
}

type member struct {
	Config
	work    func(context.Context, *Epoch) error
	hello   proto.Hello
	waiting atomic.Pointer[[]proto.Wait]
	silence int // heartbeats since the coordinator last answered
	welcome int // the Beat of that answer
	refused int // heartbeats since the broker refused something

	conn      *stream.Conn
	closeConn context.CancelFunc
	epoch     *Epoch
	backlog   []proto.Order // short: the coordinator orders more only as reports come
}

// Serve is a member until the coordinator announces an ending. It calls work
// for each epoch, and cancels it when the next begins. It outlasts the
// coordinator, whose successor may resume the run.
func Serve(ctx context.Context, config Config, id proto.Member, work func(context.Context, *Epoch) error) (*proto.Ending, error) {
	m := newMember(config, id)
	m.work = work
	welcomes := make(chan *transport.Message, 256)
	unsubscribe, err := m.Bus.Subscribe(welcomes, m.Subjects.Welcome(id))
	if err != nil {
		return nil, err
	}
	defer unsubscribe()
	defer m.leave()
	ending, err := m.run(ctx, welcomes)
	if m.hello.Failure != "" {
		return nil, errors.New(m.hello.Failure)
	}
	return ending, err
}

func newMember(config Config, id proto.Member) *member {
	hostname, _ := os.Hostname()
	config.Counters = cmp.Or(config.Counters, &Counters{})
	return &member{Config: config, silence: proto.TakeoverBeats, closeConn: func() {}, hello: proto.Hello{
		Version: proto.Version, Member: id, Instance: rand.Uint64(), Process: fmt.Sprintf("%s, process %d", hostname, os.Getpid()),
		Build: machine.Build(), MemoryBytes: machine.Memory(),
	}}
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
			if json.Unmarshal(message.Data, &welcome) != nil || welcome.Instance != m.hello.Instance || !m.follows(welcome) {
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

// follows keeps a member with a coordinator that still answers.
func (m *member) follows(welcome proto.Welcome) bool {
	return welcome.Session == m.hello.Session || m.silence >= proto.TakeoverBeats
}

func (m *member) join(ctx context.Context, welcome proto.Welcome) (err error) {
	if welcome.Refusal != "" {
		return fmt.Errorf("%w: %s", ErrRefused, welcome.Refusal)
	}
	before := m.welcome
	m.welcome = welcome.Beat
	if welcome.Session == m.hello.Session {
		if welcome.Beat > before+1 {
			m.hello.WelcomeGaps++
		}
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
	link := m.Bus.Link()
	if link.Refusal != "" {
		// A few heartbeats tell the coordinator, if the broker lets those through.
		m.refused++
		if m.refused > proto.TakeoverBeats {
			return errors.New(link.Refusal)
		}
	}
	switch {
	case m.silence%beatsBetweenReminders != 2*proto.TakeoverBeats:
	case link.Down != "":
		m.Log.Warn(link.Down)
	default:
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
	m.hello.Beat++
	m.measure()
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

// measure brings the heartbeat's figures up to date.
func (m *member) measure() {
	link := m.Bus.Link()
	m.hello.Failure = link.Refusal
	m.hello.HeldByObserver = m.Counters.HeldByObserver.Load()
	m.hello.Traffic = proto.Traffic{
		RoundTrip: link.RoundTrip, Reconnects: link.Reconnects, SentBytes: link.SentBytes, ReceivedBytes: link.ReceivedBytes,
		FramesLost: m.Counters.FramesLost.Load(), FramesResent: m.Counters.FramesResent.Load(), WelcomeGaps: m.hello.WelcomeGaps,
	}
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
