// Package coordinator is the role that runs a plan on hosts and an observer. It
// admits them, moves the horizon, keeps checkpoints, and rolls everyone back
// when one is replaced. No ψ passes through it.
package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// Config describes a cluster.
type Config struct {
	Bus      transport.Bus
	Subjects proto.Subjects
	Hosts    int
	Log      *zap.Logger
	// Linger is how long Close waits for members that have yet to hear the ending.
	Linger time.Duration
	// MemberLogs, if set, receives the JSON lines that members logged.
	MemberLogs func([]byte)
}

// Cluster is the members that have joined. It serves one run after another.
type Cluster struct {
	Config
	reports chan report
	changed chan struct{} // someone joined, left or was replaced
	epoch   atomic.Uint32 // reports of any other are dropped
	stop    func()

	mu     sync.Mutex
	seats  []seat // the observer's, then the hosts'
	ending *proto.Ending
	rival  error // set once another coordinator is known to use this name

	// The furthest that a run has got, which tells bad luck from a crash loop.
	furthestRun   *Run
	furthestRound int
}

// seat is the place of one member.
type seat struct {
	hello   proto.Hello // the holder's latest; zero while there is none
	conn    *stream.Conn
	session uint64
	close   context.CancelFunc
	beats   int
	past

	challenger      uint64 // another instance that wants the seat
	challengedSince int    // the holder's beats at that time
}

// past is what a seat keeps from one holder to the next.
type past struct {
	// Silence is counted in the coordinator's own heartbeats, so that a pause of
	// the coordinator is not blamed on its members.
	silence   int
	everTaken bool
	expected  bool   // a launcher has started a process for it
	departed  uint64 // an instance that is gone, though its heartbeats may linger
	deaths    int    // since the run last got further
	failure   error  // why no one will take the seat again
}

func (s *seat) joined() bool { return s.conn != nil && s.hello.Session == s.session }

type report struct {
	from proto.Member
	*proto.Report
}

// NewCluster starts admitting members.
func NewCluster(config Config) (*Cluster, error) {
	c := &Cluster{Config: config, reports: make(chan report, 16), changed: make(chan struct{}, 1), seats: make([]seat, config.Hosts+1)}
	hellos := make(chan *transport.Message, 1024+4*config.Hosts)
	unsubscribe, err := c.Bus.Subscribe(hellos, c.Subjects.Hello(0), c.Subjects.Hello(proto.Observer))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var admitting sync.WaitGroup
	admitting.Go(func() { c.admit(ctx, hellos) })
	c.stop = func() { cancel(); admitting.Wait(); unsubscribe() }
	return c, nil
}

func (c *Cluster) seat(m proto.Member) *seat { return &c.seats[m-proto.Observer] }

func (c *Cluster) admit(ctx context.Context, hellos <-chan *transport.Message) {
	heartbeat := time.NewTicker(proto.HeartbeatPeriod)
	defer heartbeat.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-heartbeat.C:
			c.mu.Lock()
			for i := range c.seats {
				c.seats[i].silence++
			}
			c.mu.Unlock()
		case message := <-hellos:
			var hello proto.Hello
			if json.Unmarshal(message.Data, &hello) != nil || hello.Member < proto.Observer {
				continue
			}
			// The broker guards the subject, so a member cannot claim another role.
			if message.Subject != c.Subjects.Hello(hello.Member) {
				continue
			}
			c.mu.Lock()
			welcome := c.greet(ctx, hello)
			c.mu.Unlock()
			c.answer(hello, welcome)
		}
	}
}

func (c *Cluster) answer(hello proto.Hello, welcome *proto.Welcome) {
	if welcome == nil {
		return
	}
	if welcome.Refusal != "" {
		c.Log.Warn("refused a member", zap.String("process", hello.Process), zap.String("reason", welcome.Refusal))
	}
	welcome.Instance = hello.Instance
	data, err := json.Marshal(welcome)
	if err == nil {
		err = c.Bus.Publish(c.Subjects.Welcome(hello.Member), data)
	}
	if err != nil {
		c.Log.Error("cannot answer a member", zap.Error(err))
	}
}

// greet returns the answer to a heartbeat, or nil for none yet.
func (c *Cluster) greet(ctx context.Context, hello proto.Hello) *proto.Welcome {
	refuse := func(format string, args ...any) *proto.Welcome {
		if hello.Leaving {
			return nil
		}
		return &proto.Welcome{Refusal: fmt.Sprintf("%v (%s) ", hello.Member, hello.Process) + fmt.Sprintf(format, args...)}
	}
	if hello.Version != proto.Version {
		return refuse("speaks protocol version %d, and the coordinator version %d; run one release of psimesh everywhere", hello.Version, proto.Version)
	}
	if int(hello.Member) >= c.Hosts {
		return refuse("has no slot: this run has %d hosts, in slots 0 to %d", c.Hosts, c.Hosts-1)
	}
	s := c.seat(hello.Member)
	switch holds := s.conn != nil && s.hello.Instance == hello.Instance; {
	case hello.Instance == s.departed:
		return nil
	case hello.Leaving:
		if holds {
			s.departed = hello.Instance
			c.vacate(s)
		}
		return nil
	case holds:
	case s.conn == nil || s.silence >= proto.TakeoverBeats:
		if err := c.install(ctx, s, hello.Member); err != nil {
			return refuse("cannot be served: %v", err)
		}
	case s.challenger != hello.Instance:
		s.challenger, s.challengedSince = hello.Instance, s.beats
		return nil
	case s.beats < s.challengedSince+2:
		return nil // the holder may have died a moment ago
	default:
		return refuse("is second in its slot, which is held by %s", s.hello.Process)
	}
	wasJoined := s.joined()
	s.hello, s.silence = hello, 0
	s.beats++
	if hello.Served && !s.joined() && s.beats > 3*proto.TakeoverBeats {
		c.rival = fmt.Errorf("%v (%s) is served by another coordinator of the same name; give each run its own with --name", hello.Member, hello.Process)
	}
	if s.joined() != wasJoined {
		c.signalChange()
	}
	return &proto.Welcome{Session: s.session, Ending: c.ending}
}

func (c *Cluster) vacate(s *seat) {
	if s.conn != nil {
		s.close()
	}
	*s = seat{past: s.past}
	c.signalChange()
}

func (c *Cluster) install(ctx context.Context, s *seat, member proto.Member) error {
	c.vacate(s)
	ctx, cancel := context.WithCancel(ctx)
	session := rand.Uint64() | 1
	conn, err := stream.Open(ctx, c.Bus, c.Subjects.Orders(member), c.Subjects.Reports(member), session)
	if err != nil {
		cancel()
		return err
	}
	s.conn, s.session, s.close, s.everTaken = conn, session, cancel, true
	go conn.Each(func(message []byte) { c.forward(ctx, member, message) })
	return nil
}

func (c *Cluster) forward(ctx context.Context, from proto.Member, message []byte) {
	r, err := proto.DecodeReport(message)
	if err != nil {
		r = &proto.Report{Epoch: c.epoch.Load(), Failure: "its report cannot be read: " + err.Error()}
	}
	if len(r.Logs) > 0 && c.MemberLogs != nil {
		c.MemberLogs(r.Logs)
	}
	if r.Epoch != 0 && r.Epoch == c.epoch.Load() {
		select {
		case c.reports <- report{from, r}:
		case <-ctx.Done():
		}
	}
}

func (c *Cluster) signalChange() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Close tells the members how it ended, and gives them a moment to leave. With
// no ending they stay, and wait for another coordinator.
func (c *Cluster) Close(ending *proto.Ending) {
	defer c.stop()
	if ending == nil {
		return
	}
	c.mu.Lock()
	c.ending = ending
	c.mu.Unlock()
	check := time.NewTicker(proto.HeartbeatPeriod)
	defer check.Stop()
	for began := time.Now(); c.rivalled() == nil && c.seeOff(ending, time.Since(began)); {
		select {
		case <-c.changed:
		case <-check.C:
		}
	}
	if c.rivalled() == nil {
		_ = c.Bus.Publish(c.Subjects.Ended(), nil) // a courtesy to the broker
	}
}

func (c *Cluster) rivalled() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rival
}

// seeOff repeats the ending, and reports whether anyone is still worth waiting for.
func (c *Cluster) seeOff(ending *proto.Ending, waited time.Duration) (staying bool) {
	const farewell = 8 * proto.HeartbeatPeriod
	for _, m := range c.Members() {
		switch {
		case m.Present:
			c.answer(m.Hello, &proto.Welcome{Session: m.session, Ending: ending})
			staying = staying || waited < max(farewell, c.Linger)
		case !m.everTaken:
			staying = staying || waited < c.Linger
		}
	}
	return staying
}
