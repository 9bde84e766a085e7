// Package agent is the host: it runs some agents, a goroutine each, and carries
// their frames to and from the bus.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/internal/session"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// Config is all that a host needs. The rest comes from the coordinator.
type Config struct {
	session.Config
	Slot  proto.Member
	Kinds node.Kinds
	// Tick is how often the host reports, and asks for frames that are overdue.
	// The default suits a network that seldom loses any.
	Tick time.Duration
}

// defaultTick grows with the hosts. Among many, a round is slow, and asking for
// frames that are merely late would slow it further.
func defaultTick(hosts int) time.Duration {
	const perHost, shortest, longest = 2500 * time.Microsecond, 25 * time.Millisecond, 125 * time.Millisecond
	return min(max(time.Duration(hosts)*perHost, shortest), longest)
}

// Serve is a host until the coordinator announces an ending.
func Serve(ctx context.Context, config Config) (*proto.Ending, error) {
	return session.Serve(ctx, config.Config, config.Slot, func(ctx context.Context, epoch *session.Epoch) error {
		return serveEpoch(ctx, config, epoch)
	})
}

func serveEpoch(ctx context.Context, config Config, epoch *session.Epoch) error {
	program, err := node.Unpack(epoch.Program, config.Kinds)
	if err != nil {
		return fmt.Errorf("this binary cannot run the scenario: %w", err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer program.Close() //nolint:errcheck // it only releases; closing first frees actors that wait on a user's process

	config.Tick = cmp.Or(config.Tick, defaultTick(epoch.Placement.Hosts))
	defer spaceOutCollections(len(epoch.Agents))()

	h := newHost(config, epoch)
	if err := h.build(program); err != nil {
		return err
	}
	unsubscribe, err := h.connect(ctx)
	if err != nil {
		return err
	}
	defer unsubscribe()
	for _, a := range h.actors {
		running.Go(func() { a.run(h) })
	}
	defer func() {
		for _, a := range h.actors {
			close(a.wake)
		}
	}()
	h.Log.Info("hosting agents", zap.Int("agents", len(h.actors)), zap.String("first", h.actors[0].name),
		zap.String("last", h.actors[len(h.actors)-1].name), zap.Int("round", epoch.Round))
	if epoch.Clock != nil {
		return h.runOnWallClock(ctx)
	}
	return h.run(ctx)
}

// build makes the actors, as they were after the epoch's first round.
func (h *host) build(program *node.Program) error {
	awaits := make([][]int, len(h.epoch.Agents))
	for i, spec := range h.epoch.Agents {
		awaits[i] = slices.Concat(spec.Neighbours, spec.Listeners)
	}
	h.sources = newSources(h.epoch.Placement.Agents, h.epoch.Round, awaits)
	h.inTime = h.payloads
	for i, spec := range h.epoch.Agents {
		machine, err := node.New(program, spec)
		if err != nil {
			return fmt.Errorf("agent %q: %w", h.epoch.Names[i], err)
		}
		a := &actor{
			index: spec.Index, name: h.epoch.Names[i], subject: h.Subjects.Psi(spec.Index), machine: machine,
			wake: make(chan struct{}, 1), heard: awaits[i][:len(spec.Neighbours)], progress: newProgress(h.epoch.Round, int32(len(awaits[i]))),
		}
		for j, neighbour := range spec.Neighbours {
			a.heard[j] = h.place(neighbour)
		}
		h.missing[0], h.missing[1] = append(h.missing[0], a.awaits), append(h.missing[1], a.awaits)
		if spec.Tapped {
			a.watch(proto.Watch{ID: observersWatch, From: h.epoch.TapFrom, To: math.MaxInt, State: h.epoch.TapState}, h.epoch.Round)
		}
		h.actors = append(h.actors, a)
	}
	for _, change := range h.epoch.Standing {
		h.actor(change.Agent).machine.Amend(change)
	}
	for i, state := range h.epoch.States {
		if len(state) == 0 {
			continue // on the wall clock, an agent that has yet to save one
		}
		if string(state[44:45]) == "w" {
			state = append([]byte{1}, state...) // format 1 had no version
		}
		if err := h.actors[i].machine.Restore(state); err != nil {
			return fmt.Errorf("agent %q: %w", h.actors[i].name, err)
		}
	}
	h.epoch.Agents, h.epoch.States = nil, nil
	return nil
}

// connect subscribes once to each subject that any of the actors needs.
func (h *host) connect(ctx context.Context) (unsubscribe func(), err error) {
	if h.epoch.Clock == nil && slices.ContainsFunc(h.actors, func(a *actor) bool { return len(a.watches) > 0 }) {
		h.observer, err = stream.Open(ctx, h.Bus, h.Subjects.Tap(h.Slot), h.Subjects.TapReceipt(h.Slot), uint64(h.epoch.Epoch))
		if err != nil {
			return nil, err
		}
	}
	// One wildcard that says the same spares both ends a table of all the agents.
	subjects := []string{h.Subjects.EveryPsi()}
	if len(h.awaited) < h.epoch.Placement.Agents {
		subjects = subjects[:0]
		for _, s := range h.awaited {
			subjects = append(subjects, h.Subjects.Psi(s.index))
		}
	}
	// Each source has at most two frames under way; the rest is for parts and repeats.
	h.frames = make(chan *transport.Message, 2*len(h.awaited)+4096)
	stopFrames, err := h.Bus.Subscribe(h.frames, subjects...)
	if err != nil {
		return nil, err
	}
	stopWants, err := h.Bus.Subscribe(h.wants, h.Subjects.Want(h.Slot))
	if err != nil {
		stopFrames()
		return nil, err
	}
	return func() { stopFrames(); stopWants() }, nil
}
