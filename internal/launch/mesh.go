// Package launch wires the roles together, and takes a plan to a run folder.
package launch

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/round"
	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/deploy/broker"
	"github.com/psimesh/psimesh/deploy/membus"
	"github.com/psimesh/psimesh/deploy/natsbus"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/session"
)

// The transports.
const (
	NATS   = "nats"
	Memory = "memory"
)

// Options say where a run's roles live. None of them changes a result.
type Options struct {
	Kinds     round.Kinds
	Transport string
	URL       string // of an outside broker; empty for the embedded one
	Hosts     int    // in this process; default 1
	Logs      *logs.Hub

	Patience         time.Duration
	CheckpointPeriod time.Duration

	// Tests may put a bus of their own under each role, and hurry the hosts.
	WrapBus  func(role string, bus proto.Bus) proto.Bus
	HostTick time.Duration
}

// Mesh is a broker, a coordinator and its members, ready for runs.
type Mesh struct {
	Options
	name     string
	subjects proto.Subjects
	log      *zap.Logger
	bus      proto.Bus // the coordinator's
	cluster  *coordinator.Cluster
	dial     func(role string, log *zap.Logger) (proto.Bus, error)
	access   *Access // nil where no other process can reach the run
	closers  []func()
}

// Start brings up a mesh.
func Start(options Options) (_ *Mesh, err error) {
	m := &Mesh{Options: options, name: strings.ToLower(rand.Text()[:10])}
	defer func() {
		if err != nil {
			m.Close(nil)
		}
	}()
	m.Hosts, m.log = max(m.Hosts, 1), logs.New(m.Logs, m.name, logs.Coordinator)
	if m.subjects, err = proto.NewSubjects(m.name); err != nil {
		return nil, err
	}
	if err := m.startTransport(); err != nil {
		return nil, err
	}
	if m.bus, err = m.connect(broker.Coordinator, m.log); err != nil {
		return nil, err
	}
	m.cluster, err = coordinator.NewCluster(coordinator.Config{
		Bus: m.bus, Subjects: m.subjects, Hosts: m.Hosts, Log: m.log,
		MemberLogs: func(lines []byte) { _, _ = m.Logs.Write(lines) },
	})
	for member := proto.Observer; int(member) < m.Hosts && err == nil; member++ {
		err = m.startMember(member)
	}
	return m, err
}

func (m *Mesh) startTransport() error {
	switch {
	case m.Transport == Memory:
		memory := &membus.Broker{}
		m.dial = func(string, *zap.Logger) (proto.Bus, error) { return memory.Connect(), nil }
	case m.URL != "":
		m.dial = func(_ string, log *zap.Logger) (proto.Bus, error) { return natsbus.Connect(m.URL, log) }
		m.access = &Access{Name: m.name, URL: m.URL}
	default:
		secrets := broker.NewSecrets()
		embedded, err := broker.Start(broker.Config{Secrets: secrets, Log: logs.New(m.Logs, m.name, logs.Broker)})
		if err != nil {
			return err
		}
		m.closers = append(m.closers, embedded.Close)
		m.dial = func(role string, log *zap.Logger) (proto.Bus, error) {
			return natsbus.Connect("", log, nats.InProcessServer(embedded), nats.UserInfo(role, secrets[role]))
		}
		m.access = &Access{Name: m.name, URL: embedded.ClientURL(), Password: secrets[broker.Operator]}
	}
	return nil
}

func (m *Mesh) connect(role string, log *zap.Logger) (proto.Bus, error) {
	bus, err := m.dial(role, log)
	if err != nil {
		return nil, err
	}
	if m.WrapBus != nil {
		bus = m.WrapBus(role, bus)
	}
	m.closers = append(m.closers, bus.Close)
	return bus, nil
}

func (m *Mesh) startMember(member proto.Member) (err error) {
	outbox, role := &logs.Outbox{}, broker.Observer
	config := session.Config{Subjects: m.subjects, Log: logs.New(outbox, m.name, logs.Observer), TakeLogs: outbox.Take}
	if member != proto.Observer {
		role, config.Log = broker.Agent, logs.New(outbox, m.name, logs.Agent).With(zap.Int("host", int(member)))
	}
	if config.Bus, err = m.connect(role, config.Log); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		var err error
		if member == proto.Observer {
			_, err = observer.Serve(ctx, config)
		} else {
			_, err = agent.Serve(ctx, agent.Config{Config: config, Slot: member, Kinds: m.Kinds, Tick: m.HostTick})
		}
		if err != nil && ctx.Err() == nil {
			m.log.Error(fmt.Sprintf("%v has failed", member), zap.Error(err))
		}
	})
	m.closers = append(m.closers, func() { cancel(); serving.Wait() })
	return nil
}

// Close tells the members how it ended, and takes everything down.
func (m *Mesh) Close(ending *proto.Ending) {
	if m.cluster != nil {
		m.cluster.Close(ending)
	}
	for _, closer := range slices.Backward(m.closers) {
		closer()
	}
}
