package launch

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/proto"
)

// Children puts each member in a process of its own.
type Children struct {
	Observer bool
	Flags    []string  // added to each one's command
	Output   io.Writer // for what they print, such as a panic
}

// Adopt is a child's first step. It returns how to reach the broker, which it is
// told in private, and a context that ends with the parent.
func Adopt(ctx context.Context) (context.Context, deploy.Endpoint, error) {
	var broker deploy.Endpoint
	ctx, err := deploy.Adopt(ctx, &broker)
	return ctx, broker, err
}

func (m *Mesh) startChildren() {
	var keepers []func(context.Context)
	for id := proto.Observer; int(id) < m.Hosts; id++ {
		if id != proto.Observer || m.Children.Observer {
			m.registry.Expect(id)
			keepers = append(keepers, m.child(id).Keep)
		}
	}
	m.closers = append(m.closers, InBackground(keepers...))
}

func (m *Mesh) child(id proto.Member) deploy.Child {
	args := []string{RoleOf(id), "--supervised", "--name=" + m.Name, "--hosts-here=" + strconv.Itoa(m.Hosts)}
	if id != proto.Observer {
		args = append(args, "--slot="+strconv.Itoa(int(id)))
	}
	return deploy.Child{
		Args:   slices.Concat(args, m.Children.Flags),
		Config: m.endpoint(RoleOf(id)), Output: m.Children.Output,
		Started: func(pid int) {
			m.log.Debug("started a process", zap.Stringer("member", id), zap.Int("pid", pid))
		},
		Died: func(cause error) bool {
			again := m.registry.Died(id, cause)
			if again {
				m.log.Warn(fmt.Sprintf("the process of %v has died; starting another", id), zap.Error(cause))
			}
			return again
		},
	}
}
