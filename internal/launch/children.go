package launch

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy/launcher"
	"github.com/psimesh/psimesh/proto"
)

// Children puts each member in a process of its own.
type Children struct {
	Observer bool
	Flags    []string  // added to each one's command
	Output   io.Writer // for what they print, such as a panic
}

func (m *Mesh) startChildren() {
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	for id := proto.Observer; int(id) < m.Hosts; id++ {
		if id != proto.Observer || m.Children.Observer {
			m.cluster.Expect(id)
			keeping.Go(func() { m.child(id).Keep(ctx) })
		}
	}
	m.closers = append(m.closers, func() { cancel(); keeping.Wait() })
}

func (m *Mesh) child(id proto.Member) launcher.Child {
	args := []string{RoleOf(id), "--supervised", "--name=" + m.Name}
	if id != proto.Observer {
		args = append(args, "--slot="+strconv.Itoa(int(id)))
	}
	// Threads beyond a child's share of the cores only spin while others want to work.
	cores := (runtime.GOMAXPROCS(0) + m.Hosts - 1) / m.Hosts
	return launcher.Child{
		Args: slices.Concat(args, m.Children.Flags), Env: []string{"GOMAXPROCS=" + strconv.Itoa(cores)},
		Brief: m.endpoint(RoleOf(id)), Output: m.Children.Output, Crowded: m.Hosts > 2*runtime.GOMAXPROCS(0),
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
}
