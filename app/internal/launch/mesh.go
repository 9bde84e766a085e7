// Package launch wires the roles together, and takes a plan to a run folder.
package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// The transports.
const (
	NATS   = "nats"
	Memory = "memory"
)

// Options say where a run's roles live. None of them changes a result.
type Options struct {
	Kinds     agent.Kinds
	Name      string // in the subjects; default: a random one
	Transport string
	Broker    deploy.Endpoint // an outside one; without URLs, the embedded one
	Hosts     int             // default 1
	Logs      *logs.Hub

	// The members live in this process, unless one of these is set.
	Children      *Children
	RemoteMembers *RemoteMembers

	HostTimeout      time.Duration
	CheckpointPeriod time.Duration

	// Tests may put a bus of their own under each role, and shorten the hosts' tick.
	WrapBus  func(role string, bus transport.Bus) transport.Bus
	HostTick time.Duration
}

// RemoteMembers is for members that others start, on any machine.
type RemoteMembers struct {
	// Dial connects the coordinator, and may wait for the broker.
	Dial func(*zap.Logger) (*deploy.NATSBus, error)
	// Linger is how long Close waits for members that have yet to hear the ending.
	Linger time.Duration
	// Suspended reports whether this coordinator is leaving for another to take over, so that nothing ends with it.
	Suspended func() bool
}

// Mesh is a broker, a coordinator and its members, ready for runs.
type Mesh struct {
	Options
	subjects  proto.Subjects
	log       *zap.Logger
	bus       transport.Bus // the coordinator's
	registry  *membership.Registry
	dial      func(role string, log *zap.Logger) (transport.Bus, error)
	endpoint  func(role string) deploy.Endpoint // for other processes
	access    *Access                           // nil where no other process can reach the run
	unguarded bool                              // the broker is not ours, and enforces none of our rights
	closers   []func()
	stopped   atomic.Bool // on request
}

// Start brings up a mesh.
func Start(options Options) (_ *Mesh, err error) {
	m := &Mesh{Options: options}
	defer func() {
		if err != nil {
			m.Close(nil)
		}
	}()
	m.Name = cmp.Or(m.Name, strings.ToLower(rand.Text()[:10]))
	m.Hosts = max(m.Hosts, 1)
	m.log = logs.New(m.Logs, m.Name, logs.Coordinator)
	if m.subjects, err = proto.NewSubjects(m.Name); err != nil {
		return nil, err
	}
	if err := m.startTransport(); err != nil {
		return nil, err
	}
	if m.bus, err = m.connect(deploy.Coordinator, m.log); err != nil {
		return nil, err
	}
	config := membership.RegistryConfig{
		Bus: m.bus, Subjects: m.subjects, Hosts: m.Hosts, Log: m.log,
		MemberLogs: func(lines []byte) { _, _ = m.Logs.Write(lines) },
	}
	if m.RemoteMembers != nil {
		config.Linger = m.RemoteMembers.Linger
	}
	if m.registry, err = membership.NewRegistry(config); err != nil {
		return nil, err
	}
	switch {
	case m.Children != nil:
		m.startChildren()
	case m.RemoteMembers == nil:
		err = m.startMembers()
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Mesh) startTransport() error {
	switch {
	case m.Transport == Memory:
		memory := &deploy.MemoryBroker{}
		m.dial = func(string, *zap.Logger) (transport.Bus, error) { return memory.Connect(), nil }
	case m.Broker.URLs != "":
		m.useOutsideBroker()
	default:
		return m.startBroker()
	}
	return nil
}

func (m *Mesh) useOutsideBroker() {
	dial := m.Broker.Dial
	if m.RemoteMembers != nil {
		dial = m.RemoteMembers.Dial
	}
	m.dial = func(_ string, log *zap.Logger) (transport.Bus, error) {
		bus, err := dial(log)
		if err != nil {
			return nil, err
		}
		m.unguarded = !deploy.IsOurBroker(bus.ServerName())
		return bus, nil
	}
	m.endpoint = func(string) deploy.Endpoint { return m.Broker }
	m.access = &Access{Name: m.Name, Broker: m.Broker.WithoutSecrets(), InCompose: compose.Inside()}
}

func (m *Mesh) startBroker() error {
	secrets := deploy.NewSecrets()
	embedded, err := deploy.StartBroker(deploy.BrokerConfig{Secrets: secrets, Log: logs.New(m.Logs, m.Name, logs.Broker)})
	if err != nil {
		return err
	}
	m.closers = append(m.closers, embedded.Close)
	m.dial = func(role string, log *zap.Logger) (transport.Bus, error) { return embedded.Dial(role, log) }
	m.endpoint = func(role string) deploy.Endpoint {
		return deploy.Endpoint{URLs: embedded.ClientURL(), User: role, Password: secrets[role]}
	}
	// This password dies with the process, so a file that a kill leaves behind gives nothing away.
	m.access = &Access{Name: m.Name, Broker: m.endpoint(deploy.Operator)}
	return nil
}

func (m *Mesh) connect(role string, log *zap.Logger) (transport.Bus, error) {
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

// startMembers runs the hosts and the observer in this process.
func (m *Mesh) startMembers() error {
	for id := proto.Observer; int(id) < m.Hosts; id++ {
		member := Member{ID: id, Name: m.Name, Kinds: m.Kinds, tick: m.HostTick}
		config := member.configure(m.subjects)
		var err error
		if config.Bus, err = m.connect(RoleOf(id), config.Log); err != nil {
			return err
		}
		if m.WrapBus == nil {
			member.dial = func() (transport.Bus, error) { return m.dial(RoleOf(id), config.Log) }
		}
		stop := InBackground(func(ctx context.Context) {
			if _, err := member.serve(ctx, config); err != nil && ctx.Err() == nil {
				m.registry.Abandon(id, fmt.Errorf("has failed: %w", err))
			}
		})
		m.closers = append(m.closers, stop)
	}
	return nil
}

// InBackground runs each task on a goroutine. Stop cancels them all, and waits for them.
func InBackground(tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// WarnIfUnguarded warns, once, if the broker does not restrict the observer to its taps.
func (m *Mesh) WarnIfUnguarded() {
	if m.unguarded {
		m.log.Warn("this is an outside broker, so psimesh cannot enforce that the observer reads only its taps; see docs/clusters.md")
		m.unguarded = false
	}
}

// Stopped reports whether someone has asked a run to stop.
func (m *Mesh) Stopped() bool { return m.stopped.Load() }

func (m *Mesh) suspended() bool { return m.RemoteMembers != nil && m.RemoteMembers.Suspended() }

// Broken reports whether a member has failed for good.
func (m *Mesh) Broken() bool {
	return slices.ContainsFunc(m.registry.Members(), func(s membership.State) bool { return s.Failure != nil })
}

// Close tells the members how it ended, and takes everything down.
func (m *Mesh) Close(ending *proto.Ending) {
	if ending != nil && ending.Status == result.Interrupted && m.suspended() {
		ending = nil
	}
	if m.registry != nil {
		m.registry.Close(ending)
	}
	for _, closer := range slices.Backward(m.closers) {
		closer()
	}
}
