// Package agent is the role that holds agents. It is the I/O round the state
// machine in internal/host: it gives each agent a goroutine, and carries frames
// to and from the bus. It is not a supported API; learn, strategy and fault are.
package agent

import (
	"context"
	"runtime"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/internal/host"
	"github.com/psimesh/psimesh/agent/internal/passes"
	"github.com/psimesh/psimesh/internal/alarm"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// Config is all that a host needs. The rest comes from the coordinator.
type Config struct {
	membership.Config
	Slot  proto.Member
	Kinds Kinds
	Tick  time.Duration // see MachineConfig
	// Dial, if set, gives each further group of trials a connection of its own.
	Dial func() (transport.Bus, error)
}

// Serve is a host until the coordinator announces an ending.
func Serve(ctx context.Context, config Config) (*proto.Ending, error) {
	return membership.Serve(ctx, config.Config, config.Slot, func(ctx context.Context, epoch *membership.Epoch) error {
		return serveEpoch(ctx, config, epoch)
	})
}

func serveEpoch(ctx context.Context, config Config, epoch *membership.Epoch) error {
	defer tuneCollector(len(epoch.Agents))()
	out, err := newOutput(ctx, config, epoch)
	if err != nil {
		return err
	}
	names := epoch.Names
	config.Log.Info("hosting agents", zap.Int("agents", len(names)), zap.String("first", names[0]), zap.String("last", names[len(names)-1]), zap.Int("round", epoch.Round))
	machine := host.Config{
		Start: epoch.Start, Slot: config.Slot, Kinds: loggingTo(config.Log, config.Kinds), Log: config.Log, Tick: config.Tick, Cores: runtime.GOMAXPROCS(0),
	}
	if out.lender != nil { // the bus is this process's memory
		machine.Share = passes.Run
	}
	if epoch.Program.Groups > 1 {
		return serveGroups(ctx, machine, out)
	}
	return serveMachine(ctx, machine, out, out, epoch.Orders())
}

// serveMachine runs one, whose frames go through out and whose effects may do more besides.
func serveMachine(ctx context.Context, config host.Config, out *output, effects host.Effects, orders <-chan proto.Order) error {
	m, err := host.New(config, effects)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer m.Close() //nolint:errcheck // it only releases; closing first frees actors that wait on a user's process
	out.finished.eager = m.CallsOut()
	defer out.startActors(m.Actors(), &running)()

	frames, unsubscribe, err := subscribeToFrames(out.Config, m.Awaited(), config.Start.Placement.Agents)
	if err != nil {
		return err
	}
	defer unsubscribe()
	wants := make(chan *transport.Message, 256)
	unsubscribe, err = out.Bus.Subscribe(wants, out.Subjects.Want(out.Slot))
	if err != nil {
		return err
	}
	defer unsubscribe()
	return drive(ctx, m, &out.finished, frames, wants, orders)
}

// drive goes on after the agents have stopped, since others may still want frames.
func drive(ctx context.Context, m *host.Machine, finished *finishedActors, frames, wants <-chan *transport.Message, orders <-chan proto.Order) error {
	due := alarm.New()
	err := due.Set(m.Advance(time.Now()))
	for err == nil {
		select {
		case message := <-frames:
			m.Receive(message.Data)
		case <-finished.signal:
			err = finished.handBack(m)
		case <-due.C:
			err = finished.handBack(m) // one slow actor must not keep back the frames of the others
		case order := <-orders:
			m.Obey(order)
		case message := <-wants:
			// Stray messages are ignored, like stale frames.
			if wanted, unreadable := proto.DecodeWants(message.Data); unreadable == nil {
				err = m.Answer(wanted)
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
		for range len(frames) {
			m.Receive((<-frames).Data)
		}
		if err == nil {
			err = due.Set(m.Advance(time.Now()))
		}
	}
	return err
}

// subscribeToFrames subscribes once to each subject that any of the actors needs.
func subscribeToFrames(config Config, awaited []int, agents int) (<-chan *transport.Message, func(), error) {
	// One wildcard that says the same spares both ends a table of all the agents.
	subjects := []string{config.Subjects.EveryPsi()}
	if len(awaited) < agents {
		subjects = subjects[:0]
		for _, agent := range awaited {
			subjects = append(subjects, config.Subjects.Psi(agent))
		}
	}
	// Each source has at most two frames under way; the rest is for parts and repeats.
	frames := make(chan *transport.Message, 2*len(awaited)+4096)
	unsubscribe, err := config.Bus.Subscribe(frames, subjects...)
	return frames, unsubscribe, err
}
