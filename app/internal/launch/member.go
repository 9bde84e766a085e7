package launch

import (
	"context"
	"errors"
	"io"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
)

// Member is a host or the observer.
type Member struct {
	ID    proto.Member // proto.Spare takes any slot
	Name  string       // the run's
	Kinds agent.Kinds
	// Echo, if set, gets the JSON lines that the coordinator gets.
	Echo io.Writer
	// Tune, if set, is told of the clock as each epoch begins.
	Tune func(lockstep bool)

	// Counters, if set, shows the member's work.
	Counters *membership.Counters

	tick time.Duration
	dial func() (transport.Bus, error) // see agent.Config
}

// RoleOf returns a member's role, which is also its command and its user at our broker.
func RoleOf(id proto.Member) string {
	if id == proto.Observer {
		return deploy.Observer
	}
	return deploy.Agent
}

// Serve is the member, in a process of its own, until the coordinator announces an ending.
func (m Member) Serve(ctx context.Context, dial func(*zap.Logger) (*deploy.NATSBus, error)) (*proto.Ending, error) {
	subjects, err := proto.NewSubjects(m.Name)
	if err != nil {
		return nil, err
	}
	config := m.configure(subjects)
	bus, err := dial(config.Log)
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	config.Bus = bus
	if m.ID == proto.Spare {
		return m.serveAnySlot(ctx, config, bus)
	}
	return m.serve(ctx, config)
}

// serveAnySlot asks for another slot whenever it finds its own taken, as after a long pause.
func (m Member) serveAnySlot(ctx context.Context, config membership.Config, bus *deploy.NATSBus) (*proto.Ending, error) {
	for {
		slot, ending, err := membership.AwaitSlot(ctx, config)
		if ending != nil || err != nil {
			return ending, err
		}
		m.ID = slot
		placed := config
		placed.Log = config.Log.With(zap.Int("host", int(slot)))
		bus.LogTo(placed.Log)
		ending, err = m.serve(ctx, placed)
		bus.LogTo(config.Log)
		if !errors.Is(err, membership.ErrRefused) {
			return ending, err
		}
		placed.Log.Info("gave up the slot", zap.Error(err))
	}
}

func (m Member) configure(subjects proto.Subjects) membership.Config {
	outbox := &logs.Outbox{}
	var lines io.Writer = outbox
	if m.Echo != nil {
		lines = io.MultiWriter(outbox, m.Echo)
	}
	config := membership.Config{Subjects: subjects, TakeLogs: outbox.Take, Tune: m.Tune, Counters: m.Counters}
	switch m.ID {
	case proto.Observer:
		config.Log = logs.New(lines, m.Name, logs.Observer)
	case proto.Spare:
		config.Log = logs.New(lines, m.Name, logs.Agent)
	default:
		config.Log = logs.New(lines, m.Name, logs.Agent).With(zap.Int("host", int(m.ID)))
	}
	return config
}

func (m Member) serve(ctx context.Context, config membership.Config) (*proto.Ending, error) {
	if m.ID == proto.Observer {
		return observer.Serve(ctx, config)
	}
	return agent.Serve(ctx, agent.Config{Config: config, Slot: m.ID, Kinds: m.Kinds, Tick: m.tick, Dial: m.dial})
}
