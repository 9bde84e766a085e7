package membership

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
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
	build   string
	reports chan Report
	changed chan struct{}
	heeding atomic.Bool // while no run does, reports are dropped
	stop    func()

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
	r.heeding.Store(true)
	return r.reports, r.changed, func() { r.heeding.Store(false) }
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

func (r *Registry) admit(ctx context.Context, hellos <-chan *transport.Message) {
	heartbeat := time.NewTicker(proto.HeartbeatPeriod)
	defer heartbeat.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-heartbeat.C:
			r.beat()
		case message := <-hellos:
			var hello proto.Hello
			if json.Unmarshal(message.Data, &hello) != nil || hello.Member < proto.Spare {
				continue
			}
			// The broker guards the subject, so a member cannot claim another role.
			if message.Subject != r.Subjects.Hello(hello.Member) {
				continue
			}
			r.mu.Lock()
			welcome := r.greet(ctx, hello)
			r.mu.Unlock()
			r.answer(hello, welcome)
		}
	}
}

// beat counts silences, and shows that the coordinator is there.
func (r *Registry) beat() {
	down := r.Bus.Link().Down != ""
	var hellos []proto.Hello
	var welcomes []*proto.Welcome
	r.mu.Lock()
	r.beats++
	r.downBeats++
	if !down {
		r.downBeats = 0
	}
	for i := range r.slots {
		s := &r.slots[i]
		s.silence++
		if down {
			s.silence = 0 // without the broker, no one can be heard
		}
		// Heartbeats may be queued behind frames on a slow link. This tells their sender that its link lives.
		if s.conn != nil && s.silence > 1 && s.silence%2 == 0 {
			hellos = append(hellos, s.hello)
			welcomes = append(welcomes, s.welcome(r.ending))
		}
	}
	maps.DeleteFunc(r.spares, func(_ uint64, s spare) bool { return r.beats-s.heardAt > proto.TakeoverBeats })
	r.mu.Unlock()
	for i, hello := range hellos {
		r.answer(hello, welcomes[i])
	}
	_ = r.Bus.Publish(r.Subjects.Alive(), nil) // a dead bus shows in Failure
}

func (r *Registry) answer(hello proto.Hello, welcome *proto.Welcome) {
	if welcome == nil {
		return
	}
	if welcome.Refusal != "" {
		r.Log.Warn("refused a member", zap.String("process", hello.Process), zap.String("reason", welcome.Refusal))
	}
	welcome.Instance = hello.Instance
	subject := r.Subjects.Welcome(hello.Member)
	if hello.Member == proto.Spare {
		subject = r.Subjects.Offer(hello.Instance)
	}
	data, err := json.Marshal(welcome)
	if err == nil {
		err = r.Bus.Publish(subject, data)
	}
	if err != nil {
		r.Log.Error("cannot answer a member", zap.Error(err))
	}
}

// greet returns the answer to a heartbeat, or nil for none yet.
func (r *Registry) greet(ctx context.Context, hello proto.Hello) *proto.Welcome {
	refuse := func(format string, args ...any) *proto.Welcome {
		if hello.Leaving {
			return nil
		}
		return &proto.Welcome{Refusal: fmt.Sprintf("%v (%s) ", hello.Member, hello.Process) + fmt.Sprintf(format, args...)}
	}
	switch {
	case hello.Version != proto.Version:
		return refuse("speaks protocol version %d, and the coordinator version %d; run one release of psimesh everywhere", hello.Version, proto.Version)
	case hello.Build != r.build:
		return refuse("is %s, and the coordinator %s, so their results would replay nowhere; run one build on one CPU architecture", hello.Build, r.build)
	case hello.Member == proto.Spare:
		return r.greetSpare(hello)
	case int(hello.Member) >= r.Hosts:
		return refuse("has no slot: this run has %d hosts, in slots 0 to %d", r.Hosts, r.Hosts-1)
	}
	s := r.slot(hello.Member)
	switch holds := s.conn != nil && s.hello.Instance == hello.Instance; {
	case hello.Instance == s.departed:
		return nil
	case hello.Leaving:
		if holds {
			s.departed = hello.Instance
			r.vacate(s)
		}
		return nil
	case holds:
	case s.conn == nil || s.silence >= proto.TakeoverBeats:
		if s.conn != nil {
			s.replaced = s.hello.Instance
		}
		if err := r.install(ctx, s, hello.Member); err != nil {
			return refuse("cannot be served: %v", err)
		}
	case s.challenger != hello.Instance:
		s.challenger = hello.Instance
		s.challengedSince = s.beats
		return nil
	case s.beats < s.challengedSince+2:
		return nil // the holder may have died a moment ago
	case hello.Instance == s.replaced:
		return refuse("was replaced while it was silent, by %s", s.hello.Process)
	default:
		return refuse("is second in its slot, which is held by %s", s.hello.Process)
	}
	wasJoined := s.joined()
	if s.beats > 0 && hello.Beat > s.hello.Beat+1 {
		s.gaps++
	}
	if hello.Failure != "" && r.refusal == nil {
		r.refusal = fmt.Errorf("%v (%s): %s", hello.Member, hello.Process, hello.Failure)
	}
	s.hello = hello
	s.silence = 0
	s.beats++
	if hello.Served && !s.joined() && s.beats > 3*proto.TakeoverBeats {
		r.rival = fmt.Errorf("%v (%s) is served by another coordinator of the same name; give each run its own with --name", hello.Member, hello.Process)
	}
	if s.joined() != wasJoined {
		r.signalChange()
	}
	return s.welcome(r.ending)
}

func (r *Registry) vacate(s *slot) {
	if s.conn != nil {
		s.close()
	}
	*s = slot{slotHistory: s.slotHistory}
	r.signalChange()
}

func (r *Registry) install(ctx context.Context, s *slot, member proto.Member) error {
	r.vacate(s)
	ctx, cancel := context.WithCancel(ctx)
	session := rand.Uint64() | 1
	conn, err := stream.Open(ctx, r.Bus, r.Subjects.Orders(member), r.Subjects.Reports(member), session)
	if err != nil {
		cancel()
		return err
	}
	s.conn, s.close = conn, cancel
	s.session = session
	s.everTaken = true
	go conn.Each(func(message []byte) { r.forward(ctx, member, message) })
	return nil
}

func (r *Registry) forward(ctx context.Context, from proto.Member, message []byte) {
	report, err := proto.DecodeReport(message)
	if err != nil {
		r.Abandon(from, fmt.Errorf("sent a report that cannot be read: %w", err))
		return
	}
	if len(report.Logs) > 0 && r.MemberLogs != nil {
		r.MemberLogs(report.Logs)
	}
	if report.Epoch != 0 && r.heeding.Load() {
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

// Close tells the members how it ended, and gives them a moment to leave. With
// no ending they stay, and wait for another coordinator.
func (r *Registry) Close(ending *proto.Ending) {
	defer r.stop()
	if ending == nil {
		return
	}
	r.mu.Lock()
	r.ending = ending
	r.mu.Unlock()
	check := time.NewTicker(proto.HeartbeatPeriod)
	defer check.Stop()
	for began := time.Now(); r.canTell() && r.notifyShutdown(ending, time.Since(began)); {
		select {
		case <-r.changed:
		case <-check.C:
		}
	}
	if r.canTell() {
		_ = r.Bus.Publish(r.Subjects.Ended(), nil) // a courtesy to the broker
	}
}

// canTell is false if the members are another coordinator's, or the broker will not let this one speak.
func (r *Registry) canTell() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rival == nil && (r.Bus.Link().Refusal == "" || slices.ContainsFunc(r.slots, func(s slot) bool { return s.joined() }))
}

// notifyShutdown repeats the ending, and reports whether anyone is still worth waiting for.
func (r *Registry) notifyShutdown(ending *proto.Ending, waited time.Duration) (wait bool) {
	const leastWait = 8 * proto.HeartbeatPeriod
	for _, m := range r.Members() {
		switch {
		case m.Present:
			r.answer(m.Hello, &proto.Welcome{Session: m.Session, Ending: ending})
			wait = wait || waited < max(leastWait, r.Linger)
		case !m.EverTaken:
			wait = wait || waited < r.Linger
		}
	}
	// Spares hear of it at their next heartbeat.
	return wait || r.Spares() > 0 && waited < leastWait
}
