package launch

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy/launcher"
	"github.com/psimesh/psimesh/deploy/natsbus"
	"github.com/psimesh/psimesh/deploy/relay"
	"github.com/psimesh/psimesh/proto"
)

// Children puts each member in a process of its own.
type Children struct {
	Observer bool
	Flags    []string  // added to each one's command
	Output   io.Writer // for what they print, such as a panic
}

// brief is what a child is told in private.
type brief struct {
	Broker  natsbus.Endpoint
	Relayed bool
}

// Adopt is a child's first step. It returns how to reach the broker, and a
// context that ends with the parent.
func Adopt(ctx context.Context) (context.Context, natsbus.Endpoint, error) {
	var b brief
	ctx, err := launcher.Adopt(ctx, &b)
	if err == nil && b.Relayed {
		b.Broker.Opened, err = relay.Inherited()
	}
	return ctx, b.Broker, err
}

// With fewer hosts to a core, waiting for a batch costs more than it saves.
const relayedFrom = 8

func (m *Mesh) startChildren() (err error) {
	if m.embedded != nil && launcher.ToACore(m.Hosts) >= relayedFrom && relay.Supported {
		if m.relay, err = relay.New(m.embedded.InProcessConn); err != nil {
			return fmt.Errorf("starting the relay to the broker: %w", err)
		}
		m.closers = append(m.closers, m.relay.Close)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	for id := proto.Observer; int(id) < m.Hosts; id++ {
		if id != proto.Observer || m.Children.Observer {
			m.cluster.Expect(id)
			keeping.Go(func() { m.child(id).Keep(ctx) })
		}
	}
	m.closers = append(m.closers, func() { cancel(); keeping.Wait() })
	return nil
}

func (m *Mesh) child(id proto.Member) launcher.Child {
	args := []string{RoleOf(id), "--supervised", "--name=" + m.Name, "--hosts-here=" + strconv.Itoa(m.Hosts)}
	if id != proto.Observer {
		args = append(args, "--slot="+strconv.Itoa(int(id)))
	}
	// The observer's few, long messages gain nothing from waiting.
	piped := m.relay != nil && id != proto.Observer
	child := launcher.Child{
		Args:  slices.Concat(args, m.Children.Flags),
		Brief: brief{m.endpoint(RoleOf(id)), piped}, Output: m.Children.Output, Crowded: launcher.Crowded(m.Hosts),
		Started: func(pid int) {
			m.log.Debug("started a process", zap.Stringer("member", id), zap.Int("pid", pid))
		},
		Died: func(cause error) bool {
			again := m.cluster.Died(id, cause)
			if again {
				m.log.Warn(fmt.Sprintf("the process of %v has died; starting another", id), zap.Error(cause))
			}
			return again
		},
	}
	if piped {
		child.Files = m.relay.Attach
	}
	return child
}
