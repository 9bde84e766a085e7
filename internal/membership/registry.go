package membership

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/machine"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// RegistryConfig describes a coordinator's members.
type RegistryConfig struct {
	Bus      transport.Bus
	Subjects proto.Subjects
	Hosts    int
	Log      *zap.Logger
	// Linger is how long Close waits for members that have yet to hear the ending.
	Linger time.Duration
	// MemberLogs, if set, receives the JSON lines that members logged.
	MemberLogs func([]byte)
}

// Registry is the coordinator's side: it gives each slot to one process, and
// keeps a stream to it. It serves one run after another.
type Registry struct {
	RegistryConfig
	build     string
	reports   chan Report
	changed   chan struct{}
	listening atomic.Bool // while no run does, reports are dropped
	stop      func()

	mu        sync.Mutex
	slots     []slot           // the observer's, then the hosts'
	spares    map[uint64]spare // by instance
	ending    *proto.Ending
	rival     error // set once another coordinator is known to use this name
	refusal   error // of the broker, to a member
	beats     int   // the coordinator's own
	downBeats int   // of those, how many in a row found the broker out of reach
}

// Report is what a member sent.
type Report struct {
	From proto.Member
	proto.Report
}

// slot is the place of one member.
type slot struct {
	hello    proto.Hello // the holder's latest; zero while there is none
	conn     *stream.Conn
	session  uint64
	close    context.CancelFunc
	beats    int
	welcomes int   // sent to the holder
	gaps     int64 // runs of its heartbeats that never came

	offeredTo uint64 // a spare
	offerEnds int    // in the registry's beats

	challenger      uint64 // another instance that wants the slot
	challengedSince int    // the holder's beats at that time

	slotHistory
}

// slotHistory is what a slot keeps from one holder to the next.
type slotHistory struct {
	// Silence is counted in the coordinator's own heartbeats, so that a pause of
	// the coordinator is not blamed on its members.
	silence   int
	everTaken bool
	expected  bool   // a launcher has started a process for it
	departed  uint64 // an instance that is gone, though its heartbeats may linger
	replaced  uint64 // an instance that lost the slot by its silence
	deaths    int    // since the run last got further
	failure   error  // why no one will take the slot again
}

// welcome is the next answer to the holder.
func (s *slot) welcome(ending *proto.Ending) *proto.Welcome {
	s.welcomes++
	return &proto.Welcome{Session: s.session, Beat: s.welcomes, Ending: ending}
}

func (s *slot) joined() bool { return s.conn != nil && s.hello.Session == s.session }

// NewRegistry starts admitting members.
func NewRegistry(config RegistryConfig) (*Registry, error) {
	r := &Registry{
		RegistryConfig: config, build: machine.Build(),
		reports: make(chan Report, 16), changed: make(chan struct{}, 1), slots: make([]slot, config.Hosts+1), spares: map[uint64]spare{},
	}
	hellos := make(chan *transport.Message, 1024+4*config.Hosts)
	unsubscribe, err := r.Bus.Subscribe(hellos, r.Subjects.Hello(0), r.Subjects.Hello(proto.Observer))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var admitting sync.WaitGroup
	admitting.Go(func() { r.admit(ctx, hellos) })
	r.stop = func() {
		cancel()
		admitting.Wait()
		unsubscribe()
	}
	return r, nil
}

// Listen returns the members' reports, and a signal that one has joined, left or
// been replaced, until stop is called.
func (r *Registry) Listen() (reports <-chan Report, changed <-chan struct{}, stop func()) {
	r.listening.Store(true)
	return r.reports, r.changed, func() { r.listening.Store(false) }
}

// Send queues an order for the process that holds a session, if it still does.
func (r *Registry) Send(to State, order proto.Order) {
	r.mu.Lock()
	s := *r.slot(to.Member)
	r.mu.Unlock()
	if s.conn != nil && s.session == to.Session {
		s.conn.Post(proto.EncodeOrder(order))
	}
}

func (r *Registry) slot(m proto.Member) *slot { return &r.slots[m-proto.Observer] }

func (r *Registry) forward(ctx context.Context, from proto.Member, message []byte) {
	report, err := proto.DecodeReport(message)
	if err != nil {
		r.Abandon(from, fmt.Errorf("sent a report that cannot be read: %w", err))
		return
	}
	if len(report.Logs) > 0 && r.MemberLogs != nil {
		r.MemberLogs(report.Logs)
	}
	if report.Epoch != 0 && r.listening.Load() {
		select {
		case r.reports <- Report{from, report}:
		case <-ctx.Done():
		}
	}
}

func (r *Registry) signalChange() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}
