package membership

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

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
