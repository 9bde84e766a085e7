package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// maxQueueBytes bounds the frames that one delay keeps on their way.
const maxQueueBytes = 4 << 30

// part is a fault of one kind on one set of agents or links, whenever it acts. It does not change.
type part struct {
	plan.Fault     // but for its rounds
	position   int // among its entry's
	choice     section.Choice[fault.Fault]
	applied    fault.Fault // as hosts have it
	network    fault.Network
	idle       bool // it would shape the network, but leaves it as planned
}

func byPosition(a, b *part) int { return cmp.Compare(a.position, b.position) }

// does reports whether a part is of type T, or implements it.
func does[T any](p *part) bool {
	_, ok := p.choice.Value.(T)
	return ok
}

// makeParts finds a fault's parts, and when each acts.
func (s *Schedule) makeParts(e *entry) (err error) {
	var turns [][]*part
	var script *script
	onAgents, _ := e.choice.Value.(fault.OnAgents)
	rolling := onAgents != nil && onAgents.ChosenAgents().Rolling > 0
	switch {
	case is[fault.Script](e):
		script, err = s.readScript(e)
	case rolling:
		turns, err = s.makeTurns(e, onAgents.ChosenAgents())
	default:
		_, err = s.addPart(e, e.choice, e.Name)
		turns = [][]*part{e.parts}
	}
	if err == nil {
		e.timetable, err = newTimetable(e.choice.Value.Common(), turns, rolling, script)
	}
	return err
}

// makeTurns makes a part for each turn.
func (s *Schedule) makeTurns(e *entry, scope *fault.AgentScope) (turns [][]*part, err error) {
	sets, err := s.rollingOrder(scope, fault.KeyOf(s.setting.Seed, e.Name))
	if err != nil {
		return nil, err
	}
	bare, err := withoutScope(e.choice)
	if err != nil {
		return nil, err
	}
	for turn := range slices.Chunk(sets, scope.Rolling) {
		choice, err := clone(bare)
		if err != nil {
			return nil, err
		}
		choice.Value.(fault.OnAgents).ChosenAgents().Agents = slices.Concat(turn...)
		p, err := s.addPart(e, choice, e.Name)
		if err != nil {
			return nil, err
		}
		turns = append(turns, []*part{p})
	}
	return turns, nil
}

// readScript makes one part of all episodes that do the same.
func (s *Schedule) readScript(e *entry) (*script, error) {
	written, err := e.choice.Value.(fault.Script).Episodes(s.setting.Files)
	if err != nil {
		return nil, err
	}
	var episodes []episode
	known := map[string]*part{}
	for _, w := range written {
		keys, err := json.Marshal(w.Fault)
		if err == nil && known[string(keys)] == nil {
			// Each draws by a name of its own, since two may act on one link.
			known[string(keys)], err = s.addPart(e, w.Fault, fmt.Sprintf("%s/%d", e.Name, len(e.parts)))
		}
		if blamed, ok := errors.AsType[*section.Error](err); ok {
			err = blamed.Err // its key is none that the user wrote
		}
		if err != nil {
			return nil, w.Blame(err)
		}
		next := episode{part: known[string(keys)], start: time.Duration(w.Start.N), end: never}
		if w.End != nil {
			next.end = time.Duration(w.End.N)
		}
		episodes = append(episodes, next)
	}
	if written == nil {
		return nil, section.Errorf("file", "nothing goes wrong in this table")
	}
	return newScript(episodes, written[0].Start.Timed), nil
}

func (s *Schedule) addPart(e *entry, choice section.Choice[fault.Fault], name string) (*part, error) {
	p := &part{Fault: plan.Fault{Index: e.Index, Name: name}, position: len(e.parts), choice: choice}
	if err := validateKeys(choice.Value); err != nil {
		return nil, err
	}
	for _, step := range []func(*part) error{s.checkTiming, s.resolveScope, s.assignTargets, s.packForHosts, s.checkShaping} {
		if err := step(p); err != nil {
			return nil, err
		}
	}
	if outage, ok := choice.Value.(fault.Outage); ok {
		if _, err := outage.Timeline(p.network); err != nil {
			return nil, err
		}
		if s.setting.Coping.Repair == fault.Off {
			p.Links = true // so that every agent keeps the ψ that it may have to hold
		}
	}
	e.parts = append(e.parts, p)
	return p, nil
}

// assignTargets says where agents apply the fault. Outages are the coordinator's to apply.
func (s *Schedule) assignTargets(p *part) error {
	g, scope := s.setting.Graph, p.network.Scope
	switch {
	case does[fault.Outage](p):
	case does[fault.Drifter](p):
		return s.assignDriftTargets(p)
	case does[fault.OnLinks](p):
		p.Links = len(scope.Links) == s.setting.directedLinks
		if !p.Links {
			p.Targets = targets(nil, scope.Links)
		}
	default:
		heard := does[fault.Passer](p) || does[fault.Staller](p) // whether neighbours must look out
		if len(scope.Agents) == g.Agents() {
			p.Self, p.Links = true, heard
			break
		}
		var links []fault.Link
		if heard {
			links = s.linksOf(scope.Agents, fault.DirectionOut)
		}
		p.Targets = targets(scope.Agents, links)
	}
	return nil
}

// targets groups some agents and some links by agent, in rising order.
func targets(selves []int, links []fault.Link) []plan.Target {
	byAgent := map[int]plan.Target{}
	for _, k := range selves {
		byAgent[k] = plan.Target{Agent: k, Self: true}
	}
	for _, link := range links {
		t := byAgent[link.To]
		t.Agent = link.To
		t.Senders = append(t.Senders, link.From)
		byAgent[link.To] = t
	}
	// Never nil, since agents are told of a fault that has a list, even an empty one.
	all := slices.AppendSeq([]plan.Target{}, maps.Values(byAgent))
	slices.SortFunc(all, func(a, b plan.Target) int { return a.Agent - b.Agent })
	return all
}

// assignDriftTargets gives each agent its rows of √N·U, so that a unit vector moves the
// targets by 1 in root mean square.
func (s *Schedule) assignDriftTargets(p *part) error {
	u := s.setting.Subspace
	if u == nil || u.Rank() == 0 {
		return section.Within("kind", errors.New("this task has no target that could drift"))
	}
	p.Self = u.IsConsensus()
	if p.Self {
		return nil
	}
	u, err := u.Full()
	if err != nil {
		return section.Within("kind", err)
	}
	scale := math.Sqrt(float64(len(u.Dims)))
	for k, rows := range rowsOf(u) {
		basis := make([][]float64, len(rows))
		for i, row := range rows {
			for _, v := range row {
				basis[i] = append(basis[i], scale*v)
			}
		}
		p.Targets = append(p.Targets, plan.Target{Agent: k, Self: true, Basis: basis})
	}
	return nil
}

// checkQueueSize refuses a delay whose frames would not fit in memory.
func (s *Schedule) checkQueueSize(e *entry) error {
	for _, p := range e.parts {
		delay, ok := p.applied.(fault.Delayer)
		if !ok {
			continue
		}
		numbers := 0.0
		for _, link := range p.network.Scope.Links {
			for _, width := range s.setting.Strategy.Widths(s.setting.Weights.Dims[link.From]) {
				numbers += float64(width)
			}
		}
		frames := min(delay.Longest(), float64(s.roundsOf(e)))
		if bytes := 8 * numbers * frames * float64(learn.Exchanges(s.setting.Strategy)) * float64(s.setting.Trials); bytes > maxQueueBytes {
			return section.Errorf("rounds", "the frames on their way would take %.1f GiB, past the limit of %d GiB; use a shorter delay, fewer links or fewer trials",
				bytes/(1<<30), maxQueueBytes>>30)
		}
	}
	return nil
}

// packForHosts readies the section for hosts, which need no names and count in rounds.
func (s *Schedule) packForHosts(p *part) error {
	bare, err := withoutScope(p.choice)
	if err != nil {
		return err
	}
	if timed, ok := bare.Value.(fault.Timed); ok {
		if err := timed.Clock(s.setting.Pace, s.setting.Deadline); err != nil {
			return err
		}
	}
	p.applied = bare.Value
	p.Section, err = bare.Pack(nil)
	return err
}

func withoutScope(choice section.Choice[fault.Fault]) (section.Choice[fault.Fault], error) {
	bare, err := clone(choice)
	if f, ok := bare.Value.(fault.OnLinks); ok && err == nil {
		*f.ChosenLinks() = fault.LinkScope{}
	}
	if f, ok := bare.Value.(fault.OnAgents); ok && err == nil {
		*f.ChosenAgents() = fault.AgentScope{}
	}
	return bare, err
}

// during returns the part as agents are told of it.
func (p *part) during(from, to int) plan.Fault {
	f := p.Fault
	f.From, f.To = from, to
	return f
}
