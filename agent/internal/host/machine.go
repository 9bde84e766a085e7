package host

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Effects is what a Machine asks of its surroundings. None may call the Machine
// back, or keep a slice that it is given, unless it says so.
type Effects interface {
	// Wake has each actor call TakeTurn, at any time and on any goroutine, and then go to Finish.
	Wake([]*Actor)
	// Publish sends a frame, which begins with room for the header. It stays as
	// it is until its agent has sent the exchange after next.
	Publish(header *proto.Header, frame []byte) error
	// Republish sends it again, and must not write to it. Without a frame it sends a notice.
	Republish(header *proto.Header, frame []byte) error
	Ask(host proto.Member, wants proto.Wants) error
	// SendTaps may keep the batch if it is for the observer in lockstep.
	SendTaps(watch uint64, batch []float64) error
	Report(proto.Report) error
	// SetWaiting tells who is stuck, for people.
	SetWaiting([]proto.Wait)
}

// Config is what a Machine is built from.
type Config struct {
	Start *proto.Start
	Slot  proto.Member
	Kinds node.Kinds
	Log   *zap.Logger // for traces
	// Tick is how often a host in lockstep reports, and looks for frames that are
	// overdue. The default suits a network that seldom loses any.
	Tick time.Duration
	// Share, if set, has a host in lockstep that holds all agents step them itself, on so many
	// Cores. It then wakes no actor, and publishes no frame. It is passes.Run.
	Share func(workers, parts, passes int, do func(part, pass int) bool) int
	Cores int
	// Group, if set, is the trials that the host holds.
	Group *learn.TrialGroup
}

// clock is the rule by which exchanges open and close.
type clock interface {
	// receive takes a message from an agent that some actor awaits.
	receive(place int, header *proto.Header, data []byte)
	obey(*proto.Advance)
	// advance gives out the turns that are due, and returns when it is next due itself, or zero.
	advance(now time.Time) (time.Time, error)
}

// Machine is a host in one epoch.
type Machine struct {
	Config
	effects          Effects
	program          *node.Program
	clock            clock
	direct           bool
	header, received proto.Header // of the latest frames out and in

	actors []*Actor
	first  int // the index of actors[0]
	sources

	horizon int // the last exchange that may be sent; orders give it as a round
	floor   int // the first; an actor that is behind it skips ahead
	// missing counts what each actor lacks to combine, by the exchange's parity. It
	// is touched for every link, so it is kept apart from the actors, in few cache lines.
	missing [2][]int32
	inputs  [2][][]byte // what actors combine, by parity and place

	runnable bitset // actors that may be able to take a turn
	woken    []*Actor
	busy     int // actors in a turn
	awaiting int // actors that have sent an exchange and not yet begun to combine it

	report       proto.Report // what has gathered since the last
	reportFloats int          // in it, roughly
	taps         []float64    // for the observer, in lockstep
	observerAway bool
}

// New builds the agents as they were after the epoch's first round. Close the machine when done.
func New(config Config, effects Effects) (*Machine, error) {
	m, err := newMachine(config, effects)
	if err != nil {
		return nil, err
	}
	switch {
	case m.direct:
		m.clock = newDirect(m)
	case config.Start.Clock == nil:
		m.clock = newLockstep(m)
	default:
		m.clock = newRealtime(m)
	}
	return m, nil
}

func newMachine(config Config, effects Effects) (*Machine, error) {
	start := config.Start
	program, err := node.Unpack(start.Program, config.Kinds)
	if err != nil {
		return nil, fmt.Errorf("this binary cannot run the scenario: %w", err)
	}
	program.Group = config.Group
	m := &Machine{
		Config: config, effects: effects, program: program, header: proto.Header{Epoch: start.Epoch, Parts: 1},
		first: start.Agents[0].Index, horizon: start.Round * program.Exchanges, runnable: newBitset(len(start.Agents)),
	}
	// A user's program is called for many agents at once, so those need a goroutine each.
	m.direct = config.Share != nil && start.Clock == nil && start.Placement.Hosts == 1 && !program.CallsOut()
	if err := m.buildActors(); err != nil {
		_ = m.Close() // the cause matters more
		return nil, err
	}
	start.Agents, start.States = nil, nil // the nodes have what they need of them
	return m, nil
}

func (m *Machine) buildActors() (err error) {
	defer func() {
		// A user's task and strategy are built here.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("agent %q: panic: %v\n%s", m.Start.Names[min(len(m.actors), len(m.Start.Names)-1)], cause, debug.Stack())
		}
	}()
	start := m.Start
	m.findSources()
	for i, spec := range start.Agents {
		n, err := node.New(m.program, spec)
		if err != nil {
			return fmt.Errorf("agent %q: %w", start.Names[i], err)
		}
		a := &Actor{Index: spec.Index, host: m, node: n, sent: m.horizon, finished: m.horizon, combined: true, places: spec.Neighbours}
		if !m.direct {
			a.out = &turnOutput{}
			a.awaits = int32(len(spec.Neighbours) + len(spec.Listeners))
			a.places = m.placesOf(spec.Neighbours)
		}
		if spec.Tapped {
			a.watch(proto.Watch{ID: proto.ObserversWatch, From: start.TapFrom, To: math.MaxInt, State: start.TapState}, start.Round)
		}
		m.actors = append(m.actors, a)
	}
	for _, change := range start.Changes {
		m.actor(change.Agent).node.Amend(change)
	}
	for i, state := range start.States {
		if len(state) == 0 {
			continue
		}
		if err := m.actors[i].node.Restore(state); err != nil {
			return fmt.Errorf("agent %q: %w", start.Names[i], err)
		}
	}
	return nil
}

func (m *Machine) findSources() {
	agents := m.Start.Agents
	if m.direct { // an agent's place is its index
		m.payloads = [2][][]byte{make([][]byte, len(agents)), make([][]byte, len(agents))}
		return
	}
	awaits := make([][]int, len(agents))
	for i, spec := range agents {
		awaits[i] = slices.Concat(spec.Neighbours, spec.Listeners)
	}
	m.sources = newSources(m.Start.Placement.Agents, m.horizon, awaits)
}

// Close releases what the task and the strategy hold. That frees a turn that waits on a user's process.
func (m *Machine) Close() error { return m.program.Close() }

// CallsOut reports whether a turn may wait on something outside, such as a user's process.
func (m *Machine) CallsOut() bool { return m.program.CallsOut() }

// Actors returns the agents that the host will wake, in order.
func (m *Machine) Actors() []*Actor {
	if m.direct {
		return nil
	}
	return m.actors
}

// actor returns nil for an agent that lives elsewhere.
func (m *Machine) actor(agent int) *Actor {
	if i := agent - m.first; i >= 0 && i < len(m.actors) {
		return m.actors[i]
	}
	return nil
}

// number returns an exchange's number, and exchange is its inverse.
func (m *Machine) number(e plan.Exchange) int { return (e.Round-1)*m.program.Exchanges + e.Step + 1 }

func (m *Machine) exchange(number int) plan.Exchange {
	return plan.Exchange{Round: (number-1)/m.program.Exchanges + 1, Step: (number - 1) % m.program.Exchanges}
}

// Receive takes a message from an agent's subject, and may keep it.
func (m *Machine) Receive(message []byte) {
	header := &m.received
	if !header.Read(message) || header.Epoch != m.Start.Epoch || header.Agent >= len(m.places) {
		return
	}
	if place := m.place(header.Agent); place >= 0 {
		m.clock.receive(place, header, message[proto.HeaderSize:])
	}
}

// Obey takes an order from the coordinator.
func (m *Machine) Obey(order proto.Order) {
	if order.Trace != nil {
		m.actor(order.Trace.Agent).traced.Store(order.Trace)
	}
	if order.Advance != nil {
		m.clock.obey(order.Advance)
	}
}

// addChanges has actors apply changes before they send in round.
func (m *Machine) addChanges(round int, changes []plan.Change) {
	for i, change := range changes {
		a := m.actor(change.Agent)
		a.pending = append(a.pending, action{after: round - 1, change: &changes[i]})
	}
}

// Advance does what has become possible. It returns when it is next due, or zero.
func (m *Machine) Advance(now time.Time) (time.Time, error) { return m.clock.advance(now) }

// maxBusy actors are in a turn at once, so that on a host of very many, what one
// has touched is still in the cache when its frame is published.
const maxBusy = 256

// dispatch wakes the actors that can take a turn.
func (m *Machine) dispatch() {
	for m.busy < maxBusy {
		i, found := m.runnable.take()
		if !found {
			break
		}
		m.planTurn(m.actors[i])
	}
	if len(m.woken) > 0 {
		m.effects.Wake(m.woken)
		m.woken = m.woken[:0]
	}
}

// planTurn is the loop: combine what has closed, do what is due between two rounds, and send what is open.
func (m *Machine) planTurn(a *Actor) {
	missing := &m.missing[a.sent&1][a.Index-m.first]
	if a.inTurn || a.stopped || !a.combined && *missing > 0 {
		return
	}
	var t turn
	if !a.combined {
		t.combine = m.exchange(a.sent)
		t.inputs = m.inputs[a.sent&1]
		a.combined = true
		*missing = a.awaits
		m.awaiting--
	}
	next := max(a.sent+1, m.floor)
	if len(a.pending) > 0 {
		t.actions = a.takeActions((next - 1) / m.program.Exchanges)
	}
	if next <= m.horizon && !a.stopped {
		t.send = m.exchange(next)
		a.sent = next
		a.combined = false
		a.published[next&1] = nil
		m.awaiting++
	}
	if t.combine.Round > 0 || t.send.Round > 0 || len(t.actions) > 0 {
		a.turn = t
		a.inTurn = true
		m.busy++
		m.woken = append(m.woken, a)
	}
}

// Finish takes back an actor whose turn is over, and publishes its frame.
func (m *Machine) Finish(a *Actor) error {
	if a.err != nil {
		return a.failure()
	}
	i := a.Index - m.first
	a.inTurn = false
	if a.turn.combine.Round > 0 {
		a.finished = m.number(a.turn.combine)
	}
	m.busy--
	if a.combined || m.missing[a.sent&1][i] == 0 {
		m.runnable.add(i)
	}
	m.collect(a.out)
	if a.frame != nil {
		frame := a.frame
		a.published[a.sent&1] = frame
		a.frame = nil
		if err := m.effects.Publish(m.headerFor(a, a.sent), frame); err != nil {
			return err
		}
	}
	return m.collectTaps(a)
}

// collect moves samples and snapshots to the next report.
func (m *Machine) collect(out *turnOutput) {
	m.report.Samples = append(m.report.Samples, out.samples...)
	m.reportFloats += len(out.samples)
	out.samples = out.samples[:0]
	for _, snapshot := range out.snapshots {
		m.report.Snapshots = append(m.report.Snapshots, snapshot)
		m.reportFloats += floatsIn(snapshot)
	}
	out.snapshots = nil
}

func floatsIn(snapshot proto.Snapshot) int {
	floats := len(snapshot.State) / 8
	if snapshot.Final != nil {
		floats += len(snapshot.Final.Estimate) + len(snapshot.Final.Unshifted)
	}
	return floats
}

func (m *Machine) headerFor(a *Actor, number int) *proto.Header {
	m.header.Agent = a.Index
	m.header.Exchange = m.exchange(number)
	return &m.header
}

// sendReport sends what has gathered. Every actor has combined round.
func (m *Machine) sendReport(round int) error {
	m.report.Round = round
	err := m.effects.Report(m.report)
	m.report = proto.Report{Samples: m.report.Samples[:0]}
	m.reportFloats = 0
	return err
}

// idle reports whether no actor has, or is about to have, a turn.
func (m *Machine) idle() bool { return m.busy == 0 && m.runnable.count == 0 }

func (m *Machine) markAllRunnable() {
	for i := range m.actors {
		m.runnable.add(i)
	}
}
